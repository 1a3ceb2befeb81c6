#!/usr/bin/env bash
# Run a command with $CODE_SERVER set to a pinned code-server, and $EXTENSION to the extension as it is in the checkout.
#
# usage: with-vscode.sh COMMAND [ARG]...
#
# Both are kept in target/ci/vscode. Needs npm and micromamba.
set -euo pipefail

VERSION=4.114.0

project=$(cd "$(dirname "$0")/../.." && pwd)
tools=$project/target/ci/vscode
export CODE_SERVER=$tools/$VERSION/bin/code-server EXTENSION=$tools/zurdo.vsix
{
  [[ -x $CODE_SERVER ]] || micromamba create --yes --quiet --prefix "$tools/$VERSION" --channel conda-forge "code-server=$VERSION"
  cd "$project/runtime/vscode"
  [[ -d node_modules ]] || npm ci --silent --ignore-scripts
  npm run --silent package -- --out "$EXTENSION"
  cd "$OLDPWD"
} >&2
exec "$@"
