# shellcheck shell=bash
# The Debian package. scripts/try-fresh also installs it, in a root that has nothing else.
# default labels: plain

unpack_package() {
    command -v dpkg-deb >/dev/null || skip "this is not Debian"
    PACKAGE=$(DEBFULLNAME='' DEBEMAIL='' "$TESTS/../packaging/deb" "$BUILD" "$TOP")
    dpkg-deb --extract "$PACKAGE" "$TOP/some root"
}

# The checkout and the build are hidden under empty folders.
test_every_subcommand_of_the_package_works_with_the_checkout_gone() {
    need_mounts
    unpack_package
    # Oclgrind's platform builds a kernel in a tenth of PoCL's time.
    mkdir "$TOP/trial" "$TOP/vendors"
    echo /usr/lib/oclgrind/liboclgrind-rt-icd.so >"$TOP/vendors/oclgrind.icd"
    export OCL_ICD_VENDORS=$TOP/vendors OCLGRIND_BUILD_OPTIONS=-cl-opt-disable
    ln -s "$TOP/some root/usr/bin/honecc" "$TOP/trial/honecc"
    tar -c -C "$TESTS/.." tests/try-installed tests/fixtures/counter examples | tar -x -C "$TOP/trial"
    # shellcheck disable=SC2016 # the inner shell expands them
    expect 0 unshare -Urm sh -c 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"' - \
        "$BUILD" "$TESTS/.." "$TOP/trial/tests/try-installed" "$TOP/trial/honecc"
    assert_stdout '^ok  honecc omp trace'
    diff -r -x README.md "$TESTS/../models" "$TOP/some root/usr/share/honecc/models"

    expect 0 dpkg-deb --field "$PACKAGE" Depends
    local needed
    for needed in libc6 "libllvm${CLANG#clang-}" libsqlite3-0 libblis4-serial "$CLANG" "lld-${CLANG#clang-}"; do
        assert_stdout "(^|, )$needed(,| |$)"
    done
    expect 0 dpkg-deb --contents "$PACKAGE"
    assert_stdout 'man1/honecc.1.gz$'
    assert_stdout 'bash-completion/completions/honecc$'
    assert_stdout 'zsh/vendor-completions/_honecc$'
}
