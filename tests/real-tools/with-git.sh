#!/usr/bin/env bash
# Run a command with ZURDO_TEST_GIT set, which makes the tests and the zurdo under test use an old git.
#
# usage: with-git.sh VERSION COMMAND [ARG]...
#
# ZURDO_TEST_TOOLS chooses where it is installed (default target/ci/tools). Needs micromamba.
set -euo pipefail

version=$1
shift
tools=${ZURDO_TEST_TOOLS:-$(dirname "$0")/../../target/ci/tools}
mkdir -p "$tools"
prefix=$(realpath "$tools")/git-$version
if [[ ! -x $prefix/bin/git ]]; then
  command -v micromamba >/dev/null || { echo "with-git: install micromamba first" >&2; exit 125; }
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "git=$version" >&2
fi
# The environment's other programs stay out of PATH.
mkdir -p "$prefix/only-git"
ln -sf "$prefix/bin/git" "$prefix/only-git/git"
ZURDO_TEST_GIT=$prefix/only-git exec "$@"
