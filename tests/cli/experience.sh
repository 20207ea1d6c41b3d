# shellcheck shell=bash
# The store of experience, and what a later tuning gets from it. The goal is size, so no timing decides.

export HONECC_EXPERIENCE=own

# tune_in FOLDER OPTION...
tune_in() {
    mkdir -p "$1" && cp "$TESTS/fixtures/small-callee.c" "$1"
    (cd "$1" && honecc tune --build "$CLANG -O2 -D${1^^} small-callee.c -o app" --artifact app --goal size --evals 1 "${@:2}")
}

tunings() { honecc experience export "$TOP/export.json" --json | jq .tunings; }

# labels: plain
test_two_tunings_add_at_once_and_one_can_opt_out() {
    tune_in first &
    tune_in second --limit 'size<=1M'
    wait $!
    [[ $(tunings) == 2 ]]
    jq -e '[.tunings[] | select(.gain > 1 and .winners[0] != [] and ([.effects[]] | max) > 0) | .program]
        | sort == ["first", "second"]' "$TOP/export.json"
    expect 1 grep small-callee "$TOP/export.json"
    expect 0 tune_in third --limit 'size<=2M' --no-experience
    assert_stderr_lacks experience
    [[ $(tunings) == 2 ]]
}

# labels: plain
test_what_won_for_a_teammate_is_tried_early_and_nothing_unallowed_is() {
    tune_in theirs
    tunings
    jq '.tunings[0].winners = [["opt=s", "fast-math=on", "native=on", "plugin=x.so",
        "formula.inline=size < 99", "disable-lsr=true"]]' \
        "$TOP/export.json" | sed '1s/^/\xef\xbb\xbf/; s/$/\r/' >'their file.JSON'
    export XDG_DATA_HOME=$TOP/mine
    expect 0 honecc experience import 'their file.JSON'
    assert_stdout '^1 tuning taken'
    cp theirs/small-callee.c .
    expect 0 honecc tune small-callee.c --goal size --evals 2 --jobs 1
    assert_stderr 'theirs. is most like this one'
    [[ $(query_store 'SELECT point FROM trials WHERE rowid = 2' | cut -f1,2 | sort | xargs) \
        == 'disable-lsr true formula.inline size < 99 opt s' ]]
}

# labels: sanitized quick
test_a_damaged_import_changes_nothing() {
    expect 0 honecc experience import "$TESTS/../models/experience.json" --json
    assert_json '.tunings >= 40'
    local damage store=$XDG_DATA_HOME/honecc/experience.sqlite
    cp "$store" before
    for damage in '.tunings[9].whole |= .[1:]' '.tunings[9].effects.x = 1' '.tunings[9].winners = [[1]]' \
        '.tunings[9].program = "\u001b[2J"' '.tunings[9].goal = "fame"' '.tunings[9].gain = 1e305' \
        '.tunings = {}' 'del(.kind)' '.version = 99'; do
        jq ".tunings[0].id = \"0123456789abcdef\" | $damage" "$TESTS/../models/experience.json" >damaged.json
        expect 2 honecc experience import damaged.json
        assert_stderr 'damaged.json' && assert_stderr 'Nothing is imported'
    done
    assert_stderr upgrade
    head -c 9000 "$TESTS/../models/experience.json" >short.json
    expect 2 honecc experience import short.json
    assert_same "$store" before
    expect 2 honecc experience export damaged.json
    jq -e '.version == 99' damaged.json
}

test_a_store_that_cannot_be_used_costs_a_warning_and_is_left_alone() {
    mkdir -p "$XDG_DATA_HOME/honecc"
    local store=$XDG_DATA_HOME/honecc/experience.sqlite
    sqlite3 "$store" 'PRAGMA user_version = 99; CREATE TABLE future (x)'
    cp "$store" before
    expect 0 tune_in here --json
    assert_json '.verdict == "gain"'
    assert_one_warning && assert_stderr 'without experience.*version 99'
    assert_same "$store" before
}

# labels: plain
test_a_suggestion_for_any_goal_builds_and_behaves_alike() {
    unset HONECC_EXPERIENCE
    copy_counter
    $MAKE -s && $RUN >expected
    local goal
    for goal in time size compile-time energy worst-case; do
        expect 0 honecc suggest --build "$MAKE" --goal "$goal" --recipe "$goal" --json
        assert_json ".goal == \"$goal\" and .unchecked and .decisions > 0"
        assert_stderr 'most like this one' && assert_stderr_lacks warning
        assert_output_file expected sh -c "$RUN"
        expect 1 grep pgo "$goal/recipe.json"
    done
    jq -e '.build.opt == "1" and .build.skim == null' compile-time/recipe.json
    jq -e '.build.lto' time/recipe.json
}
