# shellcheck shell=bash
# `honecc export`: the gain with no honecc in the build.
# default labels: plain

assert_tuned() { [[ $(code_of "$1" main) != *'<work>'* ]] || fail "$1 is not tuned"; }

write_projects() {
    printf 'cmake_minimum_required(VERSION 3.21)\nproject(counter C)\nadd_subdirectory(lib)\nadd_executable(app main.c)\ntarget_link_libraries(app counter)\n' >CMakeLists.txt
    mkdir lib
    echo 'add_library(counter ../work.c ../step.c)' >lib/CMakeLists.txt
    printf "project('counter', 'c')\nexecutable('app', 'main.c', 'work.c', 'step.c')\n" >meson.build
}

# builds_everywhere COMPILER OTHER: with the folder `export`, moved, and with no honecc on the PATH.
builds_everywhere() {
    local PATH=${PATH#"$BUILD/bin:"}
    write_projects
    meson setup --buildtype release --native-file export/honecc-meson.ini by-meson >/dev/null
    expect 0 ninja -C by-meson
    assert_tuned by-meson/app
    mv export moved
    MAKEFILES=moved/honecc.mk expect 0 make -B CC="$1" CFLAGS='-O2 -Wall -Werror'
    assert_stderr_lacks .
    assert_tuned app
    CC=$1 cmake -B by-cmake -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PROJECT_INCLUDE="$PWD/moved/honecc.cmake" >/dev/null
    expect 0 ninja -C by-cmake
    assert_tuned by-cmake/app
    MAKEFILES=moved/honecc.mk expect 0 make -B CC="$2"
    ! grep -E 'profile|lto' "$OUT" || fail "another compiler got the flags"
    CC=$2 cmake -B other -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PROJECT_INCLUDE="$PWD/moved/honecc.cmake" >/dev/null
    ! grep -E 'profile|-flto' other/build.ninja || fail "another compiler got the flags"
}

# labels: sanitized
test_clangs_gain_ships_without_honecc() {
    tuned_counter
    expect 0 honecc export -o export --build "$MAKE" --run "$RUN"
    assert_stdout '× faster'
    assert_stdout 'keeps [0-9]+% of the gain'
    [[ $(code_of app main) == *'<work>'* ]] || fail "the tree holds the trial"
    builds_everywhere "$CLANG" gcc
}

test_gccs_gain_ships_without_honecc_and_finds_its_profile() {
    copy_counter
    recipe_with_gcc_profile
    expect 0 honecc export -o export --json --build 'gcc -O2 main.c work.c step.c -o app' --run "$RUN"
    assert_json '.verdict == "gain" and .share_kept > 0 and (.compile_flags | index("-fprofile-use"))'
    sed 's/-Wno-missing-profile/-Werror=missing-profile/' -i export/honecc.{mk,cmake}
    builds_everywhere gcc "$CLANG"
}

test_a_source_that_needs_a_guard_gets_no_flags() {
    tuned_counter
    echo '__attribute__((section("in_ram"))) int flash(int x) { return x + 1; }' >flash.c
    sed -i 's/^app: /&flash.o /' Makefile
    expect 0 honecc export -o export --build "$MAKE" --run "$RUN"
    assert_stdout 'flash.c.*in_ram'
    "$CLANG" -O2 -c flash.c -o plain.o
    MAKEFILES=export/honecc.mk expect 0 make -B CC="$CLANG"
    assert_same flash.o plain.o
    assert_tuned app
}

# GCC's LTO binds a call before the linker can wrap it.
test_a_link_that_was_not_tuned_gets_no_lto() {
    copy_counter
    echo 'long __wrap_step(long count) { return count + 1; }' >mock.c
    # shellcheck disable=SC2016 # make expands them
    printf 'mocked: main.o work.o step.o mock.o\n\t$(CC) $(LDFLAGS) -Wl,--wrap=step -o $@ $^\n' >>Makefile
    blank_recipe gcc -O2 main.c work.c step.c
    edit_recipe '.build = {lto: "full", opt: "3"}'
    expect 0 honecc export -o export --build 'make -B CC=gcc' --run "$RUN"
    MAKEFILES=export/honecc.mk expect 0 make -B CC=gcc app mocked
    assert_tuned app
    assert_output_words 5 ./mocked 5
    write_projects
    printf 'add_executable(mocked main.c work.c step.c mock.c)\ntarget_link_options(mocked PRIVATE -Wl,--wrap=step)\n' >>CMakeLists.txt
    CC=gcc cmake -B by-cmake -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PROJECT_INCLUDE="$PWD/export/honecc.cmake" >/dev/null
    expect 0 ninja -C by-cmake
    assert_tuned by-cmake/app
    assert_output_words 5 by-cmake/mocked 5
}

# The cost is whether the program has the wrapper, so that no timing decides.
test_huge_pages_are_exported_for_the_tuned_program_alone() {
    [[ $(uname -m) == x86_64 ]] || skip "the heap is tuned only on x86-64"
    copy_counter
    echo 'void *malloc(unsigned long); void *take(void) { return malloc(9); }' >>step.c
    # shellcheck disable=SC2016 # make expands them
    printf 'other: main.o work.o step.o\n\t$(CC) $(LDFLAGS) -o $@ $^\n' >>Makefile
    blank_recipe gcc -O2 main.c work.c step.c
    edit_recipe '.version = 7 | .build["huge-pages"] = "heap"'
    expect 0 honecc export -o export --build 'make -B CC=gcc' --limit 'memory<=+100%' --metric 'cost ([0-9]+)' \
        --run './app 5 && { nm app | grep -q __wrap_malloc && echo cost 1 || echo cost 2; }'
    assert_stdout 'keeps 100% of the gain'
    MAKEFILES=export/honecc.mk expect 0 make -B CC=gcc app other
    [[ $(nm app) == *__wrap_malloc* && $(nm other) != *__wrap_malloc* ]]
    write_projects
    CC=gcc cmake -B by-cmake -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PROJECT_INCLUDE="$PWD/export/honecc.cmake" >/dev/null
    expect 0 ninja -C by-cmake
    [[ $(nm by-cmake/app) == *__wrap_malloc* && $(by-cmake/app 5) == 15 ]]
}

# labels: sanitized quick
test_a_folder_with_other_files_is_refused() {
    mkdir src && touch src/main.c
    expect 2 honecc export -o src
    assert_stderr 'is not an export'
    expect 2 honecc export
    assert_stderr 'export -o'
}
