# shellcheck shell=bash
# Decisions by a formula, and `skim`, as the machine code shows them.

write_sites() {
    cat >sites.c <<'END'
static int small(int x) { return x * 3 + 1; }
__attribute__((used)) static int large(const int *v, int n) {
    int best = 0;
    for (int i = 0; i < n; i++) best = v[i] % 7 ? best * 31 ^ v[i] / n : best - v[i] % 13 * n;
    for (int i = 1; i < n; i++) best = v[i] % 5 ? best * 37 ^ v[i] / i : best + v[i] % 11 * i;
    for (int i = 3; i < n; i++) best = v[i] % 9 ? best * 43 ^ n / v[i] : best + v[i] % 19 * i;
    for (int i = 4; i < n; i++) best = v[i] % 6 ? best * 47 ^ i / v[i] : best - v[i] % 23 * i;
    for (int i = 2; i < n; i++) best = v[i] % 3 ? best * 41 ^ n / v[i] : best + v[i] % 17 * i;
    return best;
}
int calls(const int *v, int n) { return small(n) + large(v, n); }
unsigned chain(const unsigned *v, int n) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) sum = sum * sum + v[i];
    return sum;
}
int pick(int a, int b, int c) { return a < 5 ? b : c; }
END
    blank_recipe "$CLANG" -O2 sites.c
}

# disassemble_with KNOB VALUE FUNCTION: its code goes to $OUT.
disassemble_with() {
    edit_recipe ".version = 4 | .build = {\"$1\": \"$2\"}"
    expect 0 honecc "$CLANG" -O2 -c sites.c
    assert_stderr_lacks .
    objdump -dr --no-show-raw-insn --disassemble="$3" sites.o >"$OUT"
}

count_lines() { grep -cE "$1" "$OUT" || true; }

test_a_formula_decides_each_call_loop_and_choice_by_its_terms() {
    write_sites
    disassemble_with formula.inline 0 calls
    [[ $(count_lines 'call.*<small') == 0 && $(count_lines '(call|jmp).*<large') == 1 ]]
    disassemble_with formula.inline '(20 < size) - (size < 20)' calls
    [[ $(count_lines 'call.*<small') == 1 && $(count_lines '(call|jmp).*<large') == 0 ]]
    disassemble_with formula.unroll -1 chain
    [[ $(count_lines imul) == 1 ]]
    disassemble_with formula.unroll '16 * (loads < 2) * (stores < 1)' chain
    (($(count_lines imul) >= 16))
    disassemble_with formula.prefetch '4 * (stores < 1)' chain
    assert_stdout 'prefetcht0 0x1[0-9a-f]{2}\('
    disassemble_with formula.prefetch '4 * (0 < stores)' chain
    [[ $(count_lines prefetch) == 0 ]]
    disassemble_with formula.select 'loaded' pick
    assert_stdout cmov
    disassemble_with formula.select 'loaded - 1' pick
    [[ $(count_lines cmov) == 0 ]]
    expect 0 honecc explain
    assert_stdout 'formula.select = loaded - 1 +for each choice'
    edit_recipe '.build["formula.select"] = "system(1)"'
    expect 2 honecc explain
    assert_stderr 'not a decision that honecc knows'
}

test_formulas_and_skim_keep_what_a_program_prints() {
    cp "$TESTS"/fixtures/{many-passes.c,shapes.cpp} .
    local compiler source decisions
    for source in many-passes.c shapes.cpp; do
        compiler=$CLANG
        [[ $source == *.c ]] || compiler=$CLANGXX
        "$compiler" -O3 "$source" -o plain
        for decisions in '{skim: "on"}' \
            '{"formula.inline": "1", "formula.unroll": "4", "formula.prefetch": "1", "formula.select": "2 * loaded - 1"}'; do
            blank_recipe "$compiler" -O3 "$source"
            edit_recipe ".version = 4 | .build = $decisions"
            expect 0 honecc "$compiler" -O3 "$source" -o app
            assert_stderr_lacks .
            assert_different app plain
            ./plain >"$TOP/expected"
            assert_output_file "$TOP/expected" ./app
        done
    done
}

test_a_formula_is_evolved_and_a_tuning_with_it_resumes() {
    cp "$TESTS/fixtures/small-callee.c" .
    expect 0 honecc tune small-callee.c --flags -Oz --goal size --strategy evolve --evals 12 --json
    [[ $(query_store "SELECT count(*) > 3 FROM trials WHERE point LIKE '%formula.inline%'") == 1 ]]
    expect 0 honecc tune small-callee.c --flags -Oz --goal size --strategy evolve --evals 1 --json
    assert_json '.resumed == 12'
}
