#!/bin/sh
# Usage: install-deps.sh [build] [test] [ci]
# Lists the Debian or Ubuntu packages that those jobs lack, then installs them unless HEDDLE_NO_INSTALL=1.
# It looks for programs and headers, not for packages, so a CMake or a library from elsewhere counts.
set -eu

cc=${CC:-cc}
missing=

has() { command -v "$1" >/dev/null 2>&1; }
# shellcheck disable=SC2086 # CC and CPPFLAGS may hold several words
has_header() { printf '#include <%s>\n' "$1" | $cc ${CPPFLAGS:-} -E - >/dev/null 2>&1; }
has_module() { pkg-config --exists "$1" 2>/dev/null; }
has_python_module() { python3 -c "import $1" 2>/dev/null; }
has_package() { dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed'; }
has_compiler() { has "${cc%% *}"; }

# need PACKAGE CHECK...
need() {
    package=$1
    shift
    "$@" || has_package "$package" || case "$missing " in
    *" $package "*) ;;
    *) missing="$missing $package" ;;
    esac
}

# need_offload COMPILER: only the system's own GCC has a package for it.
need_offload() {
    if ! has "${1%% *}"; then
        [ "$1" = "${1#*clang}" ] && need gcc-offload-nvptx false
        return 0
    fi
    major=$($1 -dumpversion | cut -d. -f1)
    folder=$(dirname "$($1 -print-libgcc-file-name)")
    case $folder in
    /usr/lib/gcc/*/"$major")
        [ "$major" -lt 12 ] || need "gcc-$major-offload-nvptx" test -d "$folder/accel/nvptx-none"
        ;;
    esac
}

need_build() {
    case $cc in
    *clang*)
        need clang has_compiler
        need libomp-dev has_header omp.h
        ;;
    *) need gcc has_compiler ;;
    esac
    need libc6-dev has_header stdio.h
    need cmake has cmake
    need pkg-config has pkg-config
    need libpng-dev has_module libpng
    need libjpeg-dev has_module libjpeg
    need libexif-dev has_module libexif
    need libopenblas-dev has_module openblas
    need liblapacke-dev has_module lapacke
    need libhwloc-dev has_header hwloc.h
    need libgraphviz-dev has_module libcgraph
    if has nvcc || [ -x /usr/local/cuda/bin/nvcc ]; then
        need g++ has g++
        need_offload "$cc"
    fi
}

need_test() {
    need g++ has "${CXX:-c++}"
    need libcmocka-dev has_module cmocka
    need libopenmpi-dev has mpicc
    need openmpi-bin has mpiexec
    need git has git
    need python3 has python3
    need python3-pil has_python_module PIL
    need python3-numpy has_python_module numpy
    if has dpkg; then
        need dpkg-dev has dpkg-shlibdeps
        need file has file
    fi
}

need_ci() {
    for tool in gcc-12 clang clang-format clang-tidy shellcheck; do need $tool has $tool; done
    need gcc-12-offload-nvptx false
    need ninja-build has ninja
    for tool in chromium ccache jq; do need $tool has $tool; done
    need graphviz has dot
    need abigail-tools has abidiff
    need locales has localedef
    need libomp-dev false
    need libclang-rt-dev false
}

for job in "$@"; do "need_$job"; done
[ -n "$missing" ] || exit 0

echo "Missing packages:$missing"
if [ "$(id -u)" = 0 ]; then sudo=; else sudo=sudo; fi

if [ "${HEDDLE_NO_INSTALL:-0}" != 0 ]; then
    echo "Not installing them, as HEDDLE_NO_INSTALL is set. The command is: ${sudo:+sudo }apt-get install$missing"
elif ! has apt-get; then
    echo "Those are Debian's names. Install them with this system's package manager."
elif [ -n "$sudo" ] && ! has sudo; then
    echo "Installing them needs root, and there is no sudo. As root, run: apt-get install$missing"
else
    echo "Installing them with ${sudo:+sudo }apt-get (HEDDLE_NO_INSTALL=1 only lists them)."
    # One unreachable source fails the update, though the others may well hold what is needed.
    $sudo apt-get update -qq || true
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing && exit 0
    echo "The installation failed."
fi

if has_compiler && has cmake; then
    echo "Going on without them; CMake names the parts that it leaves out."
else
    echo "Nothing can be built without a C compiler and CMake." >&2
    exit 1
fi
