name: CI

on:
  push:
    branches: [main]
  pull_request:
  # Each run installs the newest releases, so a weekly one shows what a new release has broken.
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    # A Debian image, because the browser tests use Debian's Chromium and Firefox.
    container: python:${{ matrix.python }}-bookworm
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the last release's lessons come from the history
      - run: bash .ci/run

  desktop:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, macos-15-intel]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - if: runner.os == 'macOS'
        run: brew install libomp # for XGBoost
      # Wheels only for these two, so that a missing one fails instead of building LLVM.
      - run: python -m pip install --only-binary numba,llvmlite -e ".[test]"
      - run: python -m pytest
        env:
          CI: "false" # lets the browser tests skip where Chromium is not on PATH
