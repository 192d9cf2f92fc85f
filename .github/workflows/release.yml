name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add "$TARGET"
      - name: Build
        # A static binary starts faster, and runs on any distribution.
        run: |
          flags=(); if [ "$RUNNER_OS" = Linux ]; then flags=(-C target-feature=+crt-static); fi
          cargo rustc --locked --release --target "$TARGET" --bin saiguard -- "${flags[@]}"
      - name: Pack
        run: |
          name="saiguard-$GITHUB_REF_NAME-$TARGET"
          mkdir "$name"
          cp -r README.md LICENSE CHANGELOG.md docs "$name"
          find "target/$TARGET/release" -maxdepth 1 \( -name saiguard -o -name saiguard.exe \) -exec cp {} "$name" \;
          tar czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: "*.tar.gz"

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum ./*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
