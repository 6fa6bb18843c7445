# shellcheck shell=bash
# What the scripts share. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu; make sure that you have: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    # A program may have come from elsewhere, as CMake and Ninja do from pip.
    if command -v "${package%-build}" >/dev/null; then continue; fi
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then return; fi
  echo "Installing ${missing[*]}"
  if ((EUID != 0)); then as_root=(sudo); fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure <build folder> [<CMake option>...]
configure() {
  cmake -S "$root" -G Ninja -B "$@"
}

# From version 22 clang-tidy passes over system headers, which were most of its time.
export CLANG_TIDY=${CLANG_TIDY:-clang-tidy-22}

# Ninja's own default is more jobs than cores, which only costs memory here.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
