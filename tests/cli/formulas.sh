# shellcheck shell=bash
# Decisions by a formula, and `skim`, as the machine code shows them.

sites() {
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

# under KNOB VALUE FUNCTION: its code goes to $OUT.
under() {
    edit_recipe ".version = 4 | .build = {\"$1\": \"$2\"}"
    expect 0 honecc "$CLANG" -O2 -c sites.c
    never_said .
    objdump -dr --no-show-raw-insn --disassemble="$3" sites.o >"$OUT"
}

count() { grep -cE "$1" "$OUT" || true; }

test_a_formula_decides_each_call_loop_and_choice_by_its_terms() {
    sites
    under formula.inline 0 calls
    [[ $(count 'call.*<small') == 0 && $(count '(call|jmp).*<large') == 1 ]]
    under formula.inline '(20 < size) - (size < 20)' calls
    [[ $(count 'call.*<small') == 1 && $(count '(call|jmp).*<large') == 0 ]]
    under formula.unroll -1 chain
    [[ $(count imul) == 1 ]]
    under formula.unroll '16 * (loads < 2) * (stores < 1)' chain
    (($(count imul) >= 16))
    under formula.prefetch '4 * (stores < 1)' chain
    printed 'prefetcht0 0x1[0-9a-f]{2}\('
    under formula.prefetch '4 * (0 < stores)' chain
    [[ $(count prefetch) == 0 ]]
    under formula.select 'loaded' pick
    printed cmov
    under formula.select 'loaded - 1' pick
    [[ $(count cmov) == 0 ]]
    expect 0 honecc explain
    printed 'formula.select = loaded - 1 +for each choice'
    edit_recipe '.build["formula.select"] = "system(1)"'
    expect 2 honecc explain
    said 'no decision that honecc knows'
}

test_formulas_and_skim_keep_what_a_program_prints() {
    cp "$TESTS"/fixtures/{medley.c,shapes.cpp} .
    local compiler source decisions
    for source in medley.c shapes.cpp; do
        compiler=$CLANG
        [[ $source == *.c ]] || compiler=$CLANGXX
        "$compiler" -O3 "$source" -o plain
        for decisions in '{skim: "on"}' '{"formula.inline": "1", "formula.unroll": "4", "formula.prefetch": "1", "formula.select": "2 * loaded - 1"}'; do
            blank_recipe "$compiler" -O3 "$source"
            edit_recipe ".version = 4 | .build = $decisions"
            expect 0 honecc "$compiler" -O3 "$source" -o app
            never_said .
            different app plain
            ./plain >"$TOP/expected"
            outputs "$TOP/expected" ./app
        done
    done
}

test_a_formula_is_evolved_and_a_tuning_with_it_resumes() {
    cp "$TESTS/fixtures/picks.c" .
    expect 0 honecc tune picks.c --flags -Oz --goal size --strategy evolve --evals 12 --json
    [[ $(store "SELECT count(*) > 3 FROM trials WHERE point LIKE '%formula.inline%'") == 1 ]]
    expect 0 honecc tune picks.c --flags -Oz --goal size --strategy evolve --evals 1 --json
    json '.resumed == 12'
}
