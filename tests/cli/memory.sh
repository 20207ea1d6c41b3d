# shellcheck shell=bash
# Peak memory as a figure, a goal and a limit, and the gain of decisions that are not allowed. The
# program says its own cost, so no timing decides.

tune_taker() {
    cp "$TESTS/fixtures/takes-memory.c" .
    honecc tune --build 'gcc -O0 takes-memory.c -o app' --metric 'took (\d+)' "$@"
}

# peak_of COMMAND...: in bytes, by GNU time.
peak_of() {
    /usr/bin/time -f %M -o "$TOP/peak" "$@" >/dev/null
    echo $(($(<"$TOP/peak") * 1024))
}

# assert_near JQ_PATH BYTES: within the 1 MiB by which the pages of files vary.
assert_near() { assert_json "($1 - $2 | fabs) < 1048576"; }

# The first workload is far smaller than honecc, whose own peak must not show. The last leads its
# process group, and outlives a signal to it.
test_the_peak_of_each_workload_is_that_of_gnu_time() {
    # shellcheck disable=SC2016 # the workload expands it
    expect 0 tune_taker --run './app 0' --run './app 16 && ./app 8' --run 'trap "" TERM; kill -TERM -$$ && ./app 8' \
        --strategy local --evals 1 --json
    gcc -O0 takes-memory.c -o plain
    assert_json '.verdict == "gain" and (.peak_memory | .before == .workloads[1].before and .after == .workloads[1].after)'
    assert_near '.peak_memory.workloads[0].before' "$(peak_of ./plain 0)"
    assert_near '.peak_memory.workloads[0].after' "$(peak_of ./app 0)"
    assert_near .peak_memory.before "$(peak_of ./plain 16)"
    assert_near .peak_memory.after "$(peak_of ./app 16)"
    expect 0 honecc report -o -
    assert_stdout '<td class=n>1[67]\.. MiB<td class=n>(8|9|10)\.. MiB'
}

# labels: plain
test_processes_that_run_at_once_are_summed() {
    cp "$TESTS/fixtures/takes-memory.c" .
    expect 0 honecc tune --build 'gcc -O0 takes-memory.c -o app' --run './app 16 300 >/dev/null | ./app 16 300' \
        --ignore took --goal size --evals 1 --json
    gcc -O0 takes-memory.c -o plain
    assert_near .peak_memory.before $((2 * $(peak_of ./plain 16)))
}

test_memory_is_a_goal_and_a_limit() {
    expect 0 tune_taker --run './app 8' --goal memory --limit 'memory<=7M' --limit 'metric<=+1%' --evals 1 --json
    assert_json '.verdict == "gain" and .goal == "memory" and .unit == "bytes" and .gain > 1.4 and .gain < 2'
    assert_near '.limits[0].value' "$(peak_of ./app 8)"
    expect 1 honecc verify --limit 'memory<=-60%' --limit 'metric<=+1%'
    assert_stdout 'Loss: it breaks the limit memory<=-60%, with (up to )?-[34]'
}

# labels: plain
test_a_decision_that_is_not_allowed_is_measured_and_kept_out_of_the_recipe() {
    grep -qw sse4_2 /proc/cpuinfo || skip "the program gains by SSE 4.2"
    # This strategy has nothing to try after the presets, so the budget is not used up.
    expect 0 tune_taker --run './app 0' --strategy nearest --budget 4m --json
    assert_json '.gain == 2 and (.not_allowed | map([.allow, .knob, .value, .gain]) == [["native", "native", "on", 1.25]])'
    expect 1 grep native honecc-recipe/recipe.json
    [[ $(./app) == 'took 200 ms' ]]
    expect 0 tune_taker --run './app 0' --strategy nearest --budget 4m
    assert_stdout '^--allow native would gain 25% more \(25% to 25%\)' && assert_stdout '^  peak memory [0-3]\.. MiB, from [0-3]\.'
    expect 0 tune_taker --run './app 0' --strategy nearest --evals 1 --json
    assert_json '.not_allowed == []'
}

tune_faults() {
    cp "$TESTS/fixtures/page-faults.c" .
    expect 0 honecc tune --build 'gcc -O2 page-faults.c -o app' --metric 'faults (\d+)' --strategy nearest --json "$@"
}

# labels: plain
test_a_gain_by_huge_pages_is_also_given_without_them_and_must_keep_the_peak() {
    need_huge_pages
    tune_faults --run ./app --evals 7
    assert_json '.gain > 2 and .memory_decisions and .without_memory_decisions.gain == 1 and .huge_pages == "madvise"'
    assert_json '.peak_memory | .after < 1.1 * .before'
    expect 1 honecc verify --run './app sparse'
    assert_stdout 'raises the peak memory of .* by [89][0-9]%'

    rm -r honecc-recipe
    tune_faults --run './app sparse' --evals 7
    assert_json '.verdict == "no-gain" and .rejected_by.memory > 0'
    tune_faults --run './app sparse' --evals 7 --limit 'memory<=+150%'
    assert_json '.gain > 2 and .memory_decisions and (.peak_memory | .after > 1.5 * .before)'
}

# labels: plain
test_a_winner_that_is_slower_alone_is_tried_without_its_memory_decisions() {
    [[ $(uname -m) == x86_64 ]] || skip "the heap is tuned only on x86-64"
    cp "$TESTS/fixtures/slower-alone.c" .
    expect 0 honecc tune --build 'gcc -O0 slower-alone.c -o slower-alone' --run ./slower-alone --metric 'took (\d+)' \
        --method paired --strategy nearest --evals 7 --limit 'memory<=+50%' --json
    assert_stderr 'dropping the best candidate: it is faster only while it shares the machine'
    assert_json '.verdict == "gain" and .gain == 1.25 and (.memory_decisions | not)'
}
