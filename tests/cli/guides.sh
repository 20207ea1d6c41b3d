# shellcheck shell=bash
# The commands of docs/guides.md, as they stand there.
# default labels: plain

export CCACHE_DIR=$TOP/ccache HONECC_SAMPLING=off

# code_blocks HEADING LANGUAGE
code_blocks() {
    awk -v heading="## $1" -v fence="\`\`\`$2" '/^## / { within = $0 == heading }
        /^```/ { inside = $0 == fence; next } within && inside' "$TESTS/../docs/guides.md"
}

# run_guide HEADING TUNED BUILT: the guide's last build gives the very program that its tuning confirmed.
# One candidate is enough, since the earlier recipe has the gain.
run_guide() {
    earlier_recipe '{"lto": "full"}'
    [[ $(code_blocks "$1" sh) == *clang* ]] || edit_recipe '.compiler = "gcc 1"'
    printf '[tune]\nevals = 1\nstrategy = random\njobs = 1\n' >>honecc.ini
    code_blocks "$1" sh | sed "/^honecc tune/a mv $2 '$TOP/tuned'" >"$TOP/guide"
    expect 0 sh -e "$TOP/guide"
    assert_stdout '× faster'
    assert_stderr_lacks 'without the recipe|your whole build'
    assert_same "$3" "$TOP/tuned"
}

test_the_guide_for_make_builds_the_tuned_program() {
    copy_counter
    run_guide Make app app
}

test_the_guide_for_cmake_builds_the_tuned_program() {
    copy_counter
    printf 'cmake_minimum_required(VERSION 3.21)\nproject(counter C)\nadd_executable(app main.c work.c step.c)\n' >CMakeLists.txt
    run_guide CMake build/app build/app
}

test_the_guide_for_meson_builds_the_tuned_program() {
    copy_counter
    cat >meson.build <<'END'
project('counter', 'c')
executable('app', 'main.c', link_with: static_library('counter', 'work.c', 'step.c'))
END
    run_guide Meson build/app tuned/app
}

test_the_guide_for_autotools_builds_the_tuned_program() {
    mkdir "$TOP/plain" && cd "$TOP/plain" || exit
    copy_counter
    printf '%s\n' 'AC_INIT([counter], [1])' 'AM_INIT_AUTOMAKE([foreign no-dependencies])' \
        AC_PROG_CC 'AC_CONFIG_FILES([Makefile])' AC_OUTPUT >configure.ac
    printf 'bin_PROGRAMS = app\napp_SOURCES = main.c work.c step.c\n' >Makefile.am
    autoreconf -i >/dev/null 2>&1
    run_guide Autotools app app
}

test_the_guide_for_ccache_builds_the_tuned_program() {
    copy_counter
    touch -d yesterday ./*
    make -s CC='ccache cc'
    run_guide ccache app app
}

test_the_guide_for_ci_verifies_the_recipe() {
    copy_counter
    code_blocks 'verify in CI' ini >honecc.ini
    run_guide 'verify in CI' app app
    assert_stdout '^true$'
}
