# shellcheck shell=bash
# GCC as a back end, and each compiler in place of the other.

# The counter, tuned for GCC with PGO and LTO. The earlier recipe's profile is the tuning's own.
tuned_for_gcc() {
    copy_counter
    expect 0 honecc tune --build 'make -B CC=gcc' --run "$RUN" --evals 1 --json
    assert_json '.verdict == "gain"'
    assert_shipped_was_measured
    cp .honecc/profiles/*.gcdas "$TOP/profile"
    use_profile "$TOP/profile" gcdas
}

test_a_gcc_build_is_tuned_and_its_profile_works_from_another_path() {
    tuned_for_gcc
    expect 0 make -B CC='honecc gcc'
    assert_stderr_lacks .
    mkdir "$TOP/elsewhere" && cp -R ./*.[ch] Makefile honecc-recipe "$TOP/elsewhere"
    expect 0 honecc exec -- make -C "$TOP/elsewhere" CC=gcc
    assert_stderr_lacks .
    assert_same app "$TOP/elsewhere/app"
    # Clang's linker knows nothing of GCC's LTO.
    "$CLANG" -fuse-ld=lld main.o work.o step.o -o by-clang
    [[ $(./by-clang 5) == 15 ]]
    # A changed function is found out only if the profile is really read.
    sed -i 's/return/if (count == -77) return 1;\n    return/' "$TOP/elsewhere/step.c"
    expect 0 make -B -C "$TOP/elsewhere" CC='honecc gcc -Werror'
    assert_one_warning
    assert_stderr 'compiled without their profile'
    assert_stderr_lacks coverage
}

# labels: plain
test_every_knob_of_gcc_is_accepted_and_keeps_the_profile_and_the_sums() {
    cp "$TESTS/fixtures/many-passes.c" .
    expect 0 env HONECC_SAMPLING=off honecc tune --build 'gcc -O3 many-passes.c -o app' --run ./app --evals 1
    assert_stderr 'hot files: many-passes.c 100% \(counted\)'
    gcc -O3 many-passes.c -o plain
    blank_recipe gcc -O3 many-passes.c
    use_profile .honecc/profiles/*.gcdas gcdas
    # Only a recipe for size gives every knob to code that never ran.
    edit_recipe '.version = 4 | .goal = "size"'
    local bundle changed=0
    expect 0 honecc gcc -O3 many-passes.c -o profiled
    while read -r bundle; do
        echo "$bundle"
        edit_recipe ".build = $bundle + {pgo: \"on\"}"
        expect 0 honecc gcc -O3 -Wall -Werror many-passes.c -o app
        assert_stderr_lacks .
        ./plain >"$TOP/expected"
        assert_output_file "$TOP/expected" ./app
        cmp -s app profiled || changed=$((changed + 1))
    done < <(knob_bundles gcc 3)
    ((changed > 20))
}

# labels: sanitized quick
test_a_files_flags_hold_under_gccs_lto() {
    cp "$TESTS/fixtures/many-passes.c" .
    blank_recipe gcc -O3 many-passes.c
    edit_recipe '.build.lto = "full"'
    expect 0 honecc gcc -O3 many-passes.c -o app
    grep -q xmm <(code_of app 'squares.*')
    edit_recipe '.files["many-passes.c"]["ftree-loop-vectorize"] = "off"'
    expect 0 honecc gcc -O3 many-passes.c -o app
    [[ $(code_of app 'squares.*') && $(code_of app 'squares.*') != *xmm* ]]
}

# A program that only the compiler whose macro is named runs fast.
write_program_favouring() {
    printf '%s\n' '#include <cstdio>' 'int main() {' \
        '#ifdef __clang__' 'const char *volatile mark = "compiled by clang"; (void)mark;' '#endif' "#if !($1)" \
        'for (volatile int i = 0; i < 40000000; i = i + 1);' '#endif' \
        'try { throw 42; } catch (int n) { std::printf("%d\n", n); } }' >main.cpp
}

# labels: plain
test_the_other_compiler_runs_only_if_it_is_allowed() {
    write_program_favouring '!defined __clang__'
    local command="$CLANGXX -O3 -Werror -Wno-c99-designator main.cpp -o app"
    expect 0 honecc tune --build "$command" --run ./app --strategy local --evals 3 --allow Other-Compiler --json
    assert_json '.verdict == "gain" and .gain > 3'
    assert_shipped_was_measured
    expect 0 honecc explain
    assert_stdout 'compiler = gcc'
    expect 0 honecc exec -- sh -c "$command"
    assert_stderr_lacks .
    [[ $(strings app) != *'compiled by clang'* ]]

    edit_recipe '.other = "gcc 1.2.3"'
    expect 0 honecc exec -- sh -c "$command"
    assert_stderr 'tuned with gcc 1.2.3'
    [[ $(strings app) == *'compiled by clang'* ]]

    expect 0 honecc tune --build "$command" --run ./app --strategy local --evals 1
    assert_stderr 'without the earlier recipe: it needs another compiler'
    assert_stderr_lacks 'with gcc'
}

# labels: plain
test_clang_can_take_the_place_of_gcc() {
    write_program_favouring 'defined __clang__'
    expect 0 honecc tune --build 'g++ -O2 -Wlogical-op -Werror main.cpp -o app' --run ./app --evals 1 --allow other-compiler --json
    assert_json '.verdict == "gain" and .gain > 3'
    assert_shipped_was_measured
    [[ $(strings app) == *'clang version'* ]]
}

test_rounding_changes_only_if_it_is_allowed() {
    grep -qw fma /proc/cpuinfo || skip "this processor has no fused multiply-add"
    cp "$TESTS/fixtures/many-passes.c" .
    printf '#include <stdio.h>\nint main(int n, char **v) { double a = n / 3.0; printf("%%a", a * a - n / 9.0); }\n' >fused.c
    local compiler
    for compiler in gcc "$CLANG"; do
        blank_recipe "$compiler" -O3 fused.c many-passes.c
        "$compiler" -O3 fused.c -o plain
        "$compiler" -O3 -march=native fused.c -o fused
        ./plain >by-plain
        ./fused >by-fused
        assert_different by-plain by-fused
        edit_recipe '.build.native = "on"'
        expect 0 honecc "$compiler" -O3 fused.c -o app
        ./plain >"$TOP/expected"
        assert_output_file "$TOP/expected" ./app
        assert_different app plain
        edit_recipe '.build = {"fast-math": "on"}'
        "$compiler" -O3 many-passes.c -o plain
        expect 0 honecc "$compiler" -O3 many-passes.c -o app
        ./app >by-app
        ./plain >by-plain
        assert_different by-app by-plain
    done
}

test_gcc_warns_and_fails_just_as_without_the_recipe() {
    echo 'int sprintf(char *, const char *, ...); int main(int c) { char b[4]; return sprintf(b, "hello %d", c); }' >bad.c
    # Only the optimiser that the recipe adds can see this one.
    echo 'int a[4]; int get(int i) { return i > 9 ? a[i] : 0; }' >late.c
    blank_recipe gcc -O1 bad.c late.c
    edit_recipe '.build.opt = "3"'
    expect 1 gcc -O1 -Wall -Werror -c bad.c
    mv "$ERR" plain
    expect 1 honecc gcc -O1 -Wall -Werror -c bad.c
    assert_same "$ERR" plain
    assert_absent bad.o
    expect 1 gcc -O3 -Wall -Werror -c late.c
    expect 0 honecc gcc -O1 -Wall -Werror -c late.c
    assert_stderr_lacks .
    gcc -O3 -c late.c -o high.o
    assert_same <(unstamped late.o) high.o
}

# labels: plain
test_a_source_with_a_thunk_costs_the_others_no_profile() {
    copy_counter
    cat >both.cpp <<'END'
struct A { virtual int a() = 0; };
struct B { virtual int b() = 0; };
struct Both : A, B { int a() override; int b() override; };
int Both::a() { return 1; }
int Both::b() { return 2; }
END
    echo 'gcc -O2 -c ./*.c && g++ -O2 -c both.cpp && g++ -O2 ./*.o -o app' >build.sh
    MAKE='sh build.sh' tune_counter --evals 1
    assert_json '.verdict == "gain" and .rejected == 0'
    [[ $(query_store "SELECT count(*) FROM trials WHERE point LIKE '%pgo%' AND state = 'measured'") == 1 ]]
    use_profile .honecc/profiles/*.gcdas gcdas
    expect 0 honecc exec -- sh build.sh
    assert_stderr_lacks .
}

# labels: plain
test_a_profile_taken_is_not_dropped_silently_when_the_compiler_is_killed() {
    copy_counter
    echo 'gcc -O2 -c ./*.c && gcc -O2 ./*.o -o app' >build.sh
    MAKE='sh build.sh' tune_counter --evals 1
    use_profile .honecc/profiles/*.gcdas gcdas
    mkdir starved
    # shellcheck disable=SC2016 # the script expands them
    printf '#!/bin/sh\ncase "$*" in *-fprofile-use*) kill -KILL $$ ;; esac\nexec %s "$@"\n' \
        "$(gcc -print-prog-name=cc1)" >starved/cc1
    chmod +x starved/cc1
    COMPILER_PATH=$PWD/starved expect 0 honecc exec -- sh build.sh
    assert_stderr 'without'
}

# labels: plain
test_a_profile_taken_with_absolute_paths_works_in_another_clone() {
    copy_counter
    # shellcheck disable=SC2016 # as CMake spells its sources
    echo 'gcc -O2 -Werror -c "$PWD"/*.c && gcc -O2 ./*.o -o app' >build.sh
    MAKE='sh build.sh' tune_counter --evals 1
    use_profile .honecc/profiles/*.gcdas gcdas
    expect 0 honecc exec -- sh build.sh
    mkdir "$TOP/elsewhere" && cp -R ./*.[ch] build.sh honecc-recipe "$TOP/elsewhere"
    (cd "$TOP/elsewhere" && expect 0 honecc exec -- sh build.sh)
    assert_stderr_lacks .
    assert_same <(code_of app main) <(code_of "$TOP/elsewhere/app" main)
}

test_the_user_hears_why_a_candidate_did_not_build() {
    printf '%s\n' '#ifdef __OPTIMIZE_SIZE__' '#error "not for size"' '#endif' 'int main(void) { return 0; }' >main.c
    expect 0 honecc tune --build 'gcc -O2 main.c -o app' --goal size --evals 1 --json
    assert_json '.rejected_by.build == 1'
    assert_stderr "the cause is honecc's way of compiling"
    assert_stderr 'did not build failed at .*: main.c:2:2: error: #error "not for size"'
}

has_bytes() { grep -qa "$1" "${@:2}"; }

test_a_profile_holds_a_small_divisor_and_no_key() {
    cat >main.c <<'END'
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    unsigned long key = strtoul(getenv("KEY"), 0, 16), small = strtoul("7", 0, 10), x = 1;
    for (long i = 0; i < 1000; i++) x = (x * 6364136223846793005 + i) % key;
    for (long i = 0; i < 3000000; i++) x = x / small + x * 40503 + 1;
    printf("%d\n", (int)(x & 1));
}
END
    KEY=$(printf s3cr3tKY | od -An -tx8 | tr -d ' ')
    export KEY
    gcc -O2 -fprofile-generate main.c -o counting
    ./counting
    has_bytes s3cr3tKY ./*.gcda
    MAKE='gcc -O2 main.c -o app' RUN=./app tune_counter --evals 1
    blank_recipe gcc -O2 main.c
    use_profile .honecc/profiles/*.gcdas gcdas
    expect 0 honecc gcc -O2 main.c -o app
    assert_stderr_lacks .
    ! has_bytes s3cr3tKY honecc-recipe/* app || fail "the key is given away"
    [[ $(code_of app main) == *0x2492492492492493* ]] || fail "it does not divide by 7 through a product"
}

# labels: plain
test_a_source_that_is_compiled_twice_has_a_profile_for_each_time() {
    cat >kind.c <<'END'
volatile unsigned long NAME(divisor) = DIVISOR;
unsigned long NAME(run)(unsigned long x) {
    for (int i = 0; i < 1000000; i++) {
        if (DIVISOR == 7 && x % 64 == 1) __asm__ volatile("nop");
        x = x / NAME(divisor) + x * 40503 + 1;
    }
    return x;
}
END
    echo 'long a_run(long), b_run(long); int main(void) { return a_run(5) == b_run(5); }' >main.c
    # shellcheck disable=SC2016 # the script expands it
    printf '%s\n' 'gcc -O2 -I"$PWD" "-DNAME(x)=a_##x" -DDIVISOR=7 -c kind.c -o a.o' \
        'gcc -O2 -I"$PWD" "-DNAME(x)=b_##x" -DDIVISOR=5 -c kind.c -o b.o' 'gcc -O2 main.c a.o b.o -o app' >build.sh
    MAKE='sh -e build.sh' RUN=./app tune_counter --evals 1
    assert_json '.rejected == 0'
    blank_recipe gcc -O2 kind.c main.c
    use_profile .honecc/profiles/*.gcdas gcdas
    mkdir "$TOP/clone"
    cp -R ./*.c build.sh honecc-recipe "$TOP/clone"
    local folder
    for folder in . "$TOP/clone"; do
        cd "$folder" || exit
        expect 0 honecc exec -- sh -e build.sh
        assert_stderr_lacks .
        [[ $(code_of a.o a_run) == *0x2492492492492493* && $(code_of b.o b_run) == *0xcccccccccccccccd* ]]
    done
}

# set_gcc_decisions SOURCE SYMBOL DECISIONS: replaces the decisions of a function of a source that is
# compiled with $FLAGS.
set_gcc_decisions() {
    local checksum
    gcc "${FLAGS[@]}" -c "$1" -o "$TOP/own.o"
    checksum=$("$BUILD/tests/function-checksum" "$TOP/own.o" "$2")
    edit_recipe ".version = 7 | .functions[\"$1\"][\"$2\"] = {apart: true, checksum: \"$checksum\", decisions: $3}"
}

# Two loops that GCC vectorises, in statics that LTO clones and renames, with enough other code between
# them for several partitions.
write_two_loops() {
    local i
    {
        echo 'int table[4096];'
        echo '__attribute__((noinline)) static int first(int n, int k) { int s = 0; for (int i = 0; i < n; i++) s += table[i] ^ k; return s; }'
        echo 'volatile int sink;'
        echo '#define TEN(x) x x x x x x x x x x'
        for i in 1 2 3 4 5 6; do
            echo "__attribute__((noinline)) void filler$i(int n) { TEN(TEN(sink = sink * n + $i; sink ^= n;)) sink = first(n, 3); }"
        done
        echo '__attribute__((noinline)) static int second(int n) { int s = 0; for (int i = 0; i < n; i++) s += table[i] + i; return s; }'
        echo 'int printf(const char *, ...);'
        echo 'int main(int n, char **v) { filler1(n); filler2(n); filler3(n); filler4(n); filler5(n); filler6(n); table[n] = n;'
        echo '    printf("%d %d", first(n * 999, 3), second(n * 999)); }'
    } >main.c
}

# labels: sanitized quick
test_a_decision_of_gcc_changes_one_function_and_lapses_when_that_is_edited() {
    local FLAGS=(-O3 -g)
    write_two_loops
    blank_recipe gcc "${FLAGS[*]}" main.c
    edit_recipe '.build = {lto: "full", split: "on"}'
    expect 0 honecc gcc "${FLAGS[@]}" main.c -o app
    cp app undecided
    # On one core the partitions are compiled in turn, and from the last.
    expect 0 taskset -c "$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)" \
        honecc gcc "${FLAGS[@]}" main.c -o app
    assert_same app undecided
    [[ $(nm app) == *first.constprop* && $(code_of app 'first.*') == *xmm* ]]
    set_gcc_decisions main.c first '{"tree-vect": "off"}'
    expect 0 honecc gcc "${FLAGS[@]}" main.c -o app
    assert_stderr_lacks .
    [[ $(code_of app 'first.*') != *xmm* && $(code_of app 'second.*') == "$(code_of undecided 'second.*')" ]]
    [[ $(./app) == '2996 498502' ]]
    expect 0 gdb -batch -ex 'info line second' app
    assert_stdout 'Line 11 of ".*main.c"'

    sed -i '1s/^/int unrelated(int n) { return n + 1; }\n/' main.c
    expect 0 honecc gcc "${FLAGS[@]}" main.c -o app
    assert_stderr_lacks .
    [[ $(code_of app 'first.*') != *xmm* ]]

    sed -i 's/table\[i\] ^ k/(table[i] ^ k) * table[i]/' main.c
    expect 0 honecc gcc "${FLAGS[@]}" -Werror main.c -o app
    assert_one_warning
    assert_stderr 'compiled without their decisions'
    [[ $(code_of app 'first.*') == *xmm* ]]
}

# labels: plain
test_every_pass_that_gcc_can_switch_keeps_the_sums() {
    local FLAGS=(-O3) bundle changed=0
    cp "$TESTS/fixtures/many-passes.c" .
    gcc -O3 many-passes.c -o plain
    ./plain >"$TOP/expected"
    blank_recipe gcc -O3 many-passes.c
    edit_recipe '.build = {lto: "full", split: "on"}'
    expect 0 honecc gcc -O3 many-passes.c -o app
    cp app undecided
    while read -r bundle; do
        echo "$bundle"
        set_gcc_decisions many-passes.c main "$bundle"
        set_gcc_decisions many-passes.c squares "$bundle"
        expect 0 honecc gcc -O3 many-passes.c -o app
        assert_stderr_lacks .
        assert_output_file "$TOP/expected" ./app
        cmp -s app undecided || changed=$((changed + 1))
    done < <(knob_bundles gcc-pass 7)
    ((changed >= 3))
}

# labels: plain
test_a_tuning_ships_gccs_decision_on_a_function_and_verify_says_when_it_is_stale() {
    # GCC turns the first loop into a call of memset, and this memset is slow.
    cat >main.c <<'END'
#include <stdio.h>
char bytes[64];
__attribute__((noinline)) int hot(int count) {
    for (int i = 0; i < count; i++)
        bytes[i] = 7;
    for (volatile int i = 0; i < 8000000; i = i + 1);
    return bytes[0];
}
int main(int argc, char **argv) { printf("%d\n", hot(argc)); }
END
    cat >slow.c <<'END'
void *memset(void *to, int byte, unsigned long count) {
    for (volatile int i = 0; i < 50000000; i = i + 1);
    while (count--)
        ((volatile char *)to)[count] = byte;
    return to;
}
END
    local FLAGS=(-O3 -g) options=(--build 'gcc -O3 -g main.c slow.c -o app' --run ./app --json)
    blank_recipe gcc "${FLAGS[*]}" main.c slow.c
    edit_recipe '.build = {lto: "full"}'
    set_gcc_decisions main.c hot '{"tree-ldist": "off"}'
    expect 0 honecc tune "${options[@]}" --strategy local --evals 1
    grep -q 'counted' "$ERR" || assert_stderr 'hot functions: .*hot '
    assert_json '.verdict == "gain" and .gain > 2'
    assert_shipped_was_measured
    expect 0 honecc explain
    assert_stdout 'tree-ldist = off'
    sed -i 's/return bytes/return fflush(stdout) + bytes/' main.c
    honecc verify "${options[@]}" --budget 3s >"$OUT" 2>"$ERR" || (($? == 1))
    assert_json '.lapsed == ["main.c:hot:tree-ldist"]'
}
