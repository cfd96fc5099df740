# Sourced by ./dev: installs missing Debian packages, or names them where there is no apt.

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

apt_update() {
    [[ ${apt_updated:-} ]] || as_root apt-get update -qq
    apt_updated=1
}

# need PACKAGE...
need() {
    if ! command -v apt-get >/dev/null; then
        echo "dev: there is no apt here; make sure that you have what Debian calls: $*" >&2
        return
    fi
    local missing
    missing=$(comm -23 <(printf '%s\n' "$@" | sort -u) \
        <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null | sed -n 's/^installed //p' | sort -u))
    [[ $missing ]] || return 0
    echo "dev: installing" $missing >&2
    apt_update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

need_build_packages() {
    need gcc g++ libc6-dev cmake make ninja-build pkgconf libuv1-dev libssl-dev libsimdjson-dev libdeflate-dev \
        libexpat1-dev libyaml-dev zlib1g-dev ca-certificates
    # Elsewhere CMake finds an installed llhttp or downloads a pinned release.
    if command -v apt-get >/dev/null && [[ ! -e .deps/llhttp/usr/share/llhttp/llhttp.c ]]; then
        local unpack=(cmake -DINTO="$root/.deps/llhttp" -P cmake/UnpackLlhttp.cmake)
        "${unpack[@]}" 2>/dev/null || { apt_update && "${unpack[@]}"; }
    fi
}

need_test_packages() {
    need_build_packages
    need check clang python3 openssl libevent-dev libboost-dev
}

need_lint_packages() {
    need_test_packages
    need git clang-format clang-tidy
}

need_fuzz_packages() {
    need_test_packages
    need libclang-rt-dev
}
