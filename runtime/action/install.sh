#!/usr/bin/env bash
# Download a release's tarball, check its hash, and put zurdo on the PATH of the later steps.
set -euo pipefail
# shellcheck source=runtime/action/common.sh
. "$(dirname "$0")/common.sh"

case $(uname -sm) in
"Linux x86_64") target=x86_64-unknown-linux-gnu ;;
"Linux aarch64") target=aarch64-unknown-linux-gnu ;;
"Darwin arm64") target=aarch64-apple-darwin ;;
"Darwin x86_64") target=x86_64-apple-darwin ;;
*) fail "zurdo has no binary for $(uname -sm). Use a Linux or macOS runner." ;;
esac
for tool in curl git jq shasum tar; do
  command -v $tool >/dev/null || fail "The action needs \`$tool\`. Install it in an earlier step."
done

version=${VERSION:-}
version=${version#v}
if [[ -z $version ]]; then
  version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
fi
if [[ -z $DOWNLOAD_URL && -z $ACTION_REPOSITORY ]]; then
  fail "The action is used from a local path, so it does not know its releases. Set \`download-url\`."
fi
release=${DOWNLOAD_URL:-$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version}
tarball=zurdo-$version-$target.tar.gz

folder=$(mktemp -d "$RUNNER_TEMP/zurdo.XXXXXX")
cd "$folder"
download() {
  curl --fail --silent --show-error --location --retry 3 --max-time 300 --output "$1" --url "${release%/}/$1" ||
    fail "Cannot download ${release%/}/$1. Check \`version\`, and that the release is published."
}

download "$tarball"
expected=$(tr A-F a-f <<<"${SHA256#sha256:}")
if [[ -z $expected ]]; then
  download "$tarball.sha256"
  expected=$(cut -d ' ' -f 1 "$tarball.sha256")
fi
actual=$(shasum -a 256 "$tarball" | cut -d ' ' -f 1)
if [[ $actual != "$expected" ]]; then
  fail "$tarball has the SHA-256 $actual, not $expected, so it was not run. Check \`version\` and \`sha256\`."
fi

tar -xzf "$tarball" --strip-components 1
bin/zurdo --version
echo "$folder/bin" >>"$GITHUB_PATH"
