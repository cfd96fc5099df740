#!/usr/bin/env bash
# check.sh BUILD: takes each way into dynaloop from outside the checkout, and runs the program that results.
# BUILD is a finished Release build. FetchContent sees only what is committed.
set -euo pipefail
built=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
checkout=$(realpath "$here/../..")
work=$(mktemp -d -t "with space.XXXXXX")
trap 'rm -rf "$work"' EXIT
cp -r "$here" "$work/source"
cd "$work"

quietly() { "$@" >log 2>&1 || { cat log >&2; return 1; }; }
fail() { echo "consumer: $*" >&2; exit 1; }
works() { [[ $("$@") == "it works" ]] || fail "$* does not work"; }

# with_cmake NAME OPTION...
with_cmake() {
    quietly cmake -S source -B "$1" -G Ninja "${@:2}"
    quietly cmake --build "$1"
    works "$1/in_c"
    [[ $1 == *only-c ]] || { works "$1/in_cpp" && works "$1/with_coroutines"; }
    echo "ok: $1"
}

# with_make NAME PREFIX MAKE_OPTION...
with_make() {
    local pc
    pc=$(dirname "$(find "$work/$2" -name dynaloop.pc)")
    cp -r source "$1"
    PKG_CONFIG_PATH=$pc quietly make -C "$1" "${@:3}"
    LD_LIBRARY_PATH=$pc/.. works "$1/main"
    echo "ok: $1"
}

quietly cmake --install "$built" --prefix "$work/prefix"
for library in $(find prefix -name 'libdynaloop*.so'); do
    # The absolute symbol is the name of the version node.
    foreign=$(nm -D --defined-only "$library" | grep -Ev ' dyna_| A DYNALOOP_[0-9.]+$' || true)
    [[ ! $foreign ]] || fail "$library exports $foreign"
done
[[ $(prefix/bin/dynaloop help man) == "$(<prefix/share/man/man1/dynaloop.1)" ]] ||
    fail "the program dynaloop or its manual page is not installed"

gcc=(-DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++)
clang=(-DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++)
installed=-DCMAKE_PREFIX_PATH=$work/prefix
with_cmake package-gcc-shared "$installed" "${gcc[@]}"
with_cmake package-clang-shared "$installed" "${clang[@]}"
with_cmake package-gcc-static "$installed" "${gcc[@]}" -DDYNALOOP_USE_STATIC=ON
with_cmake package-clang-static "$installed" "${clang[@]}" -DDYNALOOP_USE_STATIC=ON
with_cmake package-static-only-c "$installed" -DDYNALOOP_USE_STATIC=ON -DONLY_C=ON
[[ $(ldd package-gcc-shared/in_c) == *libdynaloop* && $(ldd package-gcc-static/in_c) != *libdynaloop* ]] ||
    fail "a program links the wrong kind of library"

with_make pkgconfig-gcc-shared prefix CC=gcc
find prefix -name 'libdynaloop*.so*' -delete
with_make pkgconfig-clang-static prefix CC=clang PKG_FLAGS=--static

quietly cpack --config "$built/CPackConfig.cmake" -B "$work/package"
dpkg -x package/dynaloop_*.deb unpacked
with_cmake deb "-DCMAKE_PREFIX_PATH=$work/unpacked/usr"

with_cmake fetchcontent-clang-static "${clang[@]}" "-DFROM_GIT=file://$checkout" "-DCOMMIT=$(git -C "$checkout" rev-parse HEAD)"
with_cmake subdirectory-static-only-c "-DFROM_FOLDER=$checkout" -DONLY_C=ON
with_cmake subdirectory-gcc-shared "${gcc[@]}" "-DFROM_FOLDER=$checkout" -DBUILD_SHARED_LIBS=ON
unasked=$(find fetchcontent-clang-static/_deps/dynaloop-build -type f -executable ! -name dynaloop-gen)
[[ ! $unasked ]] || fail "FetchContent built what was not asked for: $unasked"
