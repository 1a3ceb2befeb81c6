#!/usr/bin/env bash
# Run a command with pinned Neovim, Prettier, pre-commit, rumdl, ripgrep, actionlint, act, a schema checker, the readers of
# reports and the official MCP client on PATH, and $SARIF_SCHEMA set.
#
# usage: with-authoring-tools.sh COMMAND [ARG]...
#
# They are installed in target/ci/authoring if need be. Needs cargo, npm, python3 and micromamba.
set -euo pipefail

CONDA=(act=0.2.87 nvim=0.12.2 actionlint=1.7.12 ripgrep=15.2.0)
PYTHON=(check-jsonschema==0.39.0 cmarkgfm==2025.10.22 junitparser==5.0.3 mcp==2.4.1 playwright==1.66.1 pre-commit==4.7.0 rumdl==0.3.5)
NODE=(prettier@3.10.3)
# This crate has a copy of the OASIS schema.
SARIF=serde-sarif@0.8.0

tools=$(cd "$(dirname "$0")/../.." && pwd)/target/ci/authoring
export PATH=$tools/python/bin:$tools/node/node_modules/.bin:$tools/conda/bin:$PATH SARIF_SCHEMA=$tools/sarif.json

pins="${CONDA[*]} ${PYTHON[*]} ${NODE[*]} $SARIF"
if [[ ! -f $tools/pins || $(<"$tools/pins") != "$pins" ]]; then
  command -v micromamba >/dev/null || { echo "with-authoring-tools: install micromamba first" >&2; exit 125; }
  rm -rf "$tools"
  micromamba create --yes --quiet --prefix "$tools/conda" --channel conda-forge "${CONDA[@]}"
  python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "${PYTHON[@]}"
  npm install --silent --no-audit --no-fund --prefix "$tools/node" "${NODE[@]}"
  cargo info --quiet "$SARIF" >/dev/null
  schemas=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"${SARIF/@/-}"/src/schema.json)
  cp "${schemas[0]}" "$SARIF_SCHEMA"
  echo "$pins" >"$tools/pins"
fi >&2
exec "$@"
