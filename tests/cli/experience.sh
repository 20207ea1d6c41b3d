# shellcheck shell=bash
# The store of experience, and what a later tuning gets from it. The goal is size, so no timing decides.

export HONECC_EXPERIENCE=own

# tune_in FOLDER OPTION...
tune_in() {
    mkdir -p "$1" && cp "$TESTS/fixtures/picks.c" "$1"
    (cd "$1" && honecc tune --build "$CLANG -O2 -D${1^^} picks.c -o app" --artifact app --goal size --evals 1 "${@:2}")
}

tunings() { honecc experience export "$TOP/export.json" --json | jq .tunings; }

test_two_tunings_add_at_once_and_one_can_opt_out() {
    tune_in first &
    tune_in second --limit 'size<=1M'
    wait $!
    [[ $(tunings) == 2 ]]
    jq -e '[.tunings[] | select(.gain > 1 and .winners[0] != [] and ([.effects[]] | max) > 0) | .program] | sort == ["first", "second"]' "$TOP/export.json"
    expect 1 grep picks "$TOP/export.json"
    expect 0 tune_in third --limit 'size<=2M' --no-experience
    never_said experience
    [[ $(tunings) == 2 ]]
}

test_what_won_for_a_teammate_is_tried_early_and_nothing_unallowed_is() {
    tune_in theirs
    tunings
    jq '.tunings[0].winners = [["opt=s", "fast-math=on", "native=on", "plugin=x.so", "formula.inline=size < 99", "disable-lsr=true"]]' \
        "$TOP/export.json" | sed '1s/^/\xef\xbb\xbf/; s/$/\r/' >'their file.JSON'
    export XDG_DATA_HOME=$TOP/mine
    expect 0 honecc experience import 'their file.JSON'
    printed '^1 tuning taken'
    cp theirs/picks.c .
    expect 0 honecc tune picks.c --goal size --evals 2 --jobs 1
    said 'theirs. is most like this one'
    [[ $(store 'SELECT point FROM trials WHERE rowid = 2' | cut -f1,2 | sort | xargs) == 'disable-lsr true formula.inline size < 99 opt s' ]]
}

test_a_damaged_import_changes_nothing() {
    expect 0 honecc experience import "$TESTS/../models/experience.json" --json
    json '.tunings >= 40'
    local damage store=$XDG_DATA_HOME/honecc/experience.sqlite
    cp "$store" before
    for damage in '.tunings[9].whole |= .[1:]' '.tunings[9].effects.x = 1' '.tunings[9].winners = [[1]]' \
        '.tunings[9].program = "\u001b[2J"' '.tunings[9].goal = "fame"' '.tunings[9].gain = 1e305' '.tunings = {}' 'del(.kind)' '.version = 99'; do
        jq ".tunings[0].id = \"0123456789abcdef\" | $damage" "$TESTS/../models/experience.json" >damaged.json
        expect 2 honecc experience import damaged.json
        said 'damaged.json' && said 'Nothing is imported'
    done
    said upgrade
    head -c 9000 "$TESTS/../models/experience.json" >short.json
    expect 2 honecc experience import short.json
    same "$store" before
    expect 2 honecc experience export damaged.json
    jq -e '.version == 99' damaged.json
}

test_a_store_that_cannot_be_used_costs_a_warning_and_is_left_alone() {
    mkdir -p "$XDG_DATA_HOME/honecc"
    local store=$XDG_DATA_HOME/honecc/experience.sqlite
    sqlite3 "$store" 'PRAGMA user_version = 99; CREATE TABLE future (x)'
    cp "$store" before
    expect 0 tune_in here --json
    json '.verdict == "gain"'
    warned_once && said 'without experience.*version 99'
    same "$store" before
}

test_a_suggestion_for_any_goal_builds_and_behaves_alike() {
    unset HONECC_EXPERIENCE
    counter
    $MAKE -s && $RUN >expected
    local goal
    for goal in time size compile-time energy worst-case; do
        expect 0 honecc suggest --build "$MAKE" --goal "$goal" --recipe "$goal" --json
        json ".goal == \"$goal\" and .unchecked and .decisions > 0"
        said 'most like this one' && never_said warning
        outputs expected sh -c "$RUN"
        expect 1 grep pgo "$goal/recipe.json"
    done
    jq -e '.build.skim == "on"' compile-time/recipe.json
    jq -e '.build.lto' time/recipe.json
}
