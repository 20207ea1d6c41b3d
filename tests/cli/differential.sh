# shellcheck shell=bash
# Generated projects are the same program under a recipe as without. bench/differential tries many more.
# default labels: plain

# differential STATUSES ARGUMENT...: the report of a difference is too long for `expect` to show.
differential() {
    local status=0
    BUILD=$BUILD "$TESTS/differential" "${@:2}" >"$OUT" 2>"$ERR" || status=$?
    cat "$ERR" >&2
    [[ $1 == *$status* ]] || fail "status $status: tests/differential ${*:2}"
}

# The seeds have both compilers. So many features in one project may rightly leave nothing to LTO.
test_every_feature_of_linking_is_kept_under_lto() {
    local group seeds=(5 16 33)
    for group in 0 1 2; do
        differential '0 3' --no-tuning --recipes 1 \
            --features "$("$TESTS/generate-project" --list | awk -v group=$group 'NR % 3 == group' | xargs)" "${seeds[group]}" 1
        assert_json '.builds == 1 and .different == []'
    done
}

test_a_generated_project_stays_the_same_when_tuned_and_still_gains_by_lto() {
    differential 0 --recipes 1 65 1
    assert_json '.builds == 2 and .different == [] and .lto.gcc > 0 and .lto.tuned > 0'
}

test_a_launcher_that_gives_up_lto_does_not_pass() {
    mkdir mock
    printf '%s\n' '#!/bin/sh' 'exec "$@"' >mock/honecc
    chmod +x mock/honecc
    PATH=$PWD/mock:$PATH differential 3 --no-tuning --recipes 1 --features weak 1 1
    assert_json '.builds == 1 and .different == []'
}
