# Builds the wheels and the npm packages of a tag, and keeps them as artifacts. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          working-directory: packaging
          args: --profile dist --out wheels
          manylinux: auto
      - name: Try the wheel, and take its binary for npm
        run: |
          pip install packaging/wheels/*.whl
          ssalog check corpus/shop || test $? -eq 1
          mkdir binary
          python -c 'import shutil, ssalog; shutil.copy(ssalog.find_binary(), "binary/ssalog")'
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.platform }}
          path: packaging/wheels
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.platform }}
          path: binary

  npm:
    needs: wheel
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: binary-*
      - name: Pack
        run: |
          pairs=()
          for folder in binary-*; do pairs+=("${folder#binary-}=$folder/ssalog"); done
          node packaging/npm/pack.mjs packages "${pairs[@]}"
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: packages

  action:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          path: corpus/shop
          since: HEAD
