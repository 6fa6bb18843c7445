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
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container: nvidia/cuda:13.0.1-devel-ubuntu24.04
    steps:
      # Without git, the checkout is no repository, and the lint would find no files.
      - name: Install git, and add the source of clang-tidy 22
        run: |
          apt-get update
          apt-get install -y --no-install-recommends git curl ca-certificates
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
          key=/usr/share/keyrings/llvm.asc
          curl --fail --silent --show-error --output $key https://apt.llvm.org/llvm-snapshot.gpg.key
          echo "deb [signed-by=$key] https://apt.llvm.org/noble/ llvm-toolchain-noble-22 main" \
            >/etc/apt/sources.list.d/llvm.list
      - uses: actions/checkout@v4
      # scripts/oldest-cuda fetches its toolkit with micromamba.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
