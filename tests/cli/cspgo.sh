# shellcheck shell=bash
# The second profile, which is taken after inlining.

# `choose` goes left whenever `first` calls it, and right whenever `second` does. One profile of it
# shows only that it goes left more often.
write_two_contexts() {
    cat >choose.c <<'END'
void left(void), right(void);
extern volatile unsigned total;
void choose(int way) {
    if (way) left(); else right();
    total++;
}
END
    cat >main.c <<'END'
#include <stdio.h>
#include <string.h>
#define APART __attribute__((noinline))
void choose(int way);
volatile unsigned total, yes = 1, no, length = 1237;
char text[2][2000];
APART void left(void) { total += 3; }
APART void right(void) { total ^= 5; }
APART void first(void) { choose(yes); }
APART void second(void) { choose(no); }
int main(void) {
    for (int i = 0; i < 300000; i++) {
        for (int k = 0; k < 9; k++) first();
        second();
        memcpy(text[i & 1], text[~i & 1], length);
    }
    printf("%u\n", total);
}
END
    # shellcheck disable=SC2016 # the script expands it
    printf '$CC -O2 -Werror -c %s\n' main.c choose.c >build.sh
    # shellcheck disable=SC2016
    echo '$CC -O2 main.o choose.o -o app' >>build.sh
}

# first_callee FUNCTION: the one of `left` and `right` whose call comes first in its code.
first_callee() { code_of app "$1" | grep -oE -m1 '<(left|right)' | tr -d '<'; }

test_a_second_profile_lays_out_each_inlined_copy_by_itself() {
    with_compiler clang
    write_two_contexts
    expect 0 honecc tune --build 'sh build.sh' --run ./app --strategy local --evals 5 --json
    [[ $(query_store "SELECT count(*) > 0 FROM trials WHERE point LIKE '%cspgo%' AND binary IS NOT NULL") == 1 ]] ||
        fail "no candidate had the second profile"
    local context name
    context=$(echo .honecc/profiles/*.context)
    "${CLANG/clang/llvm-profdata}" show --all-functions --text "$context" >listing
    grep -q second listing
    ! grep -q 'Value Kinds' listing || fail "the second profile holds values"

    rm -rf honecc-recipe
    recipe_for_build '{lto: "whole"}'
    ./app >expected
    use_profile .honecc/profiles/*.profdata
    build_with_recipe
    [[ $(first_callee first) == left && $(first_callee second) == left ]] || fail "one profile tells the copies apart"

    edit_recipe '.version = 7 | .build.cspgo = "on"'
    expect 2 honecc explain
    assert_stderr 'decides on cspgo, but names no profile'
    name=$(xxhsum -H3 <"$context" | grep -oE '[0-9a-f]{16}')
    edit_recipe ".context_profile = \"$name\""
    expect 2 honecc explain
    assert_stderr "$name.profdata is missing or damaged"
    cp "$context" "honecc-recipe/$name.profdata"
    expect 0 honecc explain
    assert_stdout 'cspgo.*second profile'
    build_with_recipe
    [[ $(first_callee first) == left && $(first_callee second) == right ]] || fail "the copies are laid out alike"
    assert_output_file expected ./app

    # Each function still fits the first profile, but `second` no longer fits the second.
    sed -i 's/void choose(int way) {/__attribute__((noinline)) &/' choose.c
    build_with_recipe
    assert_stderr_lacks 'warning'
    [[ -z $(first_callee second) ]] || fail "choose is still inlined"
    assert_output_file expected ./app
}
