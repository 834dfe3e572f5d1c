name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /home/runner/.local/bin/micromamba
      - name: Install wine, and allow network namespaces without root
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends wine wine64
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # Here and on Windows, tests/support/systems.py deselects the tests that need Linux, a namespace or wine.
  macos:
    runs-on: macos-15
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: brew install syncthing tmux
      - run: tests/run -n auto

  windows:
    runs-on: windows-2025
    timeout-minutes: 60
    env:
      # For the tests' own files. The processes that they start run without it.
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install -e ".[dev,semantic]"
      - run: python -m pytest -n auto
