# shellcheck shell=bash
# A committed recipe outlasts what does not matter, and a build says what it misses.

WITH="honecc $CLANG"

# The recipe's LTO makes the call of work() vanish.
assert_tuned() { [[ $(code_of "${1:-app}" main) != *'<work>'* ]] || fail "${1:-app} is not tuned"; }

# labels: sanitized quick
test_other_optimised_flags_keep_the_recipe() {
    tuned_counter
    local flags
    for flags in '-O2 -g -DNDEBUG' '-fPIC -O2 -O2' "$(dpkg-buildflags --get CFLAGS | sed 's/-ffile-prefix-map=.* -fst/-fst/')"; do
        HONECC_STRICT=1 expect 0 make -B CC="$WITH" CFLAGS="$flags"
        assert_stderr_lacks .
        assert_tuned
    done
    expect 0 honecc status
    assert_stdout 'applied in full to 4 of its 4'
    assert_stdout 'work.c: .*-fstack-protector-strong'
}

test_moved_and_renamed_files_and_a_patch_release_keep_it() {
    tuned_counter
    edit_recipe '.compiler |= sub("[0-9]+$"; "99")'
    mkdir src
    mv work.c src/
    mv step.c src/stride.c
    HONECC_STRICT=1 expect 0 honecc "$CLANG" -O2 -I. -c main.c src/work.c src/stride.c
    HONECC_STRICT=1 expect 0 honecc "$CLANG" main.o work.o stride.o -o counter-2.0
    assert_tuned counter-2.0
    expect 0 honecc verify --json --run './counter 10000000' --build "$CLANG -O2 -I. main.c src/*.c -o counter"
    assert_json '.verdict == "gain" and any(.misfits[]; .file == "step.c" and (.cause | test("src/stride.c")))'
}

# labels: plain
test_a_librarys_new_version_and_another_build_folder_keep_it() {
    copy_counter
    cat >build.sh <<'END'
mkdir -p "$1" && cd "$1"
cp "$OLDPWD/step.c" generated.c
$CC -O2 -fPIC -fvisibility=hidden -I"$OLDPWD" -c generated.c
$CC -O2 -fPIC -c "$OLDPWD/work.c"
$CC -shared work.o generated.o -o "libcounter.so.$2"
$CC -O2 "$OLDPWD/main.c" "$PWD/libcounter.so.$2" -o app
END
    earlier_recipe '{"lto": "full"}'
    edit_recipe '.compiler = "gcc 1"'
    CC=gcc expect 0 honecc tune --build 'sh -e build.sh first 1.0' --run 'first/app 10000000' --evals 1 --strategy local
    rm -r first
    CC='honecc gcc' HONECC_STRICT=1 expect 0 sh -e build.sh second 1.1
    [[ $(code_of second/libcounter.so.1.1 work) != *'<step>'* ]]
}

# labels: sanitized quick
test_a_miss_is_told_once_shown_by_status_and_an_error_if_strict() {
    tuned_counter
    expect 0 honecc status
    assert_stdout 'No optimised build'
    sed -i 's/count = step(count);/count = i % 3 ? step(count) : count + 1;/' work.c
    expect 0 make -B CC="$WITH"
    assert_one_warning
    assert_stderr 'honecc refresh'
    expect 0 honecc status --json
    assert_json '.missed == 1 and any(.files[]; .file == "work.c" and .state == "missed" and (.cause | test(": work")))'
    HONECC_STRICT=1 expect 2 make -B CC="$WITH"
    assert_stderr 'error: functions in work.c'
    assert_absent work.o
    HONECC_STRICT=1 expect 0 make -B CC="$WITH" CFLAGS='-O0 -g'
    assert_stderr_lacks .
}

test_a_changed_recipe_rebuilds_by_dependency_files_and_else_the_link_warns() {
    tuned_counter
    printf -- '-include *.d\n' >>Makefile
    make -s CC="$WITH" CFLAGS='-O2 -MD'
    touch -d '1 minute ago' ./*.[cho] app honecc-recipe/*
    edit_recipe '.build["align-all-functions"] = "6"'
    expect 0 make CC="$WITH" CFLAGS='-O2 -MD'
    (($(grep -c ' -c ' "$OUT") == 3))
    assert_stderr_lacks .
    rm ./*.d app work.o
    edit_recipe 'del(.build["align-all-functions"])'
    expect 0 make CC="$WITH"
    assert_one_warning
    assert_stderr 'main.c from another recipe'
}

# labels: plain
test_refresh_mends_an_edit_and_carries_the_decisions_to_another_compiler() {
    tuned_counter
    sed -i 's/return count;/return steps < 0 ? step(steps) : count;/' work.c
    local compiler
    for compiler in "$CLANG" gcc; do
        HONECC_STRICT=1 expect 2 make -B CC="honecc $compiler"
        expect 0 honecc refresh --build "make -B CC=$compiler" --run "$RUN"
        assert_stdout 'The recipe is refreshed'
        HONECC_STRICT=1 expect 0 make -B CC="honecc $compiler"
        assert_tuned
    done
}

# labels: plain
test_under_gcc_a_new_function_leaves_the_others_their_profile() {
    copy_counter
    recipe_with_gcc_profile
    sed -i 's/^long work/long odd(long n) { return n \& 1 ? step(n) : 0; }\n\n&/' work.c
    HONECC_STRICT=1 expect 0 make -B CC='honecc gcc'
    assert_tuned
}

# labels: plain
test_cmake_with_only_the_compiler_launcher_is_told() {
    tuned_counter
    printf 'cmake_minimum_required(VERSION 3.21)\nproject(counter C)\nadd_executable(app main.c work.c step.c)\n' >CMakeLists.txt
    CC=$CLANG cmake -B "$TOP/half" -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER_LAUNCHER=honecc >/dev/null
    expect 0 cmake --build "$TOP/half"
    assert_one_warning
    assert_stderr 'honecc --cmake-file'
    cmake -B "$TOP/half" -DCMAKE_PROJECT_INCLUDE="$(honecc --cmake-file)" >/dev/null
    HONECC_STRICT=1 expect 0 cmake --build "$TOP/half" --clean-first
    assert_tuned "$TOP/half/app"
}

# labels: plain
test_clang_19_gets_decisions_below_the_file() {
    [[ -x $BUILD/libexec/honecc/honecc-passes-19 ]] || skip "honecc was built without llvm-19-dev"
    copy_counter
    sed -i 's/count = step(count);/{ volatile long last = count; count = step(last); }/' work.c
    earlier_recipe '{"lto": "whole"}'
    MAKE='make -B CC=clang-19' tune_counter --evals 3
    assert_stderr 'hot functions: '
    assert_json '.verdict == "gain" and .rejected == 0'
    blank_recipe clang-19 -O2 main.c work.c step.c
    edit_recipe '.build.lto = "whole"'
    sed -i 's/^long work/__attribute__((noinline)) &/' work.c
    local copies
    for copies in 1 8; do
        CLANG=clang-19 PASSES=honecc-passes-19 set_function_decisions work.c work "{\"loop.1.unroll\": \"$copies\", \"pass.gvn.1\": \"drop 1\"}"
        HONECC_STRICT=1 expect 0 make -B CC='honecc clang-19'
        assert_output_words 33 ./app 11
        code_of app work | wc -l >"lines-$copies"
    done
    (($(<lines-8) > $(<lines-1) + 8))
}

# labels: sanitized quick
test_explain_demangles_and_names_what_was_measured_together() {
    blank_recipe "$CLANG" -O2 a.cpp
    edit_recipe '.version = 7 | .build = {opt: "3", lto: "whole"}
        | .measured = {gain: 1.2, low: 1.1, high: 1.3, buys: {opt: 1.2}, together: {opt: "lto"}}
        | .functions["a.cpp"]._Z5churni = {apart: true, checksum: "0123456789abcdef", decisions: {align: "32"}}'
    expect 0 honecc explain
    assert_stdout 'churn\(int\)'
    assert_stdout 'together with lto'
}
