# shellcheck shell=bash
# The workloads that people have: servers, programs that end abruptly, and very short or long runs.
# default labels: plain
# shellcheck disable=SC2016 # the workloads expand their own variables

export HONECC_SAMPLING=off

assert_has_profile() { compgen -G '.honecc/profiles/*' >/dev/null || fail "no profile was taken"; }

# labels: sanitized
test_a_server_that_ends_by_a_signal_is_tuned_with_its_profile() {
    copy_server
    earlier_recipe '{"lto": "full"}'
    expect 0 honecc tune --build "$MAKE" --serve './server 7071' --run './client 7071' --evals 1 --strategy local --json
    assert_json '.verdict == "gain"'
    assert_has_profile
    nothing_left_running
    [[ -z $(processes_named server) ]]
}

# The cost is the number of calls in the server, so that no timing decides.
test_a_server_is_awaited_by_ready_and_tuned_for_its_clients_metric() {
    copy_server
    earlier_recipe '{"lto": "full"}'
    expect 0 honecc tune --build "$MAKE" --evals 1 --strategy local --json --metric 'calls ([0-9]+)' \
        --serve '{ sleep 0.1; touch warm; } & exec ./server 7073' --ready 'test -e warm && ./client 7073' \
        --run 'test -e warm && ./client 7073 && echo "calls $(objdump -d server | grep -c call)"'
    assert_json '.verdict == "gain" and .unit == "metric"'
}

test_a_server_that_fails_is_refused_with_its_words() {
    copy_server
    expect 1 honecc tune --build "$MAKE" --serve 'echo no such port >&2; exit 3' --run './client 7072'
    assert_stderr 'no such port'
    assert_stderr 'server'
    expect 2 honecc tune --build "$MAKE" --ready true --run './client 7072'
    assert_stderr '--serve'
}

test_a_forked_worker_that_ends_by_exit_leaves_its_profile() {
    copy_counter
    cat >main.c <<'END'
#include "counter.h"
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    if (!fork()) { printf("%ld\n", work(10000000)); fflush(stdout); _exit(0); }
    wait(0);
}
END
    earlier_recipe '{"lto": "full"}'
    RUN=./app tune_counter --evals 1
    expect 0 "llvm-profdata-${CLANG#*-}" show --function=step --counts .honecc/profiles/*.profdata
    assert_stdout 'counts: \[[1-9][0-9]*0000000\]'
}

test_changing_output_that_looks_like_a_score_gets_advice() {
    copy_counter
    expect 1 honecc tune --build "$MAKE" --run './app 1000; echo "BM_work 1$(date +%N) ns"'
    assert_stderr '--metric'
}

test_a_workload_of_a_few_milliseconds_is_repeated() {
    copy_counter
    earlier_recipe '{"lto": "full"}'
    RUN='./app 1000000' tune_counter --evals 1
    assert_stderr 'repeat'
    assert_json '.verdict == "gain"'
}

# The cost is the number of calls in the program, so that no timing decides.
# labels: plain waits
test_a_workload_too_long_for_a_search_gets_pgo_and_lto() {
    copy_counter
    expect 0 honecc tune --build "$MAKE" --budget 39s --json --metric 'calls ([0-9]+)' \
        --run 'sleep 1 && ./app 1000 && echo "calls $(objdump -d app | grep -c call)"'
    assert_stderr 'only one candidate'
    assert_json '.verdict == "gain" and .pairs == 3'
    jq -e '.build.pgo and .build.lto' honecc-recipe/recipe.json
}
