#!/usr/bin/env bash
# Run a command with every test runner whose output zurdo reads on PATH. Only capture_test_runs.py
# needs them all.
#
# usage: with-runners.sh COMMAND [ARG]...
#
# It adds to the tools of with-tools.sh, in the same folder. These come from Debian's packages:
# bats cmake make maven phpunit ruby-minitest ruby-rspec, and those that .ci/run installs for Maven.
set -euo pipefail

CONDA=(bun=1.3.11 deno=2.8.0 just=1.48.1)
PYTHON=(pytest-sugar==1.1.1)
NODE=(@playwright/test@1.66.1 ava@8.6.0 concurrently@10.1.0 jasmine@7.0.0 yarn@1.22.22)

if [[ ${1-} != --with-tools ]]; then
  exec "$(dirname "$0")/with-tools.sh" "$0" --with-tools "$@"
fi
shift

runners=$ZURDO_TEST_TOOLS/runners
export PATH=$PATH:$runners/node/node_modules/.bin:$runners/conda/bin

pins="${CONDA[*]} ${PYTHON[*]} ${NODE[*]}"
if [[ ! -f $runners/pins || $(<"$runners/pins") != "$pins" ]]; then
  rm -rf "$runners"
  micromamba create --yes --quiet --prefix "$runners/conda" --channel conda-forge "${CONDA[@]}"
  # pytest loads every plugin that it finds, so these stay out of its own environment.
  pip install --quiet --disable-pip-version-check --target "$runners/python" "${PYTHON[@]}"
  npm install --silent --no-audit --no-fund --prefix "$runners/node" "${NODE[@]}"
  echo "$pins" >"$runners/pins"
fi >&2
exec "$@"
