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

test_make() {
    copy_counter
    run_guide Make app app
}

test_cmake() {
    copy_counter
    printf 'cmake_minimum_required(VERSION 3.21)\nproject(counter C)\nadd_executable(app main.c work.c step.c)\n' >CMakeLists.txt
    run_guide CMake build/app build/app
}

test_meson() {
    copy_counter
    printf "project('counter', 'c')\nexecutable('app', 'main.c', link_with: static_library('counter', 'work.c', 'step.c'))\n" >meson.build
    run_guide Meson build/app tuned/app
}

test_autotools() {
    mkdir "$TOP/plain" && cd "$TOP/plain" || exit
    copy_counter
    printf 'AC_INIT([counter], [1])\nAM_INIT_AUTOMAKE([foreign no-dependencies])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n' >configure.ac
    printf 'bin_PROGRAMS = app\napp_SOURCES = main.c work.c step.c\n' >Makefile.am
    autoreconf -i >/dev/null 2>&1
    run_guide Autotools app app
}

test_ccache() {
    copy_counter
    touch -d yesterday ./*
    make -s CC='ccache cc'
    run_guide ccache app app
}

test_verify_in_ci() {
    copy_counter
    code_blocks 'verify in CI' ini >honecc.ini
    run_guide 'verify in CI' app app
    assert_stdout '^true$'
}
