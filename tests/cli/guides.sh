# shellcheck shell=bash
# The commands of docs/guides.md, as they stand there.

export CCACHE_DIR=$TOP/ccache HONECC_SAMPLING=off

# blocks HEADING LANGUAGE
blocks() {
    awk -v heading="## $1" -v fence="\`\`\`$2" '/^## / { within = $0 == heading }
        /^```/ { inside = $0 == fence; next } within && inside' "$TESTS/../docs/guides.md"
}

# follow HEADING TUNED BUILT: the guide's last build gives the very program that its tuning confirmed.
# One candidate is enough, since the earlier recipe has the gain.
follow() {
    earlier_recipe '{"lto": "full"}'
    [[ $(blocks "$1" sh) == *clang* ]] || edit_recipe '.compiler = "gcc 1"'
    printf '[tune]\nevals = 1\nstrategy = random\njobs = 1\n' >>honecc.ini
    blocks "$1" sh | sed "/^honecc tune/a mv $2 '$TOP/tuned'" >"$TOP/guide"
    expect 0 sh -e "$TOP/guide"
    printed '× faster'
    never_said 'without the recipe|your whole build'
    same "$3" "$TOP/tuned"
}

test_make() {
    counter
    follow Make app app
}

test_cmake() {
    counter
    printf 'cmake_minimum_required(VERSION 3.21)\nproject(counter C)\nadd_executable(app main.c work.c step.c)\n' >CMakeLists.txt
    follow CMake build/app build/app
}

test_meson() {
    counter
    printf "project('counter', 'c')\nexecutable('app', 'main.c', link_with: static_library('counter', 'work.c', 'step.c'))\n" >meson.build
    follow Meson build/app tuned/app
}

test_autotools() {
    mkdir "$TOP/plain" && cd "$TOP/plain" || exit
    counter
    printf 'AC_INIT([counter], [1])\nAM_INIT_AUTOMAKE([foreign no-dependencies])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n' >configure.ac
    printf 'bin_PROGRAMS = app\napp_SOURCES = main.c work.c step.c\n' >Makefile.am
    autoreconf -i >/dev/null 2>&1
    follow Autotools app app
}

test_ccache() {
    counter
    touch -d yesterday ./*
    make -s CC='ccache cc'
    follow ccache app app
}

test_verify_in_ci() {
    counter
    blocks 'verify in CI' ini >honecc.ini
    follow 'verify in CI' app app
    printed '^true$'
}
