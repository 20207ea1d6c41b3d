# shellcheck shell=bash
# `compare` on real commands: which method it chooses, and what it takes for the same behaviour.

build_spinner() {
    cat >spin.c <<'END'
#include <pthread.h>
#include <stdlib.h>
static void *spin(void *count) {
    for (volatile long i = 0; i < 1000000 * atol(count); i = i + 1) {}
    return 0;
}
int main(int argc, char **argv) {
    pthread_t thread;
    if (argc > 2) pthread_create(&thread, 0, spin, argv[1]);
    spin(argv[1]);
    if (argc > 2) pthread_join(thread, 0);
}
END
    "$CLANG" -O2 -static -pthread spin.c -o spin
}

# Commands that take the same time would be measured for the whole budget, so the tests make one slower.
compare() { expect 0 honecc compare --json --budget 10s "$@"; }

test_ten_times_the_work_is_found_either_way_round() {
    build_spinner
    compare './spin 20' './spin 2'
    assert_json '.verdict == "b-better" and 1 < .low and .low <= .gain and .gain <= .high and .method == "paired"'
    compare './spin 2' './spin 20' --method alternating
    assert_json '.verdict == "a-better" and .high < 1 and .method == "alternating"'
    expect 0 honecc compare './spin 2' './spin 20' --budget 10s
    assert_stdout '^A is [0-9.]+× faster'
}

# labels: plain
test_threads_take_turns_and_waiting_is_timed_alone() {
    build_spinner
    expect 0 honecc compare './spin 8 threads' './spin 1 threads' --budget 30s --json
    assert_json '.method == "interleaved"'
    assert_stderr 'several threads'
    compare 'sleep 0.1' 'sleep 0.02'
    assert_stderr 'alternating: the workload spends its time waiting'
}

# choose_method ARGUMENT...: ends honecc as soon as it has chosen its method.
choose_method() {
    : >"$ERR"
    honecc "$@" 2>"$ERR" &
    wait_until grep -q 'timing is' "$ERR"
    kill $!
    wait $! || true
}

# labels: plain
test_threads_that_notice_a_pause_or_only_wait_are_not_interleaved() {
    cat >app.c <<'END'
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>
static void *spin(void *is_idle) {
    for (;;) if (is_idle) pause();
}
int main(int argc, char **argv) {
    pthread_create(&(pthread_t){0}, 0, spin, argv[1]);
    return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 400) < 0;
}
END
    gcc -pthread app.c -o app
    choose_method compare ./app true
    assert_stderr 'alternating: the workload behaves differently when it is paused'
    # A tuning runs the workload in another process group, to measure its memory.
    choose_method tune --build 'gcc -pthread app.c -o app' --run ./app
    assert_stderr 'alternating: the workload behaves differently when it is paused'
    choose_method compare './app idle' true
    assert_stderr 'alternating: the workload spends its time waiting'
}

# shellcheck disable=SC2016 # the workload's shell expands them
test_a_temporary_file_is_not_shared_unless_it_stays_or_keeps_its_name() {
    local command
    for command in 'f=$(mktemp) && echo 1 >"$f" && rm "$f"' 'd=$(mktemp -d) && touch "$d/f" && rm -r "$d"'; do
        expect 0 honecc compare "$command" "$command" --method paired --budget 2s
    done
    expect 2 honecc compare true 'mktemp >/dev/null' --method paired
    assert_stderr 'leaves a file outside its folder'
    command='mkdir -m 700 ../lock && rmdir ../lock'
    expect 2 honecc compare "$command" true --method paired
    assert_stderr 'a file of the same name'
}

test_what_writes_outside_its_folder_never_runs_twice_at_once() {
    ln -s "$TOP" link
    local place command
    for place in "$TOP" .. link; do
        command="mkdir $place/taken && rmdir $place/taken"
        expect 0 honecc compare true "$command" --budget 4s
        assert_stderr 'alternating: .*taken, outside its folder'
    done
    expect 2 honecc compare "$command" "$command" --method paired
    assert_stderr 'would disturb each other'
    printf '#include <sys/socket.h>\nint main(void) { socket(AF_INET, SOCK_STREAM, 0); }\n' | "$CLANG" -x c - -o opens
    expect 0 honecc compare ./opens true --budget 4s
    assert_stderr 'uses a socket'
}

test_writes_inside_the_folder_never_meet() {
    need_mounts
    build_spinner
    echo first >log
    compare 'echo again >>log; cat log' 'echo again >>log; cat log; ./spin 10' --output log
    assert_json '.method == "paired"'
    [[ $(cat log) == first ]]
    HONECC_VIEWS=copy compare 'echo new >log' 'echo new >log; ./spin 10' --output log
    assert_json '.method == "alternating"'
}

test_commands_that_behave_differently_are_not_compared() {
    expect 1 honecc compare 'echo 1' 'echo 2'
    assert_stderr 'do not behave alike: the standard output differs'
    expect 1 honecc compare 'exit 0' 'exit 3' --expect-status 0 --expect-status 3
    assert_stderr 'exit status is 3 instead of 0'
    expect 1 honecc compare 'echo 1 >out' 'echo 2 >out' --output out
    assert_stderr 'out differs'
    echo 1 >out
    expect 1 honecc compare 'echo 1 >out' true --output out
    assert_stderr 'written by one run and not by the other'
    expect 1 honecc compare 'echo x 1.00' 'echo x 1.02' --tolerance 0.01
    compare 'echo x 1.00' 'echo x 1.02; sleep 0.05' --tolerance 0.03
    compare 'echo same; echo took 1' 'echo same; echo took 2; sleep 0.05' --ignore '^took'
    expect 2 honecc compare ./app input other
}

test_prepare_runs_before_every_run() {
    compare 'cat input && rm input' 'cat input && rm input && sleep 0.05' --prepare 'echo fresh >input'
    expect 1 honecc compare true true --prepare 'exit 4'
    assert_stderr '--prepare fails with status 4'
}
