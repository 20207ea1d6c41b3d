# shellcheck shell=bash
# What `tune`, `verify` and `explain` promise.
# default labels: plain

# labels: sanitized quick
test_a_gain_is_claimed_from_fresh_runs_of_the_users_own_build() {
    copy_counter
    sha256sum ./*.[ch] Makefile >"$TOP/sources"
    STRATEGY=learning tune_counter --evals 6
    assert_json '.verdict == "gain" and .goal == "time" and 1 < .low and .low <= .gain and .gain <= .high'
    assert_json '.candidates == 6 and .duplicates >= 1 and .rejected == 0'
    assert_stderr '^honecc: about [0-9.]+× with opt=3, pgo, lto='
    sha256sum --quiet -c "$TOP/sources"
    assert_shipped_was_measured
    # The claim is the geometric mean of the pairs that were taken for it, and of no others.
    assert_json "(.gain | log) - $(query_store "SELECT avg(ln(cost_a / cost_b)) FROM (SELECT * FROM pairs WHERE purpose = 'claim'
        ORDER BY rowid LIMIT $(jq .pairs "$OUT"))") | fabs < 1e-4"
    [[ $(query_store "SELECT count(*) FROM trials WHERE state = 'duplicate' AND edge != 0") == 0 ]]
    [[ $(cat .honecc/.gitignore) == '*' && $(jq -S . honecc-recipe/recipe.json | grep -c "$TOP") == 0 ]]
    [[ -z $(ls "$TMPDIR") ]] || fail "it has left $(ls "$TMPDIR")"

    expect 0 honecc explain
    assert_stdout '×  lto = (whole|full|thin) '
    expect 0 honecc explain --json
    assert_json 'any(.decisions[]; .knob == "lto" and .buys > 1)'
    expect 0 honecc verify --json
    assert_json '.verdict == "gain" and .goal == "time" and 1 < .low and .low <= .gain and .gain <= .high'
}

test_no_gain_leaves_the_build_as_it_was() {
    echo 'int main(void) { return 0; }' >main.c
    "$CLANG" -O3 main.c -o plain
    expect 0 honecc tune --build "$CLANG -O3 main.c -o app" --run './app && sleep 0.05' --evals 3 --json
    assert_json '.verdict == "no-gain" and .gain == 1'
    assert_absent honecc-recipe
    assert_same app plain
}

test_an_earlier_recipe_stays_unless_beaten() {
    copy_counter
    earlier_recipe '{"lto": "full", "enable-pre": "false"}'
    expect 0 honecc tune --build "$MAKE" --run "$RUN" --strategy local --evals 1
    assert_stdout 'Nothing beat the earlier recipe'
    [[ $(jq -c .build honecc-recipe/recipe.json) == '{"enable-pre":"false","lto":"full"}' ]]
    earlier_recipe '{"opt": "1"}'
    tune_counter --evals 2
    jq -e '.build.lto and .build.opt != "1"' honecc-recipe/recipe.json
}

test_an_earlier_recipe_keeps_its_own_profile() {
    tuned_counter
    local profile
    profile=$(jq .profile honecc-recipe/recipe.json)
    RUN='./app 11000000' tune_counter --evals 1
    assert_json '.verdict == "gain"'
    [[ $(jq .profile honecc-recipe/recipe.json) == "$profile" ]]
}

test_a_winner_that_fails_the_check_gives_way_to_the_next_best() {
    copy_counter
    # Optimised for size it skips all work and fails without an argument; LTO saves only a part of the work.
    cat >main.c <<'END'
#include "counter.h"
int main(int argc, char **argv) {
#ifdef __OPTIMIZE_SIZE__
    return argc == 1;
#endif
    for (volatile int i = 0; i < 10000000; i = i + 1) {}
    return work(argc * 30000000) < 0;
}
END
    earlier_recipe '{"opt": "s"}'
    # A header that every build generates anew must not be taken for an edit.
    MAKE="date '+// %N' >stamp.h && $MAKE CFLAGS='-O2 -include stamp.h'"
    tune_counter --evals 2 --check ./app
    assert_stderr 'your check fails with it'
    assert_json '.verdict == "gain" and .rejected_by.check == 1'
    jq -e '.build.lto and .build.opt != "s"' honecc-recipe/recipe.json
    ./app
}

test_a_check_that_no_candidate_passes_leaves_no_recipe() {
    copy_counter
    make -s CC="$CLANG"
    cp app plain
    tune_counter --evals 1 --check 'cmp app plain'
    assert_json '.verdict == "no-gain" and .rejected_by.check == 1'
    assert_absent honecc-recipe
    assert_same app plain
}

# Optimised for size, `app fast` does a twentieth of its work and `app slow` three times as much.
write_lopsided_program() {
    cat >main.c <<'END'
#ifdef __OPTIMIZE_SIZE__
enum { FAST = 1, SLOW = 60 };
#else
enum { FAST = 20, SLOW = 20 };
#endif
int main(int argc, char **argv) {
    for (volatile long i = 0; i < 1000000L * (argv[1][0] == 'f' ? FAST : SLOW); i = i + 1) {}
}
END
    earlier_recipe '{"opt": "s"}'
    MAKE="$CLANG -O2 main.c -o app"
}

test_the_winner_may_slow_no_workload() {
    write_lopsided_program
    RUN='./app fast' tune_counter --run './app slow' --evals 1
    assert_json '.verdict == "no-gain"'
    RUN='./app fast' tune_counter --run './app faster' --evals 1
    assert_json '.verdict == "gain" and (.workloads | length == 2 and all(.gain > 1))'
}

# labels: sanitized
test_verify_finds_a_loss_and_a_mismatch() {
    write_lopsided_program
    RUN='./app fast' tune_counter --evals 1
    expect 1 honecc verify --run './app slow' --json
    assert_json '.verdict == "loss" and .high < 1'
    expect 1 honecc verify --check "$CLANG -O2 -c main.c -o check.o && HONECC_RECIPE=off $CLANG -O2 main.c -o plain && cmp app plain" --json
    assert_json '.verdict == "mismatch"'
    sed -i 's/{}$/{}\n    __builtin_printf("%d\\n", FAST);/' main.c
    expect 1 honecc verify
    assert_stdout 'Mismatch: the standard output differs'
    [[ $(./app fast) == 20 ]]
    expect 0 honecc verify --build "$CLANG -O0 -g main.c -o app"
    assert_stdout 'the recipe changes nothing'
}

test_misbehaving_candidates_are_rejected_and_leave_nothing_running() {
    cp "$TESTS/fixtures/misbehave.c" main.c
    local way cause
    for way in crash:status hang:timeout flood:flood memory:memory wrong:output compiler:build; do
        cause=${way#*:} way=${way%:*}
        earlier_recipe '{"opt": "s"}'
        if [[ $way == compiler ]]; then
            MAKE="$CLANG -O2 -DCRASH_COMPILER main.c -o app"
        else
            MAKE='gcc -O2 main.c -o app'
            edit_recipe '.compiler = "gcc 1"'
        fi
        RUN="./app $way" tune_counter --evals 2 --method paired
        assert_json ".candidates == 2 and .rejected == 1 and .rejected_by.$cause == 1"
        nothing_left_running || fail "a process outlived the tuning: $way"
    done
}

# labels: sanitized
test_a_wrong_output_file_is_rejected_and_the_real_one_untouched() {
    cp "$TESTS/fixtures/misbehave.c" main.c
    earlier_recipe '{"opt": "s"}'
    echo precious >result
    MAKE="$CLANG -O2 main.c -o app" RUN='./app wrong >result' tune_counter --output result --evals 1
    assert_json '.rejected_by.output == 1'
    assert_stderr 'too short to time'
    assert_stderr 'the earlier recipe is no longer valid'
    [[ $(cat result) == precious ]]
}

test_random_search_is_repeated_by_its_seed() {
    copy_counter
    local folder
    for folder in 1 again 2; do
        mkdir "$TOP/$folder" && cp ./* "$TOP/$folder"
        (
            cd "$TOP/$folder" || exit
            HONECC_SAMPLING=off MAKE='make -B CC=gcc' RUN='./app 1000' STRATEGY=random \
                tune_counter --evals 3 --jobs 1 --seed "${folder/again/1}"
            query_store 'SELECT point FROM trials ORDER BY point' >"$TOP/points-$folder"
        )
    done
    assert_same "$TOP/points-1" "$TOP/points-again"
    assert_different "$TOP/points-1" "$TOP/points-2"
}

test_honecc_ini_works_as_people_save_it() {
    copy_counter
    {
        printf '\xEF\xBB\xBF; tuning\r\n[Tune]\r\n  Build = "%s"\r\n' "$MAKE"
        printf '  run: true ; %s # %0300d\r\n' "$RUN" 0
        printf '  expect_status = 0\r\nevals = 1 ; quick\r\nJSON = True\r\nrecipe = my recipe  # commit it'
    } >honecc.ini
    expect 0 honecc tune
    assert_json '.verdict == "gain" and .candidates == 1'
    [[ -f 'my recipe/recipe.json' ]]
    rm -r .honecc
    expect 0 honecc verify
    assert_json '.verdict == "gain"'
}

test_the_live_line_is_for_terminals_only() {
    copy_counter
    MAKE='make -B CC=gcc' tune_counter --evals 1
    assert_stderr_lacks $'\033|\r'
    expect 0 env TERM=xterm NO_COLOR=1 script -qec \
        "honecc tune --build '$MAKE' --run '$RUN' --strategy local --evals 2 --budget 5m" /dev/null
    assert_stdout '\| [0-9]:[0-9]{2} left \| best so far [0-9.]+×'
    ! grep -q $'\033\\[[0-9]*m' "$OUT" || fail "colour despite NO_COLOR"
}

# with_unrun_sources COMPILER: tunes the counter beside sources that only another workload would run.
with_unrun_sources() {
    local k
    copy_counter
    for k in {1..8}; do
        echo "int other$k(int n) { int sum = 0; while (n--) sum += n * n % ($k + 2); return sum; }" >"other$k.c"
    done
    echo 'const int table[] = {1, 2};' >table.c
    printf '%s\n' "$1 -O2 -c ./*.c && $1 -O2 ./*.o -o app" >build.sh
    sh build.sh
    mv other1.o "$TOP/plain.o"
    MAKE='sh build.sh' tune_counter --evals 1
    assert_json '.verdict == "gain"'
    assert_stderr 'runs nothing of 8 of the 12 sources'
    [[ $(jq -c '[.sources[][]]' honecc-recipe/recipe.json) == '["main.c","step.c","table.c","work.c"]' ]]
    assert_same other1.o "$TOP/plain.o"
    assert_shipped_was_measured
}

test_sources_that_never_run_stay_as_they_are_under_clang() { with_unrun_sources "$CLANG"; }
test_sources_that_never_run_stay_as_they_are_under_gcc() { with_unrun_sources gcc; }
