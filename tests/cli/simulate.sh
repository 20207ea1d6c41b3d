# shellcheck shell=bash
# `simulate`, on spaces whose optimum is known by construction.
# default labels: sanitized quick

# A bowl in four knobs with its bottom at 1 ms. Some points are outside the space, and some fail.
write_bowl() {
    awk 'BEGIN {
        print "a,b,c,mode,status,time_ms"
        for (a = 1; a <= 12; a++) for (b = 1; b <= 12; b++) for (c = 1; c <= 12; c++) for (m = 0; m < 3; m++)
            if (a + b <= 18)
                printf "%d,%d,%d,%s,%s\n", a, b, c, substr("xyz", m + 1, 1), c == 12 ? "compile," : "ok," \
                    1 + 0.1 * ((a - 7) ^ 2 + (b - 3) ^ 2 + (c - m - 5) ^ 2) + 0.5 * (m != 2)
    }' >space.csv
}

fraction_of_optimum() {
    expect 0 honecc simulate space.csv --json "$@"
    jq .fraction_of_optimum "$OUT"
}

# labels: plain quick
test_the_learning_search_beats_random_search_with_and_without_noise() {
    write_bowl
    local noise
    for noise in 0 0.05; do
        jq -en "$(fraction_of_optimum --evals 50 --repeats 8 --noise $noise) as \$learned |
            \$learned > 0.93 and \$learned > 1.2 * $(fraction_of_optimum --evals 50 --repeats 40 --noise $noise --strategy random)"
    done
}

test_a_seed_repeats_a_run_and_tries_are_counted() {
    write_bowl
    [[ $(fraction_of_optimum --evals 12 --repeats 3) == "$(fraction_of_optimum --evals 12 --repeats 3)" ]]
    assert_json '.tries == 12'
    [[ $(fraction_of_optimum --evals 12 --repeats 3) != "$(fraction_of_optimum --evals 12 --repeats 3 --seed 2)" ]]
}

# labels: plain quick
test_the_fraction_is_of_true_times_and_a_failed_point_costs_a_try() {
    printf 'knob,status,time_ms\n1,ok,2\n2,ok,8\n3,runtime,\n' >space.csv
    [[ $(fraction_of_optimum --evals 100) == 1 ]]
    assert_json '.tries >= 3 and .tries < 4'
    # One try gets each row as often: (1 + 2/8 + 0) / 3.
    fraction_of_optimum --evals 1 --repeats 3000 --noise 0.5
    assert_json '.fraction_of_optimum > 0.39 and .fraction_of_optimum < 0.44'
}

test_a_space_is_read_as_people_save_it() {
    printf '\xEF\xBB\xBF"a; b";Status; TIME_MS\r\n\r\n"x ""1""";OK;1,5\r\n y ;ok;3\r\n;;\r\n' >space.csv
    [[ $(fraction_of_optimum) == 1 ]]
    assert_json '.points == 2'
}

test_a_title_comments_and_the_numbers_of_rows_are_left_out() {
    local text
    for text in 'Times, by me;;\n;;\na;b;time_ms\n1;1;2\n2;1;8' '# of today\n# a,b,time_ms\n1,1,2\n2,1,8' \
        'sep=;\r\na;time_ms;;\r\n1;2,0;;\r\n2;8;;' ',a,time_ms\n0,1,2\n1,2,8'; do
        printf '%b' "$text" >space.csv
        # One try gets each row as often: (1 + 2/8) / 2.
        fraction_of_optimum --evals 1 --repeats 1000
        assert_json '.points == 2 and .fraction_of_optimum > 0.58 and .fraction_of_optimum < 0.67'
    done
    printf ',a,time_ms\n0,1,2\n1,1,8' >space.csv
    expect 2 honecc simulate space.csv
    assert_stderr 'line 3: .* same point'
}

test_a_time_that_its_status_voids_is_warned_of() {
    printf 'a,status,time_ms\n1,ok,2\n2,ok.,1\n3,okay,1\n4,compile,\n' >space.csv
    [[ $(fraction_of_optimum) == 1 ]]
    assert_one_warning && assert_stderr "its status is 'ok.'"
}

test_a_bad_space_is_refused_with_its_line() {
    local text message
    while IFS='|' read -r text message; do
        printf '%b' "$text" >space.csv
        expect 2 honecc simulate space.csv
        assert_stderr "$message"
    done <<'END'
a,b\n1,2|no column is named time_ms
a,time_ms\n1,2\n2|line 3: it has 1 fields
a,time_ms\n1,nan|line 2: the time 'nan'
a,time_ms\n1,2\n1,3|same point
a,time_ms\n"1,2|never closed
a,time_ms\n"1\n2",2\n3,x|line 4: the time 'x'
a,time_ms\n1,2.5\n2,"1,500"|line 3: the time '1,500' has a ','
a,time_ms\n1,900\n2,"1,500"|beside 900, the ',' of the time '1,500'
a;time_ms\n1;1.500\n2;900|beside 900, the '.' of the time '1.500'
a,time_ms\n1,2 ms|with no unit
a,status,time_ms\n1,compile,|no row with the status ok
|no row
a\0,\0|UTF-16
END
    expect 2 honecc simulate absent.csv
    expect 2 honecc simulate space.csv --noise -1
}

# labels: plain
test_a_simulated_cluster_finds_as_much_in_far_less_time() {
    write_bowl
    fraction_of_optimum --evals 50 --repeats 8 --workers 1 >/dev/null
    cp "$OUT" one
    fraction_of_optimum --time 30 --repeats 40 --workers 16 >/dev/null
    assert_json ".time == 30 and .tries > 80 and .fraction_of_optimum > 0.93 and .time < $(jq .time one) / 6"
    # One worker takes three units for each build, and one for each pair of runs.
    jq -e '(.time - (3 * (.tries - 1) + .pairs) | fabs) < 0.02 * .time' one
}

test_a_proposer_can_be_left_out_and_an_unknown_one_is_refused() {
    { echo a,b,time_ms && for i in {0..399}; do echo "$((i / 20)),$((i % 20)),$((1 + (i * 37) % 101))"; done; } >space.csv
    expect 0 honecc simulate space.csv --evals 30 --repeats 3 --json
    mv "$OUT" whole
    expect 0 honecc simulate space.csv --evals 30 --repeats 3 --without surrogate --json
    assert_different "$OUT" whole
    expect 2 honecc simulate space.csv --without surogate
    assert_stderr surrogate
}
