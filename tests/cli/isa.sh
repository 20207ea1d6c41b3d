# shellcheck shell=bash
# Functions with a second version for AVX2, on this processor and on those that qemu emulates.
# default labels: plain

need_avx2() {
    grep -qw avx2 /proc/cpuinfo || skip "this processor has no AVX2"
}

# decide_avx2 SOURCE PATTERN [DECISIONS]: for each function whose symbol matches.
decide_avx2() {
    "$CLANG" -O3 -Xclang -disable-llvm-passes -emit-llvm -c "$1" -o "$TOP/raw.bc"
    "$BUILD/libexec/honecc/honecc-passes" "$TOP/raw.bc" /dev/null "--tag=$1" --list |
        jq -Rn --arg pattern "^($2)\$" '[inputs | split("\t") | select(.[3] == "function" and (.[2] | test($pattern)))
            | {(.[2]): {apart: true, checksum: .[0], decisions: {isa: "avx2"}}}] | add' >"$TOP/functions"
    edit_recipe ".version = 7 | .functions[\"$1\"] = ($(<"$TOP/functions") | .[].decisions += ${3:-{\}})"
}

# set_up_versions FLAGS PATTERN
set_up_versions() {
    need_avx2
    read -ra flags <<<"$1"
    cp "$TESTS/fixtures/versions.c" .
    "$CLANG" "${flags[@]}" versions.c -lm -o plain
    ./plain >expected
    blank_recipe "$CLANG" "$1" versions.c
    decide_avx2 versions.c "$2"
}

# The names of the functions that have an AVX2 version, or whose AVX2 version ran in the last emulation.
versions_in() { nm "$1" | sed -nE 's/.* ([^.]*).*\.with_avx2$/\1/p' | sort -u | xargs; }
versions_run() { sed -nE 's/^IN: ([^.]*).*\.with_avx2$/\1/p' "$TOP/trace" | sort -u | xargs; }

emulate() { qemu-x86_64 -cpu "$1" -d in_asm -D "$TOP/trace" "${@:2}"; }

test_the_avx2_version_runs_only_where_all_its_instructions_exist() {
    set_up_versions -O3 'kept_.*'
    edit_recipe '.build.lto = "whole"'
    expect 0 honecc "$CLANG" -O3 versions.c -lm -o app
    assert_stderr_lacks .
    local all='kept_address kept_arguments kept_bits kept_caller kept_labels kept_recursion kept_rounding' cpu
    [[ $(versions_in app) == "$all" ]]
    grep -q 'vmulpd.*ymm' <(code_of app 'kept_rounding.*with_avx2')
    assert_output_file expected ./app
    assert_output_file expected emulate max ./app
    [[ $(versions_run) == "$all" ]]
    # Without XSAVE, the operating system does not save the YMM registers.
    for cpu in qemu64 max,-{avx2,avx,xsave,bmi2,abm,movbe,popcnt} max,-bmi1,-bmi2 max,level=6; do
        assert_output_file expected emulate "$cpu" ./app
        [[ -z $(versions_run) ]] || fail "the AVX2 version ran on $cpu"
    done
    # The emulator does refuse such instructions.
    "$CLANG" -O3 -mavx2 versions.c -lm -o only-avx2
    (ulimit -c 0 && expect 132 emulate qemu64 ./only-avx2)
}

# labels: sanitized
test_symbols_and_hardening_stay_as_they_are_also_in_a_static_link() {
    set_up_versions '-O3 -fcf-protection -fstack-protector-strong -mretpoline' 'kept_(bits|address|arguments)'
    expect 0 honecc "$CLANG" "${flags[@]}" -c versions.c
    assert_stderr_lacks .
    [[ $(code_of versions.o kept_address | head -n 1) == *endbr64 ]]
    "$CLANG" -static versions.o -lm -o static
    assert_output_file expected ./static
    "$CLANG" -rdynamic versions.o -lm -o app
    "$CLANG" -rdynamic "${flags[@]}" versions.c -lm -o plain
    [[ $(versions_in app) == 'kept_address kept_arguments kept_bits' ]]
    assert_same <(nm -D app | cut -c 18-) <(nm -D plain | cut -c 18-)
}

test_a_function_whose_versions_could_differ_gets_only_one() {
    set_up_versions -O3 'refused_.*'
    expect 0 honecc "$CLANG" -O3 versions.c -lm -o app
    assert_one_warning
    assert_stderr 'versions.c goes without isa.*: refused_'
    [[ -z $(versions_in app) ]]
    assert_output_file expected ./app

    echo 'float sum(const float *a, int n) { float s = 0; while (n--) s += *a++; return s; }' >sum.c
    local flag reason
    while read -r flag reason; do
        blank_recipe "$CLANG" "-O3 $flag" sum.c
        decide_avx2 sum.c sum
        edit_recipe '.build.rounding = "on"'
        expect 0 honecc "$CLANG" -O3 "$flag" -c sum.c
        assert_stderr "goes without isa.*$reason"
        [[ -z $(versions_in sum.o) ]]
    done <<'END'
-ffast-math may regroup
-march=haswell already
-m32 not compiled for x86-64
-fveclib=libmvec vector library
END
}

test_loop_decisions_go_to_the_avx2_version_alone() {
    set_up_versions -O3 kept_rounding
    expect 0 honecc "$CLANG" -O3 versions.c -lm -o undecided
    decide_avx2 versions.c kept_rounding '{"loop.1.width": "2", "loop.2.width": "8"}'
    expect 0 honecc "$CLANG" -O3 versions.c -lm -o app
    assert_output_file expected ./app
    [[ $(code_of app kept_rounding.portable) ]]
    assert_same <(code_of app kept_rounding.portable) <(code_of undecided kept_rounding.portable)
    assert_different <(code_of app kept_rounding.with_avx2) <(code_of undecided kept_rounding.with_avx2)
    expect 0 honecc explain
    assert_stdout 'isa = avx2 +a second version for CPUs with AVX2'
}

test_an_exception_and_a_debugger_pass_through_the_avx2_version_of_a_template() {
    need_avx2
    cp "$TESTS/fixtures/shapes.cpp" .
    "$CLANGXX" shapes.cpp -o plain
    ./plain >expected
    blank_recipe "$CLANGXX" '-O3 -g' shapes.cpp
    decide_avx2 shapes.cpp '_Z5churn.*'
    expect 0 honecc "$CLANGXX" -O3 -g shapes.cpp -o app
    assert_stderr_lacks .
    [[ $(versions_in app) == _Z5churn* ]]
    assert_output_file expected ./app
    expect 0 gdb -q -batch -nx -iex 'set debuginfod enabled off' -ex 'break churn<unsigned int>' -ex run \
        -ex continue -ex continue -ex backtrace -ex "info symbol \$pc" ./app
    assert_stdout '^#1 .* main .*shapes.cpp'
    assert_stdout 'with_avx2'
}

test_a_tuning_tries_the_avx2_version_among_its_first_candidates() {
    need_avx2
    cat >main.c <<'END'
#include <stdio.h>
int main(int argc, char **argv) {
    unsigned long total = 0;
    for (unsigned long i = argc; i < 8000000; i++)
        total = total * 3 + __builtin_popcountl(total ^ i);
    printf("%lu\n", total);
}
END
    expect 0 honecc tune --build "$CLANG -O3 main.c -o app" --run ./app --strategy local --evals 3 --json
    [[ $(query_store "SELECT state FROM trials WHERE point LIKE '%isa_avx2_main.c:main%'") == measured ]]
}
