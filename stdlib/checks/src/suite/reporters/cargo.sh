#!/bin/sh
# Runs the tests of a Cargo workspace, and prints what zurdo needs to name each one.
#
# usage: cargo.sh [--lcov FILE] [--no-doctests PACKAGE]... [OPTION FOR CARGO]...
#
# If one target does not compile, the others still run.
# zurdo writes this file again before each use, so edits to it are lost.

export CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false INSTA_UPDATE=no
is_broken=
lcov=
without_doctests=
while :; do
  case ${1-} in
  --lcov) lcov=$2 ;;
  --no-doctests) without_doctests="$without_doctests --exclude=$2" ;;
  *) break ;;
  esac
  shift 2
done

# This fails only if the tests do not build.
run() {
  cargo test --no-run "$@" || return
  cargo test --no-fail-fast --message-format=json-render-diagnostics "$@" || true
}

# Cargo lists the targets of a kind when the option for it has no value.
targets() {
  cargo test --workspace --test 2>&1 | sed -n 's/^    /--test=/p' | sort -u
}

packages() {
  cargo tree --workspace --depth=0 --prefix=none | cut -d' ' -f1
}

# A project that has no lock file is left without one.
[ -e Cargo.lock ] || trap 'rm -f Cargo.lock' EXIT
metadata=$(cargo metadata --no-deps --format-version=1) || exit
printf '%s\n' "$metadata"
if [ -n "$lcov" ]; then
  rm -f "$lcov"
  mkdir -p "$(dirname "$lcov")"
  # The measured build has a folder of its own, so that the plain one stays warm.
  folder=${metadata##*\"target_directory\":\"}
  export CARGO_TARGET_DIR="${folder%%\"*}/llvm-cov-target"
  export CARGO_BUILD_BUILD_DIR="$CARGO_TARGET_DIR"
  settings=$(cargo llvm-cov show-env --sh 2>/dev/null || cargo llvm-cov show-env --export-prefix) ||
    exit
  eval "$settings"
  cargo llvm-cov clean --workspace || exit
fi

if ! run --workspace --tests "$@"; then
  all_packages=$(packages)
  for target in --lib --bins $(targets); do
    run --workspace "$target" "$@" && continue
    # The same target of another package may still build.
    [ "$(echo "$all_packages" | wc -w)" -gt 1 ] || continue
    for package in $all_packages; do
      run --package="$package" "$target" "$@"
    done
  done
  is_broken=true
fi

# If one library does not build, the doctests of the others run package by package.
# shellcheck disable=SC2086
if ! cargo test --workspace --doc --no-fail-fast $without_doctests "$@" && [ "$is_broken" ] &&
  ! cargo build --workspace --lib --quiet "$@" 2>/dev/null; then
  for package in $all_packages; do
    case "$without_doctests " in
    *"=$package "*) ;;
    *) cargo test --package="$package" --doc --no-fail-fast "$@" ;;
    esac
  done
fi

if [ -n "$lcov" ]; then
  # If no test binary was built, nothing was reached.
  if ! ls "$CARGO_TARGET_DIR"/*.profraw >/dev/null 2>&1; then
    : >"$lcov"
    exit
  fi
  # shellcheck disable=SC2046
  cargo llvm-cov report $(packages | sed -n 's/^./--package=&/p') --lcov --output-path "$lcov"
fi
