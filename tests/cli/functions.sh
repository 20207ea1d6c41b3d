# shellcheck shell=bash
# Decisions on functions, loops and calls, against the real clang, lld and gdb.

# set_up_program COMPILER FLAGS SOURCE: `expected` is what it prints as the compiler alone builds it.
set_up_program() {
    compiler=$1 source=$3
    read -ra flags <<<"$2"
    [[ -f $source ]] || cp "$TESTS/fixtures/$source" .
    "$compiler" "${flags[@]}" "$source" -o plain
    ./plain >expected
    blank_recipe "$@"
}

builds_as_expected() {
    expect 0 honecc "$compiler" "${flags[@]}" -Werror -c "$source" -o app.o
    assert_stderr_lacks .
    expect 0 honecc "$compiler" "${flags[@]}" app.o -o app
    assert_stderr_lacks .
    assert_output_file expected ./app
}

# assert_changes_only SYMBOL DECISIONS: the decisions change that function's code, and no other's.
assert_changes_only() {
    set_function_decisions many-passes.c "$1" "$2"
    builds_as_expected
    assert_different <(code_of app "$1") <(code_of undecided "$1")
    assert_same <(code_of app "${3:-sum}") <(code_of undecided "${3:-sum}")
    set_function_decisions many-passes.c "$1" '{}'
}

each_kind_takes_effect() {
    set_function_decisions many-passes.c squares '{}'
    set_function_decisions many-passes.c sum '{}'
    set_function_decisions many-passes.c main '{}'
    builds_as_expected
    [[ $(code_of app sum) ]]
    mv app undecided
    local decisions
    for decisions in '"size": "on"' '"vectorize-loops": "false"' '"pass.loop-vectorize.1": "drop 1"' \
        '"disable-lsr": "true", "loop.1.width": "1"' '"loop.1.width": "16"' '"loop.1.interleave": "8"'; do
        assert_changes_only squares "{$decisions}"
    done
    assert_changes_only sum '{"loop.1.unroll": "2"}' squares
    assert_changes_only main '{"call.1.inline": "off"}'
    assert_changes_only sum '{"loop.1.prefetch": "256"}' squares
    grep -q 'prefetcht0 *0x100' <(code_of app sum)
    set_function_decisions many-passes.c sum '{align: "64"}'
    set_function_decisions many-passes.c squares '{align: "64", heat: "hot"}'
    builds_as_expected
    [[ $(nm app | grep -cE '[048c]0 t (sum|squares)') == 2 ]]
}

# labels: plain
test_each_kind_of_decision_changes_its_own_function_alone() {
    set_up_program "$CLANG" -O3 many-passes.c
    each_kind_takes_effect
}

# labels: plain
test_decisions_hold_under_lto_and_the_objects_still_link_anywhere() {
    set_up_program "$CLANG" -O3 many-passes.c
    edit_recipe '.build.lto = "whole"'
    each_kind_takes_effect
    gcc app.o -o by-gcc
    assert_output_file expected ./by-gcc
}

test_a_call_across_files_is_inlined_or_not_as_decided_also_under_the_users_own_lto() {
    copy_counter
    local own
    for own in '' -flto; do
        blank_recipe "$CLANG" "-O3 $own" main.c work.c step.c
        edit_recipe '.build.lto = "whole"'
        set_function_decisions work.c work '{}'
        expect 0 honecc "$CLANG" -O3 $own main.c work.c step.c -o app
        [[ $(code_of app work) && $(code_of app work) != *step* && $(./app 5) == 15 ]]
        set_function_decisions work.c work '{"call.1.inline": "off"}'
        expect 0 honecc "$CLANG" -O3 $own main.c work.c step.c -o app
        assert_stderr_lacks .
        [[ $(code_of app work) == *call*step* && $(./app 5) == 15 ]]
    done
}

# labels: plain
test_no_loop_decision_reorders_a_floating_point_sum() {
    set_up_program "$CLANG" -O3 many-passes.c
    # The sum does show a reordering, which clang's own hint would allow.
    sed '/float total = 0/a #pragma clang loop vectorize_width(8)' many-passes.c >hinted.c
    "$CLANG" -O3 hinted.c -o hinted
    ./hinted >reordered
    assert_different reordered expected
    local knob value
    while read -r knob value; do
        set_function_decisions many-passes.c sum "{\"loop.1.$knob\": \"$value\"}"
        builds_as_expected
    done < <("$BUILD/tests/list-knobs" loop)
    # A sum that the source lets clang reorder stays in that very order.
    set_up_program "$CLANG" -O3 hinted.c
    set_function_decisions hinted.c sum '{"loop.1.width": "2", "loop.1.interleave": "8"}'
    builds_as_expected
}

# labels: plain
test_whatever_ties_a_function_to_its_module_survives_the_split() {
    local lto symbol
    for lto in '{}' '{lto: "whole"}'; do
        set_up_program "$CLANG" '-O3 -fPIC -g' labels.c
        edit_recipe ".build = $lto"
        for symbol in interpret ffs twice find main; do
            set_function_decisions labels.c "$symbol" '{align: "64"}'
            builds_as_expected
        done
        grep -q ' t interpret\.llvm\.' <(nm app)
    done
}

test_cxx_with_exceptions_templates_and_constructors_runs_and_debugs_as_before() {
    local lto
    for lto in '{}' '{lto: "whole"}'; do
        set_up_program "$CLANGXX" '-O3 -g' shapes.cpp
        edit_recipe ".build = $lto"
        set_function_decisions shapes.cpp '_Z5churn.*' '{"loop.1.unroll": "2", "enable-misched": "false"}'
        builds_as_expected
        assert_different <(code_of app '_Z5churn.*') <(code_of plain '_Z5churn.*')
        inspect_in_gdb plain >by-plain
        inspect_in_gdb app >by-tuned
        assert_same by-plain by-tuned
        grep -q '= 78' by-tuned
        grep -q 'main.*shapes.cpp' by-tuned
    done
}

# Stops in the hot function for the third time, and prints what a person would look at there.
inspect_in_gdb() {
    gdb -q -batch -nx -iex 'set debuginfod enabled off' -ex 'break churn<unsigned int>' -ex 'ignore 1 2' -ex run \
        -ex 'print calls' -ex 'print cleanups' -ex 'print untouched_by_hot_code' -ex 'print seed.value' \
        -ex 'set print frame-arguments none' -ex 'set print address off' -ex 'frame function main' "./$1" 2>&1 |
        grep -E '^(\$|#|No sym)' | sed 's/^#[0-9]*//'
}

test_an_edit_lapses_only_the_decisions_of_the_changed_function() {
    set_up_program "$CLANG" -O3 many-passes.c
    set_function_decisions many-passes.c squares '{"loop.1.width": "1"}'
    set_function_decisions many-passes.c sum '{"loop.1.unroll": "2"}'
    builds_as_expected
    mv app before
    # New lines above both, and a branch in one.
    sed -i -e '1i int unrelated(int a) {\n    return a ? 1 : 2;\n}' -e 's/total += (i \* i) ^ count;/if (i < 5000) &/' many-passes.c
    expect 0 honecc "$CLANG" -O3 many-passes.c -o app
    assert_one_warning
    assert_stderr 'changed since the tuning and are compiled without their decisions'
    assert_same <(code_of app sum) <(code_of before sum)
    grep -q xmm <(code_of app squares)
    honecc verify --build "$CLANG -O3 many-passes.c -o app" --run ./app --json >"$OUT" 2>"$ERR" || (($? == 1))
    assert_json '.lapsed == ["many-passes.c:squares:loop.1.width"]'
}

# labels: plain
test_a_tuning_finds_the_hot_function_and_explains_its_decision_by_line() {
    cat >main.c <<'END'
#include <stdio.h>
static unsigned char bytes[4096];
__attribute__((noinline)) static unsigned hot(int count) {
    unsigned total = 0;
    for (int i = 0; i < 8; i++)
        for (int k = 0; k < count; k++)
            total += k ^ bytes[k];
    return total;
}
int main(int argc, char **argv) {
    unsigned total = 0;
    for (int round = 0; round < 6000; round++) {
        bytes[round % 4096] = round;
        total += hot(4095 + argc);
    }
    printf("%u\n", total);
}
END
    local sampling
    for sampling in on off; do
        rm -rf .honecc honecc-recipe
        # The loop is vectorised only if a decision asks for it, which gains manyfold.
        blank_recipe "$CLANG" -O3 main.c
        set_function_decisions main.c hot '{"loop.2.width": "16"}'
        expect 0 env HONECC_SAMPLING=$sampling honecc tune --build "$CLANG -O3 -fno-vectorize main.c -o app" \
            --run ./app --strategy local --evals 1 --json
        assert_stderr 'hot functions: hot '
        assert_json '.verdict == "gain"'
        assert_shipped_was_measured
    done
    assert_stderr 'hot files: main.c 100% \(counted\)'
    expect 0 honecc explain
    assert_stdout '^hot in main.c'
    assert_stdout 'loop.2.width = 16 +main.c:6: elements'
}

# labels: sanitized quick
test_a_recipe_refuses_decisions_that_no_function_can_have() {
    set_up_program "$CLANG" -O3 many-passes.c
    local decisions
    for decisions in '{lto: "full"}' '{"loop.0.unroll": "2"}' '{"loop.1.unroll": "3"}' '{"loop.1.load": "x.so"}' '{"ftree-pre": "off"}'; do
        set_function_decisions many-passes.c sum "$decisions"
        expect 2 honecc explain
        assert_stderr 'is not a decision that honecc knows'
    done
}

test_a_weak_callee_a_name_in_assembly_and_a_source_built_twice_stay_as_they_are() {
    printf '%s\n' '__attribute__((weak)) int hook(void) { return 1; }' 'static int calls;' \
        '__attribute__((noinline)) static int hot(void) { return hook() + calls++; }' 'int NAME(void) { return hot(); }' >twice.c
    printf '%s\n' '__attribute__((used)) static int depth;' '__attribute__((noinline)) int dive(int by) { return depth += by; }' \
        'int peek(void) { int got; __asm__ volatile("movl depth(%%rip), %0" : "=r"(got) :: "memory"); return got; }' >pinned.c
    [[ $(uname -m) == x86_64 ]] || skip "the fixture's assembly is for x86-64"
    echo 'int a(), b(), dive(int), peek(); int hook() { return 20; } int main() { dive(2); return a() + b() + peek(); }' >main.c
    blank_recipe "$CLANG" -O3 twice.c pinned.c
    set_function_decisions pinned.c dive '{size: "on"}'
    local apart name
    for apart in true false; do
        set_function_decisions twice.c hot '{"call.1.inline": "on"}' $apart
        for name in a b; do
            expect 0 honecc "$CLANG" -O3 -DNAME=$name -c twice.c -o $name.o
        done
        expect 0 honecc "$CLANG" -O3 -c pinned.c
        assert_stderr_lacks .
        "$CLANG" -fuse-ld=lld -Wl,--icf=safe,--fatal-warnings main.c a.o b.o pinned.o -o app
        expect 42 ./app
    done
}

test_a_whole_link_takes_each_member_once_and_lists_the_real_inputs() {
    local name
    for name in plain tuned; do
        printf '#include <stdio.h>\nint %s; __attribute__((constructor)) static void say(void) { puts("%s"); }\n' $name $name >$name.c
    done
    echo 'extern int plain, tuned; int *forced[] = {&plain, &tuned}; int main(void) { return 0; }' >main.c
    blank_recipe "$CLANG" -O3 main.c tuned.c
    edit_recipe '.build.lto = "whole"'
    expect 0 honecc "$CLANG" -O3 -c main.c plain.c tuned.c
    ar rcs libparts.a plain.o tuned.o
    expect 0 honecc "$CLANG" -O3 main.o -L. -lparts -Wl,--dependency-file=app.d -o app
    assert_stderr_lacks .
    [[ $(./app | sort | xargs) == 'plain tuned' && $(nm app) != *forced* ]]
    printf '\t@false\n' | sed '1i app:' | cat app.d - | make -q -f - app
    grep -q ' main.o' app.d

    expect 0 honecc "$CLANG" -O3 main.o -Wl,--whole-archive libparts.a -Wl,--no-whole-archive -o app
    assert_stderr_lacks .
    [[ $(./app | sort | xargs) == 'plain tuned' && $(nm app) != *forced* ]]

    # What it cannot do is linked as the user asked, with a warning.
    "$CLANG" -O3 -flto=thin -c plain.c
    blank_recipe "$CLANG" '-O3 -flto=thin -fuse-ld=lld' main.c
    edit_recipe '.build.lto = "whole"'
    expect 0 honecc "$CLANG" -O3 -flto=thin -fuse-ld=lld main.o plain.o tuned.o -o app
    assert_one_warning
    [[ $(./app | sort | xargs) == 'plain tuned' ]]
}
