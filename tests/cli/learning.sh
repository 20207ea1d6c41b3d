# shellcheck shell=bash
# `train` and `eval`, their costs, and the models that they write.

# Programs that take a number, in the folder `programs`.
write_programs() {
    mkdir -p programs
    local k
    for k in 3 5 7; do
        cat >"programs/sum $k.c" <<END
int printf(const char *, ...), atoi(const char *);
static unsigned twist(unsigned x) { return x * $k + (x >> $k); }
int main(int argc, char **argv) {
    unsigned total = 0;
    for (int i = 0, n = atoi(argv[1]); i < n; i++)
        total += i % $k ? twist(total) : argc;
    return printf("%u\n", total) < 0;
}
END
    done
}

SMALL=(--width 16 --steps 3)

small_model() { expect 0 honecc train programs -o "$1" --cost size --episodes 8 "${SMALL[@]}" "${@:2}"; }

ORDERS=(sroa.1 sroa.1..early-cse.1 inline.1..instcombine.3 inline.1..gvn.1 'inline.1..early-cse.1 loop-instsimplify.1..indvars.1'
    all 'all all' 'sroa.1 loop-rotate.2..loop-vectorize.1' 'inline.1..gvn.1 loop-unroll.1' gvn.1 'all loop-unroll.1..instcombine.7'
    'loop-rotate.2..slp-vectorizer.1 inline.1..sroa.1')

# build_ordered LEVEL ORDER FLAG...: compiles many-passes.c as a user would under that order.
build_ordered() {
    blank_recipe "$CLANG" "-O$1" many-passes.c
    edit_recipe ".version = 3 | .files[\"many-passes.c\"].order = \"$2\""
    expect 0 honecc "$CLANG" "-O$1" many-passes.c "${@:3}"
    assert_stderr_lacks .
}

# labels: plain
test_our_count_of_instructions_ranks_orders_as_callgrind_does() {
    cp "$TESTS/fixtures/many-passes.c" .
    "$BUILD/tests/cost-orders" instructions . "${ORDERS[@]}" | head -n -1 >ours
    local order
    for order in "${ORDERS[@]}"; do
        build_ordered 3 "$order" -o app
        valgrind -q --tool=callgrind --callgrind-out-file=counts ./app >/dev/null
        sed -n 's/^summary: //p' counts
    done >theirs
    # The last line is Spearman's rank correlation of the two columns.
    paste ours theirs | tee /dev/stderr | jq -Rne '
        def ranks: . as $all | map(. as $x | [$all[] | if . < $x then 1 elif . == $x then 0.5 else 0 end] | add);
        def centred: (add / length) as $mean | map(. - $mean);
        [inputs | split("\t") | map(tonumber)] | transpose | map(ranks | centred)
        | (.[1] | unique | length) >= 6 and
          (transpose | map(.[0] * .[1]) | add) / (map(map(. * .) | add) | .[0] * .[1] | sqrt) >= 0.9'
}

test_the_environments_sizes_are_those_of_the_objects_that_a_recipe_makes() {
    cp "$TESTS/fixtures/many-passes.c" .
    code_bytes() { size -A many-passes.o | awk '/^\.text/ { sum += $2 } END { print sum }'; }
    local order orders=(all 'all all' inline.1..gvn.1)
    for order in "${orders[@]}"; do
        build_ordered z "$order" -c
        code_bytes
    done >theirs
    "$CLANG" -Oz -c many-passes.c
    code_bytes >>theirs
    (($(sort -u theirs | wc -l) > 1))
    assert_output_file theirs "$BUILD/tests/cost-orders" size . "${orders[@]}"
}

# labels: plain
test_a_training_learns_and_counts_the_programs_that_it_skips() {
    write_programs
    echo 'int broken(' >programs/broken.c
    echo 'int main(void) { return 3; }' >programs/fails.c
    expect 0 honecc train programs -o model --args 1000 --episodes 480 --width 32 --steps 2 --csv curve.csv --json
    assert_json '.programs == 3 and .skipped == 2 and .episodes == 480 and .curve[-1].loss > 0'
    assert_stderr 'skipping broken.c: it does not compile'
    assert_stderr 'skipping fails.c: it exits with status 3'
    [[ $(tail -n 1 curve.csv) == 480,* ]]
    assert_absent model.checkpoint
    expect 0 honecc eval programs --model model --args 1000 --random 2 --csv rows.csv --json
    assert_json '.programs == 3 and .skipped == 2 and .first > 0.99 and .gain >= 1 and .random >= 1 and .rows[2].baseline > 3000'
    [[ $(wc -l <rows.csv) == 6 ]]
    expect 1 honecc train programs -o other
    assert_stderr 'none of the programs can be used'
}

test_every_cost_reward_observation_and_action_space_trains() {
    write_programs
    rm programs/*[57].c
    local options count
    while read -r count options; do
        read -ra options <<<"$options"
        expect 0 honecc train programs -o model --args 3000000 --episodes 4 "${SMALL[@]}" "${options[@]}" --json
        assert_json ".failures == 0 and (.actions | length | $count)"
        expect 0 honecc eval programs --model model --args 3000000 --cost "$([[ ${options[1]} == size ]] && echo size || echo mca)" --json
        assert_json '.rows[0].first > 0'
    done <<'END'
.==16 --cost time --observation instcount --without memory,double-q
.>20 --cost mca --actions poset-odg --reward steps --observation ir2vec-flow
.==6 --cost size --actions micomp --observation autophase+ir2vec --without n-step,search
.>=2 --cost size --actions inst-min
END
}

# labels: plain
test_a_seed_repeats_a_training_on_any_cores_and_across_an_interruption() {
    write_programs
    local options=(--cost size --episodes 640 "${SMALL[@]}")
    expect 0 honecc train programs -o whole "${options[@]}" --jobs 1
    honecc train programs -o parted "${options[@]}" 2>log &
    wait_until grep -q 'episodes: greedy' log
    kill -TERM $!
    local status=0
    wait $! || status=$?
    ((status == 130)) || fail "status $status after the interruption"
    grep -q 'the same command resumes' log
    expect 2 honecc train programs -o parted "${options[@]}" --seed 2
    assert_stderr 'unfinished training with other programs or options'
    expect 0 honecc train programs -o parted "${options[@]}" --json
    assert_json '.resumed > 0'
    assert_same whole parted
    small_model one
    small_model other --seed 2
    assert_different one other
}

test_a_wrong_output_is_penalised_and_logged() {
    mkdir programs
    cat >programs/knows.c <<'END'
int printf(const char *, ...);
static int known(int x) { return __builtin_constant_p(x); }
volatile int one = 1;
int main(void) { return printf("%d %d\n", known(3), known(one)) < 0; }
END
    expect 0 honecc train programs -o model --episodes 96 "${SMALL[@]}" --json
    assert_json '.failures > 0 and .failures < 96'
    assert_stderr "knows.c under the order '.*': its output differs"
    expect 0 honecc eval programs --model model --json
    assert_json '.rows[0].first > 0'
}

# Has the forks of this test's own servers crash. They are so short-lived that only builtins may
# stand between finding one and killing it.
crash_forks() {
    local process parent
    while read -r process; do
        [[ $process/cwd -ef . ]] || continue
        read -r _ _ _ parent _ <"$process/stat" || continue
        [[ $(<"/proc/$parent/comm") != honecc-passes ]] || kill -KILL "${process#/proc/}"
    done < <(processes_named honecc-passes) 2>/dev/null
    grep -q 'under the order.*LLVM crashed' log
}

test_a_crash_in_a_pass_costs_one_episode() {
    write_programs
    honecc train programs -o model --cost size --episodes 320 --json >"$OUT" 2>log &
    local training=$!
    wait_until grep -q 'honecc: training' log
    wait_until crash_forks
    wait "$training"
    assert_json ".episodes == 320 and .programs == 3 and .failures > 0 and .failures <= $(grep -c 'under the order' log)"
}

# labels: sanitized quick
test_each_program_can_be_left_out_in_turn() {
    write_programs
    expect 0 honecc eval programs --leave-one-out --cost size --episodes 8 "${SMALL[@]}"
    [[ $(grep -c 'leaving out sum' "$ERR") == 3 && $(grep -c ' sum ..c$' "$OUT") == 3 ]]
}

# labels: sanitized quick
test_a_damaged_or_foreign_model_is_refused_by_name() {
    write_programs
    small_model good
    head -c -100 good >short
    { head -c -100 good; printf 'flip'; tail -c 96 good; } >flipped
    echo 'no model' >text
    sed 's/"llvm":"[0-9]*"/"llvm":"10"/' good >older
    sed 's/"version":"1"/"version":"9"/' good >newer
    sed 's/poset-manual/poset-future/' good >foreign
    local model message
    while IFS='|' read -r model message; do
        expect 2 honecc eval programs --model "$model"
        assert_stderr "$message"
        expect 2 honecc suggest 'programs/sum 3.c' --goal size --model "$model"
        assert_stderr "$message"
    done <<'END'
short|short is damaged
flipped|flipped is damaged
text|text is
absent|no model absent
older|older is for LLVM 10
newer|newer has format version 9
foreign|foreign is for the action space 'poset-future'
END
    expect 2 honecc eval programs --model good --actions micomp
    assert_stderr 'good is for the action space poset-manual'
    expect 2 honecc tune --build false --run true --model good
    assert_stderr 'good has learned to lower size'
    for model in newer text; do
        cp "$model" before
        expect 2 honecc train programs -o "$model"
        assert_same "$model" before
    done
}

test_a_run_gets_copies_of_the_files_that_it_names() {
    mkdir programs
    cat >programs/greedy.c <<'END'
#include <stdio.h>
int main(int n, char **v) { return n != 2 || getchar() != 'x' || fputs("spoilt", fopen(v[1], "r+")) < 0; }
END
    echo x | tee input 'programs/my data' >before
    expect 0 honecc eval programs --args "'my data' < input" --json
    assert_json '.programs == 1'
    assert_same before 'programs/my data'
}

test_work_that_is_not_inlined_is_still_counted() {
    cat >print.c <<'END'
#include <stdio.h>
int main(void) { for (int i = 0; i < 100000; i++) putc_unlocked('x', stdout); }
END
    "$BUILD/tests/cost-orders" instructions . sroa.1..recompute-globalsaa.1 | jq -es '.[0] > .[1]'
}

test_a_table_never_takes_the_place_of_a_model_or_a_pipe() {
    write_programs
    expect 2 honecc train programs -o model --csv ./model
    assert_stderr 'another option names it too'
    mkfifo pipe
    cat pipe >curve &
    small_model model --csv pipe
    wait $!
    [[ -p pipe && $(head -n 1 curve) == episodes,* ]]
}

test_the_repertoire_holds_an_order_that_won_and_eval_tries_it() {
    mkdir programs
    cp "$TESTS/fixtures/many-passes.c" programs
    repertoire_of() { grep -aoE '"repertoire":"[^"]*"' "$1" | cut -d'"' -f4; }
    expect 0 honecc train programs -o model --cost size --episodes 96 "${SMALL[@]}"
    expect 0 honecc eval programs --model model --json
    local order gain
    order=$(repertoire_of model | cut -d';' -f1)
    gain=$("$BUILD/tests/cost-orders" size programs "$order" | jq -s '.[1] / .[0]')
    assert_json ".gain > 1 and .gain >= $gain - 1e-4"
    expect 0 honecc train programs -o bare --cost size --episodes 96 "${SMALL[@]}" --without repertoire
    [[ $(repertoire_of model) && ! $(repertoire_of bare) ]]
}
