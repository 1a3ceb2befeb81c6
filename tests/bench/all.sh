#!/usr/bin/env bash
# Build zurdo, and run every benchmark beside its baseline. Linux only.
#
# The first run installs the tools, packages and model that they need under target/ci. Needs npm, python3 and micromamba,
# and for the workers what tests/real-tools/with-cluster.sh names.
set -euo pipefail
cd "$(dirname "$0")/../.."

run() {
  printf '\n== %s\n' "${*: -1}"
  "$@"
}

cargo build --release --workspace --bins --examples
run tests/real-tools/with-authoring-tools.sh tests/bench/compile.py
run tests/bench/runs.py
run tests/real-tools/with-cluster.sh tests/bench/workers.py
run tests/oracle/with-packages.sh tests/bench/lumen.py
run tests/oracle/with-packages.sh tests/bench/pyxis.py
run tests/real-tools/with-authoring-tools.sh tests/real-tools/with-model.sh tests/bench/recall.py
