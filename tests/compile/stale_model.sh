#!/usr/bin/env bash
# Code that was generated for another model version neither compiles, links nor loads.
# usage: stale_model.sh INCLUDE_FOLDER SHARED_LIBRARY COMPILER [FLAG...], in the folder of shop.c and shop.h
set -euo pipefail
include=$1 library=$2 compile=("${@:3}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# refused MESSAGE COMMAND...
refused() {
    if "${@:2}" >"$work/log" 2>&1; then echo "not refused: ${*:2}"; exit 1; fi
    grep -qF "$1" "$work/log" || { cat "$work/log"; echo "refused without the words: $1"; exit 1; }
}

# The headers and the generated code of a made-up release.
cp -r "$include" "$work/include"
cp shop.c shop.h "$work"
sed -i -E 's/(DYNA_MODEL_VERSION( !=)? |dyna_model_version_)[0-9]+/\1999/' \
    "$work"/shop.[ch] "$work/include/dynaloop/internal/model.h"
refused 'run dynaloop-gen again' "${compile[@]}" -I"$include" -fsyntax-only "$work/shop.h"

echo 'extern const char order_entity; int main(void) { return !*(const void *const *)&order_entity; }' >"$work/main.c"
"${compile[@]}" -I"$work/include" -fPIC -fdata-sections -c "$work/shop.c" -o "$work/stale.o"
link=("${compile[@]}" "$work/main.c" -o "$work/program" -Wl,--gc-sections -Wl,-rpath,"$(dirname "$library")")
refused dyna_model_version_999 "${link[@]}" "$work/stale.o" "$library"

# A program that was linked with its own release, and is started with this one.
echo 'const int dyna_model_version_999 = 999;' >"$work/release.c"
"${compile[@]}" -shared -fPIC "$work/release.c" -o "$work/librelease.so"
"${link[@]}" "$work/stale.o" "$work/librelease.so" "$library"
"$work/program"
echo 'const int nothing = 0;' >"$work/release.c"
"${compile[@]}" -shared -fPIC "$work/release.c" -o "$work/librelease.so"
refused dyna_model_version_999 "$work/program"
