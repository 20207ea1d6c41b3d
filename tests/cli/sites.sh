# shellcheck shell=bash
# The profile of hot functions and loops, surveys, and the records of sites in the user's experience.

export HONECC_EXPERIENCE=own

on_planted_sites() {
    needs_sampling
    cp "$TESTS/fixtures/planted-sites.c" .
    expect 0 honecc "$1" --build "$CLANG -O2 planted-sites.c -o app" --run './app 60' --json "${@:2}"
}

exported() { honecc experience export "$TOP/export.json" >/dev/null && jq -e "$1" "$TOP/export.json"; }

# The indices are those of SiteFeature.
SITES='[.site_records[].sites[].features | {trips: .[4], misses: .[20], strided: .[23], cache: .[25]}]'

test_a_survey_finds_what_hot_code_does_and_goes_on_where_it_stopped() {
    on_planted_sites survey --evals 1
    assert_json '.effects >= 3 and .new_effects == .effects'
    [[ ! -e honecc-recipe ]]

    exported "$SITES"' | any(.trips > 2.9 and .trips < 4.1 and .misses < 0.05 and .cache < 0.05)'
    exported "$SITES"' | any(.trips > 90000 and .misses > 0.1 and .strided > 0.95 and .cache < 0.1)'
    exported "$SITES"' | any(.trips > 9000 and .trips < 11000 and .misses < 0.05 and .strided < 0.05 and .cache > 0.7)'
    expect 1 grep -E 'planted-sites|coin_tosses' "$TOP/export.json"

    # With all else marked as measured, one function has two decisions left. Only one can change its code.
    jq --slurpfile all "$TESTS/../models/sites.json" '([$all[].site_records[].sites[].effects] | add) as $measured
        | .site_records[].sites[] |= (.effects = $measured | if .features[0] == 0 and .features[4] < 5
            then del(.effects["align-all-functions=5", "switch-peel-threshold=30"]) else . end)' "$TOP/export.json" >"$TOP/rest.json"
    honecc experience import "$TOP/rest.json"
    on_planted_sites survey --evals 4
    assert_json '.new_effects == 2'
    exported '.site_records[].sites[] | select(.features[0] == 0 and .features[4] < 5).effects
        | .["align-all-functions=5"][1] > 0 and .["switch-peel-threshold=30"] == [0, 0]'
}

# labels: plain
test_a_tuning_ranks_decisions_by_the_starting_records() {
    export HONECC_EXPERIENCE=on
    # The check refuses any winner, which spares the long measurement of a gain near 0.
    on_planted_sites tune --evals 1 --check "cp -n app '$TOP/first'; cmp app '$TOP/first'"
    assert_json 'any(.phases[]; .name == "site-profile")'
    assert_stderr 'ranked [0-9]+ decisions on hot functions and loops' && assert_stderr_lacks warning
}

# labels: sanitized quick
test_a_survey_refuses_what_it_cannot_measure() {
    local options
    for options in --no-experience '--goal size' '--limit size<=1M'; do
        # shellcheck disable=SC2086 # the options are words
        expect 2 honecc survey --build 'touch built' --run true $options
        assert_stderr 'a survey .*only'
    done
    [[ ! -e built ]]
}

# labels: sanitized quick
test_records_of_sites_are_shared_whole_or_not_at_all() {
    jq '.site_records |= .[:3]' "$TESTS/../models/sites.json" >theirs.json
    local damage
    for damage in '.features |= .[1:]' '.features[0] = "x"' '.effects.x = [0, 0]' '.effects["a=b"] = [0, -1]' \
        '.effects["a=b"] = [0]' '.key = 1' '.name = "main"'; do
        jq ".site_records[2].sites[0] |= ($damage)" theirs.json >damaged.json
        expect 2 honecc experience import damaged.json
        assert_stderr 'damaged.json: item 3 of "site_records"'
    done
    exported '.site_records == []'
    expect 0 honecc experience import theirs.json
    assert_stdout '3 records of sites'
    exported '.version == 2'
    assert_same <(jq -S .site_records "$TOP/export.json") <(jq -S .site_records theirs.json)
}

# labels: sanitized quick
test_explain_gives_the_reason_for_a_decision() {
    cp "$TESTS/fixtures/many-passes.c" .
    blank_recipe "$CLANG" -O3 many-passes.c
    set_function_decisions many-passes.c sum '{"loop.1.width": "1"}'
    edit_recipe '.measured = {gain: 1.1, reasons: {"many-passes.c:sum:loop.1.width": "this loop runs 3 times"}}'
    expect 0 honecc explain
    assert_stdout '^ +this loop runs 3 times$'
    expect 0 honecc explain --json
    assert_json '.decisions[0].reason == "this loop runs 3 times"'
}
