# Sourced by ./dev: what a cross-build for ARM64 needs. Debian's arm64 libraries are unpacked into a folder,
# from a package list of their own, so the machine's architectures and libraries stay as they are.

arm64_root=$root/.deps/arm64
arm64_libraries=(libuv1 libuv1-dev libssl3 libssl-dev libsimdjson-dev libdeflate0 libdeflate-dev libexpat1
    libexpat1-dev libyaml-0-2 libyaml-dev zlib1g zlib1g-dev check libsubunit0 libsubunit-dev)

unpack_arm64_libraries() (
    local work=$arm64_root.partial package link
    rm -rf "$work"
    mkdir -p "$work"/{lists/partial,root}
    cd "$work"
    local apt=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$work/lists"
        -o Dir::State::status=/dev/null -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)")
    apt-get "${apt[@]}" update
    # The name of simdjson's runtime package changes with each of its releases.
    apt-get "${apt[@]}" download "${arm64_libraries[@]}" \
        $(apt-cache "${apt[@]}" -q=0 depends libsimdjson-dev | grep -o 'libsimdjson[0-9]\+')
    for package in *.deb; do dpkg -x "$package" root; done
    # An absolute link would lead out of the folder.
    find root -type l -lname '/*' | while read -r link; do ln -sfnr "root$(readlink "$link")" "$link"; done
    echo "${arm64_libraries[*]}" >root/packages
    rm -rf "$arm64_root"
    mv root "$arm64_root"
    rm -rf "$work"
)

need_arm64_packages() {
    need_test_packages
    need g++-aarch64-linux-gnu qemu-user
    [[ $(cat "$arm64_root/packages" 2>/dev/null) == "${arm64_libraries[*]}" ]] || unpack_arm64_libraries
}
