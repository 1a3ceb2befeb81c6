#!/usr/bin/env bash
# Run a command with pinned test runners and coverage tools on PATH, installing them first if need be.
#
# usage: with-tools.sh COMMAND [ARG]...
#
# ZURDO_TEST_TOOLS chooses where they are installed (default target/ci/tools, about 1 GB). The command sees it, and
# finds the Node.js packages in its node/node_modules. Needs cargo, python3 and micromamba. The tests of Maven and
# Gradle also need the Debian packages that .ci/run installs for them.
set -euo pipefail

# llvm-tools must be the LLVM of `rustc -vV`.
CONDA=(llvm-tools=22 cargo-llvm-cov=0.8.5 go-nocgo=1.26.3 nodejs=24.16.0)
PYTHON=(pytest==9.2.0 pytest-xdist==3.9.0 coverage==7.18.0 django==5.2.20 diff-cover==12.0.0 uv==0.14.0)
NODE=(jest@30.5.2 vitest@5.1.2 @vitest/coverage-v8@5.1.2 mocha@12.0.3 c8@12.0.0 pnpm@10.34.10 turbo@2.11.14
  typescript@7.1.2)
# It runs on the JDK of the machine.
GRADLE=gradle=9.3.1
# Two releases each of a real crate and a real Python package: the step between them is a task's work.
CRATE=(strsim 0.10.0 0.11.1)
PACKAGE=(cachetools 5.3.0 5.5.2)

fetch_releases() {
  local version scratch
  for version in "${CRATE[@]:1}"; do
    scratch=$(mktemp -d)
    (cd "$scratch" && cargo init --quiet --name fetch --vcs none && cargo add --quiet "${CRATE[0]}@=$version" &&
      cargo vendor --quiet >/dev/null)
    mv "$scratch/vendor/${CRATE[0]}" "$1/${CRATE[0]}-$version"
    rm -rf "$scratch"
  done
  for version in "${PACKAGE[@]:1}"; do
    pip download --quiet --disable-pip-version-check --no-deps --no-binary "${PACKAGE[0]}" -d "$1" "${PACKAGE[0]}==$version"
    tar -xzf "$1/${PACKAGE[0]}-$version.tar.gz" -C "$1" --no-same-owner
  done
}

tools=${ZURDO_TEST_TOOLS:-$(dirname "$0")/../../target/ci/tools}
mkdir -p "$tools"
tools=$(realpath "$tools")
export ZURDO_TEST_TOOLS=$tools LLVM_COV=$tools/conda/bin/llvm-cov LLVM_PROFDATA=$tools/conda/bin/llvm-profdata
export PATH=$tools/python/bin:$tools/node/node_modules/.bin:$tools/conda/bin:$tools/gradle/bin:$PATH

pins="${CONDA[*]} ${PYTHON[*]} ${NODE[*]} $GRADLE ${CRATE[*]} ${PACKAGE[*]}"
if [[ ! -f $tools/pins || $(<"$tools/pins") != "$pins" ]]; then
  command -v micromamba >/dev/null || { echo "with-tools: install micromamba first" >&2; exit 125; }
  rm -rf "$tools"/{conda,gradle,python,node,releases}
  micromamba create --yes --quiet --prefix "$tools/conda" --channel conda-forge "${CONDA[@]}"
  micromamba create --yes --quiet --no-deps --prefix "$tools/gradle" --channel conda-forge "$GRADLE"
  python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "${PYTHON[@]}"
  npm install --silent --no-audit --no-fund --prefix "$tools/node" "${NODE[@]}"
  mkdir "$tools/releases"
  fetch_releases "$tools/releases"
  echo "$pins" >"$tools/pins"
fi >&2
exec "$@"
