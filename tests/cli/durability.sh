# shellcheck shell=bash
# Nothing is lost: not to Ctrl-C, kill -9, a full disk or a second tuning.
# default labels: sanitized quick

start_long_tuning() {
    : >"$ERR"
    honecc tune --build "$MAKE" --run "$RUN" --budget 10m >"$OUT" 2>"$ERR" &
    TUNING=$!
}

has_trials() { (($(query_store 'SELECT count(*) FROM trials') >= $1)); }

store_is_whole() { [[ $(query_store 'PRAGMA integrity_check') == ok ]] || fail "the store is damaged"; }

# labels: plain
test_ctrl_c_keeps_the_work_and_running_again_goes_on() {
    copy_counter
    start_long_tuning
    wait_until grep -q searching "$ERR"
    wait_until has_trials 3
    kill -INT "$TUNING"
    local status=0
    wait "$TUNING" || status=$?
    ((status == 130)) || fail "status $status"
    assert_stderr 'candidates are kept'
    nothing_left_running
    query_store 'SELECT rowid, point FROM trials ORDER BY rowid' >"$TOP/kept"
    STRATEGY=learning tune_counter --evals 1
    assert_json '.verdict == "gain" and .resumed >= 3 and .candidates == .resumed + 1'
    # A trial that is measured again is stored again, under a new row number.
    assert_same "$TOP/kept" <(query_store 'SELECT rowid, point FROM trials ORDER BY rowid' | head -c "$(wc -c <"$TOP/kept")")
}

# labels: plain
test_kill_9_in_any_phase_leaves_the_recipe_and_the_store_whole() {
    tuned_counter
    cp -R honecc-recipe "$TOP/before"
    local phase
    for phase in recording calibrating 'checking the replay' 'taking a profile' searching 'with the recipe' confirming; do
        honecc tune --build "$MAKE" --run "$RUN" --strategy local --evals 1 >"$OUT" 2> >(
            exec 2>/dev/null
            grep -qm1 "$phase" && kill -KILL "$(<"$TOP/pid")"
        ) &
        echo $! >"$TOP/pid"
        local status=0
        wait $! || status=$?
        ((status == 137 || status == 141)) || fail "status $status in: $phase"
        wait_until nothing_left_running
        diff -r "$TOP/before" honecc-recipe
        store_is_whole
    done
    tune_counter --evals 1
    assert_json '.verdict == "gain" and .resumed > 0'
}

# labels: plain
test_a_second_tuning_in_the_same_folder_is_refused() {
    copy_counter
    honecc tune --build "$MAKE && touch built && while test -e hold; do sleep 0.1; done" \
        --clean 'test -e built || touch hold' --run "$RUN" --evals 1 --json >"$TOP/first" 2>/dev/null &
    wait_until test -e built
    expect 3 honecc tune --build "$MAKE" --run "$RUN"
    assert_stderr 'another honecc is already at work'
    rm hold
    wait $!
    jq -e '.verdict == "gain"' "$TOP/first"
}

# Runs in a mount namespace, with the project on a small disk.
tune_with_room_for() {
    local kib
    for kib in "$@"; do
        rm -f filler
        head -c "$((($(df -k --output=avail . | tail -n 1) - kib) * 1024))" /dev/zero >filler
        local status=0
        honecc tune --build "$MAKE" --run "$RUN" --evals 2 >"$OUT" 2>"$ERR" || status=$?
        ((status == 0)) || assert_stderr 'No space left|disk is full|disk has room'
        ((status == 0 || status == 1 || status == 3)) || fail "status $status with $kib KiB"
        ((status == 0)) || diff -r "$TOP/before" honecc-recipe
        echo "$status" >>"$TOP/statuses"
        rm filler
        store_is_whole
        expect 0 honecc explain
    done
}

# labels: plain
test_a_full_disk_leaves_the_recipe_and_the_store_whole() {
    need_mounts
    tuned_counter
    tune_counter --evals 1
    cp -R honecc-recipe "$TOP/before"
    mkdir "$TOP/small"
    export TOP OUT ERR MAKE RUN
    # shellcheck disable=SC2016 # for the inner shell
    unshare -Urm bash -euc "$(declare -f)"'
        mount -t tmpfs -o size=8m tmpfs "$TOP/small"
        export TMPDIR=$TOP/small/tmp && mkdir "$TMPDIR"
        cp -R . "$TOP/small/project" && cd "$TOP/small/project"
        tune_with_room_for 0 30 70 120 200 330'
    grep -q 3 "$TOP/statuses"
}

test_a_newer_store_is_refused_and_left_untouched() {
    copy_counter
    mkdir .honecc
    query_store 'PRAGMA user_version = 2; CREATE TABLE future (x)'
    cp .honecc/store.sqlite "$TOP/before"
    expect 2 honecc tune --build "$MAKE" --run "$RUN"
    assert_stderr 'newer honecc'
    assert_same .honecc/store.sqlite "$TOP/before"
}

RELEASED=$TESTS/fixtures/released

# use_released FILE: that recipe, for the compiler and target of the one in use, which it replaces.
use_released() {
    jq --slurpfile now honecc-recipe/recipe.json '. + ($now[0] | {compiler, target})' "$RELEASED/$1" >released.json
    cp released.json honecc-recipe/recipe.json
}

# `explain` lists every decision of the released recipe, and no other. Its JSON is left in $OUT.
assert_all_decisions_are_read() {
    local decisions
    decisions=$(jq -c '[.build, .files[], .functions[][].decisions | to_entries[] | [.key, .value]]' released.json)
    expect 0 honecc explain --json
    assert_json "([.decisions[] | [.knob, .value]] | sort) == ($decisions | sort)"
}

# The recipes of versions 2 and 3 know this source as medley.c.
copy_released_source() { cp "$TESTS/fixtures/many-passes.c" medley.c; }

# labels: sanitized
test_the_recipe_and_the_store_of_version_1_still_work() {
    copy_counter
    blank_recipe "$CLANG" -O2
    use_released recipe-1.json
    mkdir .honecc && sqlite3 .honecc/store.sqlite <"$RELEASED/store-1.sql"
    # The store knows the last tuning's commands.
    expect 0 honecc verify --json
    assert_json '.verdict == "gain" and .decisions == 2'
    assert_same honecc-recipe/recipe.json released.json
    [[ $(query_store 'SELECT count(*) FROM trials') == 3 ]]
}

test_a_recipe_of_version_2_still_finds_its_functions_and_loops() {
    copy_released_source
    blank_recipe "$CLANG" -O3
    use_released recipe-2.json
    expect 0 honecc "$CLANG" -O3 medley.c -o app
    assert_stderr_lacks .
    [[ $(code_of app sum) == *prefetch* && $(code_of app squares) == *imul* && $(code_of app squares) != *xmm* ]]
}

# The fixture has every kind of decision of its version. `expected` is what the plain build prints.
use_recipe_of_version_3() {
    copy_released_source
    echo 'int cold(int n) { return n / 10; }' >cold.c
    "$CLANG" -O3 medley.c cold.c -o plain
    ./plain >expected
    blank_recipe "$CLANG" -O3
    use_released recipe-3/recipe.json
    cp "$RELEASED"/recipe-3/*.gcdas honecc-recipe
}

test_a_recipe_of_version_3_is_read_whole_and_builds_with_its_profile() {
    use_recipe_of_version_3
    assert_all_decisions_are_read
    assert_json '.goal == "size" and .unchecked'
    [[ "gcc $(gcc -dumpfullversion)" == "$(jq -r .other released.json)" ]] ||
        skip "the profile is for another version of GCC"
    expect 0 honecc "$CLANG" -O3 -c medley.c cold.c
    assert_stderr_lacks .
    expect 0 honecc "$CLANG" -O3 medley.o cold.o -o app
    # Clang folds the constructor away and GCC does not, so a guard keeps the file from LTO.
    assert_one_warning
    assert_stderr 'medley.c is kept out of LTO'
    # fast-math may change the last word, which is a sum of floats.
    ./app >found
    assert_same <(cut -d' ' -f1,2 found) <(cut -d' ' -f1,2 expected)
    # A changed function is found out only if the profile is really read.
    sed -i 's/total += (i \* i) ^ count;/if (i % 3) &/' medley.c
    expect 0 honecc "$CLANG" -O3 -c medley.c
    assert_stderr 'compiled without their profile'
}

test_a_recipe_of_version_3_still_applies_its_decisions_for_clang() {
    use_recipe_of_version_3
    "$CLANG" -Oz -c cold.c -o small.o
    # These choose GCC, or change the sum.
    edit_recipe 'del(.profile, .build["pgo", "compiler", "native", "fast-math"])'
    expect 0 honecc "$CLANG" -O3 -c medley.c cold.c
    assert_stderr_lacks .
    assert_same <(code_of cold.o cold) <(code_of small.o cold)
    expect 0 honecc "$CLANG" -O3 medley.o cold.o -o app
    assert_stderr_lacks .
    assert_output_file expected ./app
    [[ $(code_of app sum) == *prefetch* && $(code_of app squares) == *imul* && $(code_of app squares) != *xmm* ]]
}

# refuses_newer FILE HONECC_ARGS...
refuses_newer() {
    cp "$1" "$TOP/before"
    expect 2 honecc "${@:2}"
    assert_stderr upgrade
    assert_same "$1" "$TOP/before"
}

test_a_recipe_of_version_4_is_read_whole_and_builds_with_its_profile() {
    copy_counter
    blank_recipe "$CLANG" -O2
    use_released recipe-4/recipe.json
    cp "$RELEASED"/recipe-4/*.profdata honecc-recipe
    assert_all_decisions_are_read
    assert_json '.goal == "energy" and any(.decisions[]; .place == "work.c:5")'
    assert_json ".gain == $(jq .measured.gain released.json)"
    expect 0 make -s CC="honecc $CLANG"
    assert_one_warning
    assert_stderr 'goes without merge-functions'
    # Its loop is unrolled around a call, which the plain build never does.
    [[ $(./app 1001) == 3003 && $(code_of app work | grep -c call) -gt 1 ]]
}

test_a_recipe_of_version_5_is_read_whole_and_leaves_a_file_unoptimised() {
    copy_counter
    blank_recipe "$CLANG" -O2
    use_released recipe-5.json
    expect 0 honecc explain --json
    assert_json '[.decisions[] | [.knob, .value]] == [["bare", "0.1"], ["passes", "off"]]'
    expect 0 make -s CC="honecc $CLANG"
    assert_stderr_lacks .
    [[ $(./app 1001) == 3003 && $(code_of app step) == *'(%rbp)'* && $(code_of app work) != *'(%rbp)'* ]]
    edit_recipe '.version = 8'
    refuses_newer honecc-recipe/recipe.json tune --build "$MAKE" --run "$RUN"
}

test_a_recipe_of_version_6_is_read_whole_and_does_not_warn_of_what_it_excludes() {
    copy_counter
    echo 'int tool(void) { return 0; }' >apart.c
    cat >build.sh <<END
honecc $CLANG -O2 -c main.c work.c step.c
honecc $CLANG -O2 -fno-lto -c apart.c
honecc $CLANG main.o work.o step.o apart.o -o app
END
    blank_recipe "$CLANG" -O2
    use_released recipe-6.json
    assert_all_decisions_are_read
    assert_json ".excluded == $(jq -c .excluded released.json)"
    expect 0 sh -e build.sh
    assert_stderr_lacks .
    assert_output_words 3003 ./app 1001
    # Only LTO can inline step().
    [[ $(code_of app work) && $(code_of app work) != *'<step'* ]]
    edit_recipe '.excluded = []'
    expect 0 sh -e build.sh
    assert_stderr 'apart.c is kept out of LTO'
}

test_kernels_of_version_1_are_read_whole() {
    mkdir honecc-recipe && cp "$RELEASED/kernels-1.json" honecc-recipe/kernels.json
    expect 0 honecc explain --json
    assert_json '.kernels | length == 1 and (.[0] | .kernel == "product" and .decisions == ["items.x=16", "constant.width=256"] and
        .replay.gain == 20.7499 and (.diff | contains("sum_lane15")))'
    jq '.version = 3' "$RELEASED/kernels-1.json" >honecc-recipe/kernels.json
    refuses_newer honecc-recipe/kernels.json cl tune -- true
}

# labels: plain
test_a_store_of_version_1_keeps_its_rows_and_takes_more() {
    copy_counter
    earlier_recipe '{"lto": "full"}'
    mkdir .honecc && cp "$RELEASED/store-1.sqlite" .honecc/store.sqlite
    local rows='SELECT tuning, hex(point), state, gain FROM trials; SELECT * FROM pairs'
    query_store "$rows" | sort >before
    [[ $(wc -l <before) == 64 ]]
    RUN='./app 9000000' tune_counter --evals 1
    has_trials 5
    assert_same before <(query_store "$rows" | sort | comm -12 before -)
}

# Random search has no presets, so only the store can give it PGO with LTO as its one candidate.
# labels: plain
test_an_interrupted_tuning_of_an_earlier_release_resumes_from_its_best_candidate() {
    copy_counter
    mkdir .honecc && cp "$RELEASED/store-1.sqlite" .honecc/store.sqlite
    STRATEGY=random tune_counter --evals 1
    assert_stderr 'resuming from the best candidate of an earlier release'
    assert_json '.verdict == "gain" and [.proposers[].name] == ["resumed"]'
    [[ $(query_store 'SELECT point FROM trials WHERE rowid = 5') == *pgo*lto?whole* ]]

    rm -r honecc-recipe
    query_store 'DELETE FROM trials WHERE rowid < 5'
    RUN='./app 9000000' tune_counter --evals 1
    assert_stderr_lacks 'earlier release'
}

test_experience_of_version_1_comes_out_as_it_went_in() {
    expect 0 honecc experience import "$RELEASED/experience-1.json"
    expect 0 honecc experience export again.json
    assert_same <(jq -S .tunings again.json) <(jq -S .tunings "$RELEASED/experience-1.json")
    jq '.version = 3' "$RELEASED/experience-1.json" >newer.json
    refuses_newer newer.json experience import newer.json
    refuses_newer newer.json experience export newer.json
}

test_a_model_of_version_1_still_shrinks_the_program_that_it_learned_from() {
    mkdir programs && cp "$TESTS/fixtures/many-passes.c" programs
    expect 0 honecc eval programs --model "$RELEASED/model-1.safetensors" --json
    assert_json '.cost == "size" and .programs == 1 and .failures == 0 and .first > 1.1'
    sed 's/"version":"1"/"version":"2"/' "$RELEASED/model-1.safetensors" >newer
    refuses_newer newer eval programs --model newer
    refuses_newer newer train programs -o newer
}
