# shellcheck shell=bash
# The launcher and `exec`: a recipe is applied where it fits, and nothing else changes.

WITH="honecc $CLANG"
PIPELINE_EDIT='.build["pass.instcombine.2"] = "repeat 2"'

# assert_same_as_compiler ARGS...: the same streams, status and files as without the launcher, but for the bytes of
# objects and programs, and for the recipe among the dependencies.
assert_same_as_compiler() {
    local side launcher
    for side in plain launched; do
        launcher=()
        [[ $side == plain ]] || launcher=(honecc)
        rm -rf "${TOP:?}/$side"
        cp -R . "$TOP/$side"
        (
            cd "$TOP/$side" || exit
            "${launcher[@]}" "$CLANG" "$@" <main.c >stdout 2>stderr || echo "status $?" >status
            ls >files
            sed -i -z 's| \\\n [^\n]*/recipe.json\n|\n|; s|\n[^\n]*/recipe.json:\n||' ./*.d deps 2>/dev/null || true
        )
    done
    diff -r -x '*.o' -x app -x a.out "$TOP/plain" "$TOP/launched" || fail "not alike: $*"
}

all_forms_are_alike() {
    printf '.globl answer\nanswer: ret\n.section .note.GNU-stack,"",@progbits\n' >answer.s
    printf -- '-O2 "-DUNUSED=a b"\r\n@inner.rsp\r\n' >outer.rsp
    echo '-c work.c -o "the work.o"' >inner.rsp
    assert_same_as_compiler @outer.rsp
    assert_different "$TOP/plain/the work.o" "$TOP/launched/the work.o"
    assert_same_as_compiler -O2 -Werror -Wall -MD -c work.c
    assert_same_as_compiler -O2 -MMD -MP -MF deps -MT target -c work.c -o other.o
    assert_same_as_compiler -O2 -Wp,-MD,deps -c work.c -o other.o
    assert_same_as_compiler -O2 -MD -c work.c step.c answer.s
    assert_different "$TOP/plain/step.o" "$TOP/launched/step.o"
    assert_same_as_compiler -O2 -Werror -MD main.c work.c step.c answer.s -lm -o app
    [[ $("$TOP/launched/app" 5) == 15 ]]
    assert_same_as_compiler -O2 -MD -x c main.c work.c -x none step.c
    assert_same_as_compiler -O2 -x c -c - -o piped.o
    assert_same "$TOP/plain/piped.o" "$TOP/launched/piped.o"
    assert_same_as_compiler -O2 -E work.c
    assert_same_as_compiler -O2 -S work.c
    assert_same_as_compiler -O2 -M work.c
    assert_same_as_compiler -O2 -c answer.s
    assert_same_as_compiler -O2 -c missing.c
    assert_same_as_compiler -O2 -c work.c -o no/such/folder.o
    assert_same_as_compiler -O2 -c work.c step.c -o both.o
    assert_same_as_compiler --version
    assert_same_as_compiler
    echo 'static int unused;' >>work.c
    assert_same_as_compiler -O2 -Wall -c work.c
    assert_same_as_compiler -O2 -Wall -Werror -c work.c step.c
    assert_same_as_compiler -O2 -Wall -Werror main.c work.c step.c
}

# labels: plain sanitized
test_every_form_of_call_behaves_as_without_it() {
    tuned_counter
    all_forms_are_alike
}

test_every_form_of_call_behaves_as_without_it_under_an_edited_pipeline() {
    tuned_counter
    edit_recipe "$PIPELINE_EDIT"
    all_forms_are_alike
}

# labels: plain
test_every_form_of_call_behaves_as_without_it_under_decisions_on_functions() {
    copy_counter
    blank_recipe "$CLANG" -O2 main.c work.c step.c
    set_function_decisions work.c work '{"loop.1.unroll": "2"}'
    set_function_decisions step.c step '{align: "32"}'
    all_forms_are_alike
    edit_recipe '.build.lto = "whole"'
    copy_counter
    all_forms_are_alike
}

# labels: sanitized quick
test_every_form_of_call_to_gcc_behaves_as_without_it() {
    copy_counter
    blank_recipe gcc -O2 main.c work.c step.c
    edit_recipe '.build = {lto: "full", "falign-loops": "32"}'
    CLANG=gcc all_forms_are_alike
}

# labels: sanitized quick
test_a_probe_of_configure_is_untouched() {
    tuned_counter
    cp step.c conftest.c
    assert_same_as_compiler -O2 -c conftest.c
    assert_same "$TOP/plain/conftest.o" "$TOP/launched/conftest.o"
    echo damaged >honecc-recipe/recipe.json
    assert_same_as_compiler -O2 -c conftest.c
}

test_another_compiler_passes_through_with_one_warning() {
    tuned_counter
    make -s CC=gcc
    mv app plain
    expect 0 make -B CC='honecc gcc'
    assert_same app plain
    assert_one_warning
    assert_stderr 'tuned with clang .* this is gcc'
}

# labels: plain sanitized
test_a_recipe_gives_the_same_bytes_twice_and_from_another_path() {
    tuned_counter
    edit_recipe "$PIPELINE_EDIT"
    make -s CC="$CLANG"
    mv app plain
    expect 0 make -B CC="$WITH"
    assert_stderr_lacks .
    assert_different app plain
    cp -R . "$TOP/elsewhere"
    expect 0 make -B -C "$TOP/elsewhere" CC="$WITH"
    assert_same app "$TOP/elsewhere/app"
    expect 0 honecc exec -- make -B -C "$TOP/elsewhere" CC="$CLANG"
    assert_same app "$TOP/elsewhere/app"
    rm -r "$TOP/elsewhere/honecc-recipe"
    expect 0 honecc exec --recipe honecc-recipe -- make -B -C "$TOP/elsewhere" CC="$CLANG"
    assert_same app "$TOP/elsewhere/app"
    HONECC_RECIPE=off expect 0 make -B CC="$WITH"
    assert_same app plain
}

# labels: sanitized quick
test_debug_sanitizer_and_cross_builds_are_byte_for_byte_unchanged() {
    tuned_counter
    local flags
    for flags in '-O0 -g' '-Og' '-O2 -DDEBUG' '-O2 -fsanitize=address'; do
        make -sB CC="$CLANG" CFLAGS="$flags" LDFLAGS="$([[ $flags != *sanitize* ]] || echo -fsanitize=address)"
        cat app ./*.o >plain
        expect 0 make -B CC="$WITH" CFLAGS="$flags" LDFLAGS="$([[ $flags != *sanitize* ]] || echo -fsanitize=address)"
        assert_stderr_lacks .
        assert_same <(cat app ./*.o) plain
    done
    ln -s "$(command -v "$CLANG")" aarch64-linux-gnu-clang
    ./aarch64-linux-gnu-clang -O2 -c step.c -o plain
    expect 0 honecc ./aarch64-linux-gnu-clang -O2 -c step.c
    assert_stderr_lacks .
    assert_same step.o plain
}

edited_sources_build_with_one_warning() {
    sed -i 's/return count + STRIDE;/for (long i = count; i % 7; i--) count += i \& 1; return count;/' step.c
    sed -i 's/count = step(count);/count = i % 3 ? step(count) : count + 1;/' work.c
    make -s CC="$CLANG"
    ./app 20 >plain
    expect 0 make -B CC="$WITH" CFLAGS='-O2 -Wall -Werror'
    assert_one_warning
    assert_stderr 'changed since the tuning'
    assert_stderr_lacks 'mismatch|generated'
    assert_output_file plain ./app 20
}

# labels: sanitized quick
test_werror_still_passes_after_the_source_is_edited() {
    tuned_counter
    edited_sources_build_with_one_warning
}

test_werror_still_passes_after_an_edit_under_an_edited_pipeline() {
    tuned_counter
    edit_recipe "$PIPELINE_EDIT"
    edited_sources_build_with_one_warning
}

test_a_stale_profile_leaves_the_count_of_real_warnings_right() {
    tuned_counter
    sed -i 's/count = step(count);/{ int unused; count = i % 3 ? step(count) : count + 1; }/' work.c
    expect 0 honecc "$CLANG" -O2 -Wall -c work.c
    assert_stderr "unused variable"
    assert_stderr '^1 warning generated'
}

builds_as_usual_with_one_warning() {
    expect 0 make -B CC="$WITH"
    assert_one_warning
    assert_stderr "$1"
    assert_same app plain
}

# labels: sanitized quick
test_a_damaged_recipe_warns_and_builds_as_usual() {
    tuned_counter
    make -s CC="$CLANG"
    mv app plain
    cp -R honecc-recipe sound
    local damage
    for damage in '.build.lto = "-fplugin=x.so"' '.build["load"] = "x.so"' '.profile = "../../x"' \
        '.compiler = "/bin/sh"' '.build["pass.gvn.1"] = "insert internalize"' 'del(.sources)' '.links[0].level = "fast"'; do
        edit_recipe "$damage"
        builds_as_usual_with_one_warning 'is damaged'
        cp sound/* honecc-recipe
    done
    truncate -s 100 honecc-recipe/recipe.json
    builds_as_usual_with_one_warning 'is damaged'
    expect 2 honecc verify --build "$MAKE" --run "$RUN"
    assert_stderr 'is damaged'
    cp sound/* honecc-recipe
    truncate -s -8 honecc-recipe/*.profdata
    builds_as_usual_with_one_warning 'profile .* is missing or damaged'
    expect 2 honecc verify --build "$MAKE" --run "$RUN"
}

test_a_recipe_for_another_version_is_skipped() {
    tuned_counter
    make -s CC="$CLANG"
    mv app plain
    edit_recipe '.compiler = "clang 9.0.1"'
    builds_as_usual_with_one_warning 'tuned with clang 9.0.1'
    edit_recipe '.version = 99'
    builds_as_usual_with_one_warning 'newer honecc'
    cp -R honecc-recipe before
    expect 2 honecc tune --build "$MAKE" --run "$RUN"
    assert_stderr 'newer honecc'
    diff -r before honecc-recipe
}

test_a_recipe_saved_on_windows_works() {
    tuned_counter
    make -s CC="$WITH"
    mv app tuned
    sed -i '1s/^/\xEF\xBB\xBF/; s/$/\r/' honecc-recipe/recipe.json
    expect 0 make -B CC="$WITH"
    assert_stderr_lacks .
    assert_same app tuned
}

# labels: sanitized quick
test_a_step_that_fails_under_the_recipe_runs_again_without_it() {
    tuned_counter
    edit_recipe '.build = {opt: "s"}'
    printf '#ifdef __OPTIMIZE_SIZE__\n#pragma clang __debug crash\n#endif\n' >>step.c
    expect 0 make CC="$WITH"
    assert_one_warning
    assert_stderr 'step.c did not build under the recipe'
    assert_stderr 'The cause: .*frontend command failed'
    assert_stderr_lacks PLEASE
    [[ $(./app 5) == 15 ]]
    [[ -z $(find "$TMPDIR" -name 'step*' -o -type d -name 'honecc-*') ]]
}

# labels: sanitized quick
test_its_objects_link_anywhere() {
    tuned_counter
    edit_recipe '.files["work.c"]["pass.instcombine.2"] = "repeat 2"'
    make -s CC="$WITH"
    ar rcs libcounter.a work.o step.o
    ld -r work.o step.o -o joined.o
    objcopy --strip-debug joined.o
    gcc main.o libcounter.a -o by-gcc
    "$CLANG" main.o joined.o -o by-clang
    [[ $(./by-gcc 5) == 15 && $(./by-clang 5) == 15 ]]
}

test_a_command_too_long_for_one_argument_list_is_launched() {
    tuned_counter
    seq -f '-DPADDING_%g=1' 20000 >long.rsp
    honecc "$CLANG" -O2 -c work.c -o short.o
    expect 0 honecc "$CLANG" -O2 @long.rsp -c work.c
    assert_same work.o short.o
}

# labels: plain sanitized quick
test_it_passes_on_the_status_of_its_child() {
    expect 7 honecc exec -- sh -c 'exit 7'
    expect 2 honecc exec -- no-such-build
}

# install_mocks NAME...: programs on the PATH that note their call, and end with 7.
install_mocks() {
    local name
    mkdir -p "$TOP/mocks"
    for name; do
        printf '#!/bin/sh\ntouch "%s"\nexit 7\n' "$TOP/ran" >"$TOP/mocks/$name"
        chmod +x "$TOP/mocks/$name"
    done
    PATH=$TOP/mocks:$PATH
}

test_a_guessed_subcommand_is_never_run() {
    local words
    install_mocks frobnicate tuen ccache mock-strip
    cp "$TOP/mocks/frobnicate" app
    while read -ra words; do
        expect 2 honecc "${words[@]}"
        assert_stderr "unknown subcommand '${words[0]}'"
        assert_absent "$TOP/ran"
    done <<'END'
frobnicate
frobnicate --help
frobnicate --version
frobnicate now -c
frobnicate main.c
frobnicate main.cc
frobnicate gcc
frobnicate main.c -o app -- input
frobnicate --build make --run ./app
frobnicate gcc --budget 1m
frobnicate CC=gcc -j4
frobnicate @home
frobnicate --only libx.so -old
frobnicate main.c -o app --jobs 2
ccache frobnicate gcc
ccache -C
mock-strip -o app main.o
./app input
tuen
END
    assert_stderr 'Did you mean .honecc tune'
}

test_unusual_compilers_and_wrappers_pass_through() {
    local words
    install_mocks frobnicate mockcc riscv-none-mockc++-9.1 sccache
    touch arguments
    while read -ra words; do
        expect 7 honecc "${words[@]}"
        rm "$TOP/ran"
    done <<END
mockcc --version
riscv-none-mockc++-9.1 -v
frobnicate -c a.c
frobnicate a.o b.o -o app
frobnicate conftest.c
frobnicate -E -
frobnicate @arguments
frobnicate cc --version
sccache mockcc
$TOP/mocks/frobnicate --version
END
}

test_a_hard_link_or_a_copy_of_gcc_is_gcc() {
    mkdir bin
    cp "$(realpath "$(command -v g++)")" bin/g++
    cp "$(realpath "$(command -v gcc)")" bin/gcc
    ln bin/g++ bin/c++
    cp bin/gcc bin/cc
    ln -s /usr/lib lib
    echo 'int f(int x) { return x + 1; }' >a.c
    blank_recipe gcc -O2 a.c
    edit_recipe '.build.sections = "on"'
    local call
    for call in bin/c++ bin/cc 'exec -- bin/c++'; do
        # shellcheck disable=SC2086 # several words
        expect 0 honecc $call -O2 -c a.c
        expect 0 readelf -SW a.o
        assert_stdout '\.text\.(f|_Z1fi) '
    done
}

# labels: plain sanitized quick
test_it_loads_no_heavy_library() {
    expect 0 ldd "$BUILD/bin/honecc"
    assert_stdout 'libc\.so|statically linked'
    ! grep -E 'LLVM|sqlite|blas' "$OUT" || fail "the launcher loads too much"
}

test_a_wrapper_under_the_name_of_clang_does_not_hide_it() {
    tuned_counter
    make -s CC="$WITH"
    mv app tuned
    mkdir wrappers
    printf '#!/bin/sh\nexec %s "$@"\n' "$(command -v "$CLANG")" >"wrappers/$CLANG"
    chmod +x "wrappers/$CLANG"
    expect 0 make -B CC="honecc wrappers/$CLANG"
    assert_same app tuned
}

test_long_options_mean_what_the_short_ones_do() {
    local compiler long=(--std c11 --define-macro STRIDE=5 --include-directory . --include counter.h --write-dependencies)
    copy_counter
    for compiler in gcc "$CLANG"; do
        blank_recipe "$compiler" -O2 main.c step.c work.c
        edit_recipe '.build.lto = "full"'
        expect 0 honecc "$compiler" -O2 "${long[@]}" main.c step.c work.c --output app
        assert_stderr_lacks .
        [[ $(./app 3) == 15 && $(code_of app main) != *'<work>'* ]]
        expect 0 honecc "$compiler" -O2 "${long[@]}" --compile step.c
        grep -q '^step.o: step.c' step.d
        rm ./*.d
    done
    # An abbreviation that only GCC knows.
    blank_recipe gcc -O2 main.c step.c work.c
    edit_recipe '.build.lto = "full"'
    expect 0 honecc gcc -O2 --define STRIDE=4 main.c step.c work.c -o app
    assert_output_words 12 ./app 3
}

test_an_object_of_more_than_65280_sections_is_read_whole() {
    seq -f 'int v%g = 1;' 66000 >many.c
    blank_recipe gcc '-O2 -fdata-sections' many.c
    edit_recipe '.build.sections = "on"'
    expect 0 honecc gcc -O2 -fdata-sections -c many.c
    assert_stderr_lacks .
    (($(readelf -h many.o | sed -n 's/.*Number of section headers: *0 (\(.*\))/\1/p') > 66000))
    expect 0 "$BUILD/tests/show-object" many.o
    assert_stdout '^264000 bytes, 66000 symbols in sections$'
}
