name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  host:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - {compiler: g++, packages: g++}
          - {compiler: clang++-19, packages: clang-19 libclang-rt-19-dev libomp-19-dev}
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y ${{ matrix.packages }}
      - run: scripts/test -DCMAKE_CXX_COMPILER=${{ matrix.compiler }}

  # The runner has no GPU, so device code is compiled and its tests are skipped.
  cuda:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container: nvidia/cuda:13.0.1-devel-ubuntu24.04
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test -DSPLA_CHECK_DEVICE_TESTS=ON

  oldest-cuda:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    container: nvidia/cuda:12.6.3-devel-ubuntu24.04
    steps:
      - uses: actions/checkout@v4
      - run: scripts/oldest-cuda
