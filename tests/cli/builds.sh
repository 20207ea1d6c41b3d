# shellcheck shell=bash
# Recording and replaying builds of many shapes.
# default labels: plain

# tunes_by_replay PROGRAM_COMMAND TUNE_ARGS...
tunes_by_replay() {
    expect 0 honecc tune --evals 1 --json --run "$1 10000000" "${@:2}"
    assert_json '.verdict == "gain" and .rejected == 0'
    assert_stderr_lacks 'your whole build|without PGO'
    assert_stderr 'hot files: .*(work|step)\.c'
    assert_shipped_was_measured
    [[ $(sh -c "$1 5") == 15 ]]
}

leaves_no_trace_of_honecc() {
    ! grep -rlE "libexec.honecc|bin.honecc|HONECC_" . --exclude-dir=.honecc --exclude-dir=honecc-recipe ||
        fail "honecc is named in the tree"
}

test_make_with_an_archive_a_generated_source_and_a_tool() {
    copy_counter
    printf '#include <stdio.h>\nint main(int c, char **v) { int x; while ((x = getchar()) != EOF) putchar(x); }\n' >tool.c
    mv step.c step.in
    cat >Makefile <<'END'
app: main.o libcounter.a
	$(CC) main.o -L. -lcounter -o app.full && strip -g app.full && strip -s app.full -o app.tmp && mv app.tmp app
libcounter.a: work.o step.o
	rm -f $@ && ar qc $@ work.o && ar qc $@ step.o && ranlib $@
step.c: tool
	./tool <step.in >$@
tool: tool.c
	$(CC) -O2 $< -o $@
%.o: %.c
	$(CC) -O2 -g -MMD -c $< -o $@.tmp && mv $@.tmp $@
END
    tunes_by_replay ./app --build "make -B -j2 CC=$CLANG"
    [[ $(jq -c '[.sources[][]]' honecc-recipe/recipe.json) == '["main.c","step.c","work.c"]' ]]
    cp app tuned
    make -sB CC="honecc $CLANG"
    assert_same app tuned
}

shared_library_by_cmake() {
    copy_counter
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(counter C)
add_library(counter SHARED work.c step.c)
target_compile_options(counter PRIVATE -fno-semantic-interposition)
set_source_files_properties(step.c PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)
add_executable(app main.c)
add_executable(unused main.c)
target_link_libraries(app counter)
target_link_libraries(unused counter)
END
    CONFIGURE="cmake -B build -G Ninja -DCMAKE_C_COMPILER=$CLANG -DCMAKE_BUILD_TYPE=Release"
}

test_cmake_configured_before_with_a_shared_library() {
    shared_library_by_cmake
    $CONFIGURE >/dev/null
    tunes_by_replay build/app --build 'cmake --build build --clean-first'
    [[ $(jq -c '[.links[].name]' honecc-recipe/recipe.json) == '["app","libcounter.so"]' ]]
    cp build/libcounter.so tuned.so
    $CONFIGURE -DCMAKE_C_COMPILER_LAUNCHER=honecc -DCMAKE_C_LINKER_LAUNCHER=honecc >/dev/null
    cmake --build build --clean-first >/dev/null
    assert_same build/libcounter.so tuned.so
}

test_cmake_configured_by_the_build_still_builds_once_honecc_is_gone() {
    shared_library_by_cmake
    tunes_by_replay build/app --build "$CONFIGURE && cmake --build build"
    leaves_no_trace_of_honecc
    cp build/libcounter.so tuned.so
    PATH=${PATH#*:} expect 0 cmake --build build --clean-first
    assert_different build/libcounter.so tuned.so
    [[ $(build/app 5) == 15 ]]
}

test_a_copied_view_loads_the_library_of_the_candidate() {
    shared_library_by_cmake
    $CONFIGURE >/dev/null
    HONECC_VIEWS=copy tunes_by_replay "'$PWD/build/app'" --build 'cmake --build build --clean-first'
}

# Libtool cannot build in a path with a space.
libtool_project() {
    mkdir "$TOP/plain" && cd "$TOP/plain" || exit
    copy_counter
    rm Makefile
    sed -i 's/^long step/__attribute__((visibility("hidden"))) &/' counter.h
    printf '%s\n' 'AC_INIT([counter], [1])' 'AM_INIT_AUTOMAKE([foreign])' 'LT_INIT([disable-static])' \
        AC_PROG_CC 'AC_CONFIG_FILES([Makefile])' AC_OUTPUT >configure.ac
    cat >Makefile.am <<'END'
lib_LTLIBRARIES = libcounter.la
libcounter_la_SOURCES = work.c step.c
bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libcounter.la
END
    autoreconf -i >/dev/null 2>&1
}

test_autotools_with_libtool_and_no_clean() {
    libtool_project
    tunes_by_replay ./app --build "{ test -f Makefile || ./configure CC=$CLANG; } && make"
    leaves_no_trace_of_honecc
    HONECC_VIEWS=copy expect 0 honecc verify
    assert_stdout 'The recipe holds'
}

test_only_the_projects_own_old_objects_are_warned_of() {
    copy_counter
    make -s CC=gcc
    # The start files, as libtool names them.
    local first last
    first="$(gcc -print-file-name=Scrt1.o) $(gcc -print-file-name=crti.o) $(gcc -print-file-name=crtbeginS.o)"
    last="$(gcc -print-file-name=crtendS.o) $(gcc -print-file-name=crtn.o)"
    MAKE="gcc -O2 -c main.c work.c && gcc -nostartfiles $first main.o work.o step.o $last -o app" tune_counter --goal size --evals 1
    assert_stderr '1 of the objects that are linked were not compiled'
}

test_the_quick_form_with_c_and_cxx() {
    copy_counter
    rm main.c
    cat >'the main.cpp' <<'END'
extern "C" {
#include "counter.h"
}
#include <cstdio>
#include <stdexcept>
#include <string>
static const std::string label = "count ";
int main(int, char **argv) {
    try {
        throw std::runtime_error(std::to_string(work(std::stol(argv[1]))));
    } catch (const std::exception &e) {
        std::printf("%s%s %s\n", label.c_str(), e.what(), argv[2]);
    }
}
END
    earlier_recipe '{"lto": "thin", "pass.gvn.1": "repeat 1"}'
    expect 0 honecc tune 'the main.cpp' work.c step.c --flags '-DSTRIDE=2 -lm' -o app --evals 1 -- 10000000 "it's \$HOME"
    assert_stdout '^[0-9.]+× faster \([0-9.]+ to [0-9.]+\), same output'
    assert_shipped_was_measured
    [[ $(./app 5 x) == 'count 10 x' ]]
    mv app tuned
    sh -c "$(tail -n 1 "$OUT")"
    assert_same app tuned
}

test_the_quick_form_overwrites_nothing_unasked() {
    copy_counter
    echo precious >main
    expect 0 honecc tune main.c work.c step.c --evals 1 -- 10000000
    [[ $(cat main) == precious ]]
    expect 2 honecc tune main.c work.c -o ./work.c
    assert_stderr 'would overwrite a source'
}

test_a_build_that_cannot_be_replayed_is_run_for_each_candidate() {
    copy_counter
    expect 0 honecc tune --build "$MAKE && objcopy --add-section .extra=counter.h app final" --run './final 10000000' --evals 1 --json
    assert_stderr 'each candidate takes your whole build'
    assert_stderr_lacks 'without PGO'
    assert_json '.verdict == "gain"'
}

test_a_replay_that_gives_other_bytes_is_not_trusted() {
    copy_counter
    expect 0 honecc tune --run "$RUN" --evals 1 --json \
        --build "echo '#define STRIDE 4' >stride.h && $MAKE CFLAGS='-O2 -include stride.h' && echo >stride.h"
    assert_stderr 'does not give the same bytes'
    assert_json '.verdict == "gain"'
    [[ $(./app 5) == 20 ]]
}

test_what_another_compiler_builds_is_named_and_left_alone() {
    copy_counter
    expect 0 honecc tune --run "$RUN" --evals 1 --json \
        --build "gcc -O2 -c main.c && $CLANG -O2 -c work.c step.c && $CLANG main.o work.o step.o -o app"
    assert_stderr 'tuning what clang .* compiles; 1 of the sources go to another compiler'
    assert_json '.verdict == "gain"'
}

test_a_changed_header_or_flag_brings_nothing_stale() {
    copy_counter
    tune_counter --evals 1
    sed -i 's/STRIDE 3/STRIDE 4/' counter.h
    tune_counter --evals 1
    assert_json '.verdict == "gain" and .rejected == 0 and .resumed == 0'
    [[ $(./app 5) == 20 ]]
    MAKE="$MAKE CFLAGS='-O2 -DSTRIDE=5'" tune_counter --evals 1
    assert_json '.verdict == "gain" and .rejected == 0 and .resumed == 0'
    [[ $(./app 5) == 25 ]]
    assert_shipped_was_measured
}

test_a_header_edited_during_the_tuning_stops_it() {
    copy_counter
    honecc tune --build "$MAKE" --run "$RUN" --budget 5m >"$OUT" 2>"$ERR" &
    wait_until grep -q searching "$ERR"
    sed -i 's/STRIDE 3/STRIDE 4/' counter.h
    local status=0
    wait $! || status=$?
    ((status == 1)) || fail "status $status"
    assert_stderr 'counter.h changed during the tuning'
    assert_absent honecc-recipe
}

test_the_quick_form_in_a_copied_view_reaches_files_beside_the_project() {
    copy_counter
    echo 10000000 >../steps
    HONECC_VIEWS=copy expect 0 honecc tune main.c work.c step.c --evals 1 --json --prepare 'cat ../steps' -- 10000000
    assert_json '.verdict == "gain"'
    [[ $(cat ../steps) == 10000000 ]]
}

test_an_archive_named_inside_a_linker_option_is_tuned() {
    copy_counter
    expect 0 honecc tune --run "$RUN" --evals 1 --json --build "$CLANG -O2 -c *.c && ar rcs libcounter.a work.o step.o &&
        $CLANG main.o -Wl,--whole-archive,libcounter.a,--no-whole-archive -o app"
    assert_json '.verdict == "gain"'
}

test_a_recipe_tuned_from_a_build_folder_serves_the_project() {
    copy_counter
    mkdir out && cd out || exit
    local command="$CLANG -O2 ../main.c ../work.c ../step.c -o app"
    expect 0 honecc tune --build "$command" --run "$RUN" --evals 1 --recipe ../honecc-recipe
    mv app tuned
    sh -c "honecc $command"
    assert_same app tuned
}

# All that LTO gains lies in a thin archive, which is all that the link is given.
test_meson_with_thin_archives_and_its_own_ccache() {
    export CCACHE_DIR=$TOP/ccache
    copy_counter
    cat >meson.build <<'END'
project('counter', 'c', default_options: ['buildtype=release'])
executable('app', link_with: static_library('counter', 'main.c', 'work.c', 'step.c', pic: false))
END
    meson setup build >/dev/null
    ninja -C build >/dev/null
    grep -q 'command = ccache cc' build/build.ninja
    [[ $(head -c 7 build/libcounter.a) == '!<thin>' ]]
    tunes_by_replay build/app --build 'ninja -C build' --clean 'ninja -C build clean' --strategy local
    mv build/app tuned
    ninja -C build clean >/dev/null
    honecc exec -- ninja -C build >/dev/null
    assert_same build/app tuned
    ninja -C build clean >/dev/null
    ninja -C build >/dev/null
    assert_different build/app tuned
}

test_a_thin_archive_is_linked_whole_as_it_was_raced() {
    copy_counter
    mkdir lib
    earlier_recipe '{"lto": "whole"}'
    expect 0 honecc tune --run "$RUN" --evals 1 --json --strategy random --build "$CLANG -O2 -c *.c && rm -f lib/*.a &&
        ar qcT lib/libcounter.a work.o && ar qT lib/libcounter.a step.o && ranlib lib/libcounter.a &&
        $CLANG main.o -Llib -lcounter -o app"
    assert_json '.verdict == "gain" and .rejected == 0'
    assert_stderr_lacks 'your whole build'
    [[ $(jq -r .build.lto honecc-recipe/recipe.json) == whole ]]
    assert_shipped_was_measured
}

test_objects_in_the_linkers_response_file_are_tuned_and_its_map_left_alone() {
    copy_counter
    printf '%s\r\n' 'main.o "work.o"' 'step.o -Map app.map' >objects.rsp
    tunes_by_replay ./app --build "$CLANG -O2 -c ./*.c && $CLANG -Wl,@objects.rsp -o app" \
        --check "! grep $TMPDIR/honecc-scratch app.map"
}

test_a_precompiled_header_costs_no_candidate() {
    copy_counter
    echo '#include <stdio.h>' >common.h
    tunes_by_replay ./app --build "$CLANG -O2 -x c-header common.h -o common.pch &&
        $CLANG -O2 -Xclang -include-pch -Xclang common.pch -c ./*.c && $CLANG ./*.o -o app"
}

test_a_build_that_records_its_switches_is_tuned_and_records_its_own() {
    copy_counter
    local compiler flags='-O2 -g -grecord-gcc-switches -frecord-gcc-switches'
    for compiler in gcc "$CLANG"; do
        rm -rf honecc-recipe
        tunes_by_replay ./app --build "make -B CC=$compiler CFLAGS='$flags'"
        ! grep -qa "$TMPDIR" app || fail "a temporary path is recorded"
    done
    grep -qaE -- "-O2 -g -grecord[a-z -]* -c main\.c" app
}

test_an_llvm_profdata_of_another_version_is_passed_over() {
    copy_counter
    mkdir tools
    cp "$(realpath "$(command -v "$CLANG")")" tools/clang
    printf '#!/bin/sh\necho "LLVM version 9.0.1"\nexit 1\n' >tools/llvm-profdata
    chmod +x tools/llvm-profdata
    ln -s "$("$CLANG" -print-resource-dir)/../.." lib
    PATH=$PATH:$("$CLANG" -print-resource-dir)/../../../bin \
        expect 0 honecc tune --build 'make -B CC=tools/clang' --run "$RUN" --evals 1
    assert_stderr_lacks 'without PGO'
    [[ -s $(echo .honecc/profiles/*.profdata) ]]
}
