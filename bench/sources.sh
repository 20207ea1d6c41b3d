# shellcheck shell=bash disable=SC2154 # common.sh and programs.sh set these
# Gets a program's source: a kernel from bench/kernels, any other from Debian.

# Runs apt on the sources of the release's main suite. It uses the machine's mirror, but not its lists.
apt_for_sources() {
    apt-get -qq -o "Dir::Etc::SourceList=$work/apt/sources.list" -o Dir::Etc::SourceParts=/nonexistent \
        -o "Dir::State::Lists=$work/apt/lists" -o "Dir::Cache=$work/apt" -o APT::Sandbox::User=root "$@"
}

list_sources() {
    local release mirror
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt fills these in
    mirror=$(apt-get indextargets --format '$(RELEASE) $(REPO_URI)' "Origin: Debian" |
        awk -v release="$release" '$1 == release { uri = $2 } END { print uri }')
    [[ $mirror ]] || { echo "apt knows no Debian mirror; run apt-get update." >&2; exit 1; }
    mkdir -p "$work/apt/lists/partial"
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >"$work/apt/sources.list"
    apt_for_sources update
}

download_package() {
    mkdir -p "$work/sources"
    if ! compgen -G "$work/sources/${package}_*.dsc" >/dev/null; then
        [[ -f $work/apt/sources.list ]] || list_sources
        (cd "$work/sources" && apt_for_sources source --download-only "$package" >/dev/null)
    fi
}

# Unpacks the package as its authors released it, because Debian's patches rewrite some builds.
unpack_package() {
    download_package
    dpkg-source --no-check --skip-patches -x "$work/sources/${package}"_*.dsc "$1" >/dev/null
}

# Speex's configure would write this header.
write_speex_types() {
    sed 's/@SIZE\(..\)@/int\1_t/; s/@USIZE\(..\)@/uint\1_t/; s/@INCLUDE_STDINT@//' \
        include/speex/speex_config_types.h.in >include/speex/speex_config_types.h
}

# enter_fresh_copy FOLDER: goes to a new copy of the program that `describe` last selected, with its inputs.
enter_fresh_copy() {
    rm -rf "$1"
    mkdir -p "$(dirname "$1")"
    if [[ $package ]]; then unpack_package "$1"; else cp -r "$bench/kernels" "$1"; fi
    cd "$1" || exit
    inputs
}
