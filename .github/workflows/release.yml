name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        # A binary needs the glibc that it was built with, or a later one, so Linux is built on an old one.
        include:
          - runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - runner: macos-15
          - runner: macos-15-intel
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - if: matrix.container
        run: |
          dnf install -y jq perl-Digest-SHA procps-ng
          curl --proto =https -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' ~/.cargo/bin /opt/python/cp312-cp312/bin >>"$GITHUB_PATH"
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: rustup default 1.95
      - run: .ci/check-packages
      - name: The tag names this version
        run: ls target/dist/zurdo-"${GITHUB_REF_NAME#v}"-*.tar.gz
      # Each runner builds these, and a file must come from the same runner as its hash.
      - if: matrix.runner != 'ubuntu-24.04'
        run: rm target/dist/zurdo-"${GITHUB_REF_NAME#v}".{tgz,vsix}*
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: target/dist/*

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
