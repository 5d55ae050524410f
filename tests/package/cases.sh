#!/usr/bin/env bash
# Usage: cases.sh CASE, with the settings that CMakeLists.txt passes.
# Uses Heddle as another project would, in a temporary folder outside the checkout.
set -euo pipefail
unset LD_LIBRARY_PATH CMAKE_BUILD_TYPE CUDAARCHS MAKEFLAGS "${!GIT_@}" "${!HEDDLE_@}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -R "$SOURCE/tests/package/consumer" .

# Not where the build was told that it would be installed, so nothing may rely on an absolute path.
prefix=$work/stage$INSTALL_PREFIX
libdir=$work/stage$INSTALL_LIBDIR

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Naming the component keeps the manifest of a real installation from being overwritten.
stage() { DESTDIR=$work/stage cmake --install "$BUILD" --config "$CONFIG" --component Unspecified; }

# expect_output TEXT COMMAND...
expect_output() {
    local output
    output=$("${@:2}")
    [[ $output == "$1" ]] || fail "$2 printed '$output', not '$1'"
}

needs_library() { [[ $(readelf -d "$1") == *libheddle* ]]; }

# expect_library PROGRAM FOLDER: the program loads libheddle from under that folder.
expect_library() {
    local loaded
    loaded=$(ldd "$1" | sed -n 's/.*libheddle[^ ]* => \(.*\) (.*/\1/p')
    [[ $loaded == "$2"/* ]] || fail "$1 loads libheddle from '$loaded', not from $2"
}

# run_consumers FOLDER
run_consumers() {
    expect_library "$1/with_shared" "$work"
    if needs_library "$1/with_static"; then fail "with_static needs the shared library"; fi
    expect_output "6 12 18 24 30 36 42 48" "$1/with_shared"
    expect_output "6 12 18 24 30 36 42 48" "$1/with_static"
}

# build_and_run_consumers CMAKE_OPTION...
build_and_run_consumers() {
    cmake -S consumer -B build "$@"
    cmake --build build
    run_consumers build
}

# run_command PREFIX
run_command() {
    if needs_library "$1/bin/heddle"; then expect_library "$1/bin/heddle" "$1"; fi
    "$1/bin/heddle" devices --devices host:2
}

# use_package PREFIX
use_package() {
    build_and_run_consumers "-DCMAKE_PREFIX_PATH=$1"
    if [[ -e $BUILD/bin/heddle ]]; then run_command "$1"; fi
}

make_package() { cpack --config "$BUILD/CPackConfig.cmake" -C "$CONFIG" -G "$1" -B "$work"; }

case_symbols() {
    stage
    nm --defined-only --dynamic "$libdir/libheddle.so" | awk 'NF == 3 {print $3}' | sort >shared.txt
    nm --defined-only --extern-only "$libdir/libheddle.a" | awk 'NF == 3 {print $3}' | sort >static.txt
    cat "$prefix"/include/heddle/*.h | sed -n 's/^HD_API [^(]*\b\(hd_[a-z0-9_]*\)(.*/\1/p' | sort -u >declared.txt
    grep -qx hd_create_sized declared.txt || fail "found no declarations in the headers"
    diff declared.txt shared.txt || fail "the shared library's symbols (>) are not those of the headers (<)"
    diff declared.txt static.txt || fail "the static library's symbols (>) are not those of the headers (<)"
    [[ $(readelf -d "$libdir/libheddle.so") != *libcuda* ]] || fail "the library needs CUDA in order to load"
}

case_headers() {
    stage
    local header flags=(-Wall -Wextra -Wconversion -Wpedantic -Werror -fsyntax-only "-I$prefix/include")
    for header in "$SOURCE"/{core,sched}/include/heddle/*.h; do
        local mpi=()
        if [[ $header == */mpi.h ]]; then
            [[ -n $MPI_INCLUDE ]] || continue
            mpi=(-isystem "$MPI_INCLUDE" -DOMPI_SKIP_MPICXX)
        fi
        echo "#include <heddle/${header##*/}>" >alone.h
        "$CC" "${flags[@]}" "${mpi[@]}" -Wpadded -std=c11 -x c alone.h
        "$CXX" "${flags[@]}" "${mpi[@]}" -std=c++11 -x c++ alone.h
        cat alone.h >>all.h
    done
    echo "const hd_use halo = hd_shard_use({}, HD_READ | HD_HALO);" >>all.h
    "$CXX" "${flags[@]}" ${MPI_INCLUDE:+-isystem "$MPI_INCLUDE"} -DOMPI_SKIP_MPICXX -std=c++20 -x c++ all.h
}

# shellcheck disable=SC2046 # pkg-config prints several words
case_pkg_config() {
    stage
    export PKG_CONFIG_PATH=$libdir/pkgconfig
    "$CC" "$SOURCE/apps/examples/first.c" $(pkg-config --cflags --libs heddle)
    expect_output 16 ./a.out
    "$CC" -o with_shared consumer/pipeline.c $(pkg-config --cflags --libs heddle)
    "$CC" -o with_static consumer/pipeline.c -l:libheddle.a -Wl,--as-needed \
        $(pkg-config --static --cflags --libs heddle)
    run_consumers .
}

# shorten HEADER STRUCT FIELD: the struct ends before that field, as it might have in an earlier release.
shorten() {
    local header=$prefix/include/heddle/$1
    sed -i.whole "/^typedef struct $2 {/,/^}/{/[ *]$3;/,/^}/{/^}/!d}}" "$header"
    if cmp -s "$header" "$header.whole"; then fail "$2 has no field $3"; fi
}

case_shorter_descriptors() {
    stage
    shorten base.h hd_config memory_bytes
    shorten heddle.h hd_data_desc length
    shorten heddle.h hd_task_desc more_uses
    shorten pipeline.h hd_stage state_bytes
    shorten pipeline.h hd_pipeline_desc priority
    shorten pipeline.h hd_item output
    shorten pipeline.h hd_result seconds
    local flags=("-I$prefix/include" "-L$libdir" "-Wl,-rpath,$libdir" -lheddle)
    "$CC" "$SOURCE/apps/examples/first.c" "${flags[@]}"
    expect_output 16 ./a.out
    "$CC" consumer/pipeline.c "${flags[@]}"
    expect_output "6 12 18 24 30 36 42 48" ./a.out
}

case_find_package() {
    stage
    use_package "$prefix"
}

case_own_cuda_runtime() {
    stage
    build_and_run_consumers "-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_CUDA_COMPILER=$NVCC" \
        ${NVCC_HOST:+"-DCMAKE_CUDA_HOST_COMPILER=$NVCC_HOST"}
}

# The command at the top of the example: block.cuh comes from the installed headers.
# shellcheck disable=SC2046 # pkg-config prints several words
case_block_bodies() {
    stage
    export PKG_CONFIG_PATH=$libdir/pkgconfig
    "$NVCC" ${NVCC_HOST:+-ccbin "$NVCC_HOST"} "$SOURCE/apps/examples/blocks.cu" \
        $(pkg-config --cflags --libs heddle) -o blocks
    expect_library blocks "$work"
    [[ $(./blocks host:2) == *"equals the CPU's" ]] || fail "the example's twins gave another result"
}

# The repository is made here, so that the test sees the sources as they are, committed or not.
case_fetch_content() {
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    git init -q -b main repository
    cp -R "$SOURCE"/{CMakeLists.txt,cmake,core,sched,kernels,apps,tests} repository
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm Snapshot
    build_and_run_consumers "-DREPOSITORY=file://$work/repository" "-DHEDDLE_CUDA=$WITH_CUDA" \
        -DHEDDLE_REQUIRE_ALL=ON "-DCUDAToolkit_ROOT=${NVCC%/bin/*}"
    [[ $(ctest --test-dir build -N) == *"Total Tests: 0"* ]] || fail "the parent project got Heddle's tests"
    cmake --install build --prefix installed
    [[ ! -e installed ]] || fail "the parent project installs Heddle unasked"
}

case_cpack_tgz() {
    make_package TGZ
    mkdir unpacked
    tar -xf heddle-*.tar.gz -C unpacked --strip-components=1
    use_package "$work/unpacked"
}

case_cpack_deb() {
    make_package DEB
    [[ $(dpkg-deb --field heddle_*.deb Depends) == *libc6* ]] || fail "the package lists no dependencies"
    dpkg-deb --extract heddle_*.deb unpacked
    use_package "$work/unpacked/usr"
}

case_moved_command() {
    mkdir -p moved/bin moved/lib
    cp "$BUILD/bin/heddle" moved/bin
    cp -P "$BUILD"/lib/libheddle.so* moved/lib
    run_command "$work/moved"
}

case_broken_nvcc() {
    printf '#!/bin/sh\necho "unsupported GNU version" >&2\nexit 1\n' >nvcc
    chmod +x nvcc
    export CUDACXX=$work/nvcc
    cmake -S "$SOURCE" -B build -DHEDDLE_BUILD_TESTS=OFF | tee log
    grep -q "without CUDA" log || fail "CUDA was not left out"
    grep -q "unsupported GNU version" log || fail "nvcc's complaint was not shown"
    if cmake -B build -S "$SOURCE" -DHEDDLE_REQUIRE_ALL=ON 2>log; then fail "CUDA was required, yet left out"; fi
    grep -q "CUDA is missing" log || fail "the error does not name CUDA"
}

"case_$1"
