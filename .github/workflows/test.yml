name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: make lint
        env:
          PIP_CONSTRAINT: .ci/slicer-5.12.txt

  test:
    strategy:
      fail-fast: false
      matrix:
        # Slicer is an Intel program on every Mac, and other extensions give it NumPy 1.26 there.
        include:
          - { os: ubuntu-latest, versions: slicer-5.12 }
          - { os: windows-latest, versions: slicer-5.12 }
          - { os: windows-latest, versions: slicer-5.10 }
          - { os: macos-15-intel, versions: numpy-1.26 }
          - { os: macos-latest, versions: slicer-5.12 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install a font with Japanese
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y fonts-wqy-microhei
      - name: Install OpenMP for XGBoost
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python -m pip install --constraint .ci/${{ matrix.versions }}.txt --editable ".[boost,dask,test]"
      - run: python -m pytest -n auto --dist loadfile
        env:
          BRAINRAD_DOWNLOADS: "1"
