# shellcheck shell=bash
# Where the baseline's time goes. The program spends planted amounts of CPU time in each part.
# default labels: plain

# tune_planted WORKLOAD: tunes fixtures/planted-time.c, with hardly any search.
tune_planted() {
    cp "$TESTS/fixtures/planted-time.c" .
    expect 0 honecc tune --build 'gcc -O1 -fno-builtin planted-time.c -o app' --run "$1" --strategy random --evals 1
}

# assert_split JQ_FILTER
assert_split() {
    expect 0 jq .result.time_split .honecc/results/tune.json
    assert_json "$1"
}

test_malloc_is_told_from_the_rest_of_a_stripped_libc_which_is_out_of_reach() {
    needs_sampling
    tune_planted './app own 0.03 allocator 0.06 library 0.18'
    assert_stderr 'the time goes to: .*% other libraries \(libc.so.6 [0-9]+%'
    assert_stdout "^Your own build's time: [0-9]+% your code, [0-9]+% the allocator"
    assert_stdout "of the time is out of honecc's reach.*code that honecc does not compile"
    assert_split '.program > 0.04 and .allocator > 0.08 and .libraries > .allocator and .other_programs < 0.05'
    expect 0 honecc report
    grep -q 'Where the time goes.*s reach' honecc-report.html
}

test_without_samples_the_kernel_still_has_its_share() {
    HONECC_SAMPLING=off tune_planted './app faults 0.12'
    assert_stdout "time: [0-9]+% your code and its libraries, [0-9]+% the kernel"
    assert_split '.sampled == false and .allocator == null and .kernel > 0.4 and .page_faults > 1000
        and (.program + .kernel + .waiting - 1 | fabs) < 0.001'
}
