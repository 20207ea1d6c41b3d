# shellcheck shell=bash
# shellcheck disable=SC2016
# The files that a workload writes, which are compared though no --output names them.

# A program that runs the script `usual`, or `other` if it was compiled for size.
two_scripts() {
    cat >main.c <<'END'
#include <stdlib.h>
int main(void) {
#ifdef __OPTIMIZE_SIZE__
    return system("sh other") != 0;
#else
    return system("sh usual") != 0;
#endif
}
END
    COMPILER=${1:-$CLANG}
}

# write_scripts USUAL OTHER: writes them, and a recipe under which the program runs the second.
write_scripts() {
    echo "$1" >usual
    echo "$2" >other
    blank_recipe "$COMPILER" -O2 main.c
    edit_recipe '.build = {opt: "s"}'
}

verify() { honecc verify --build "$COMPILER -O2 main.c -o app" --run ./app --budget 5s "$@"; }
tune() { MAKE="$COMPILER -O2 main.c -o app" RUN=./app tune_counter --evals 1; }

# assert_mismatch USUAL OTHER MESSAGE OPTION...
assert_mismatch() {
    write_scripts "$1" "$2"
    expect 1 verify "${@:4}"
    assert_stdout "^Mismatch: .*$3"
}

# assert_match USUAL OTHER OPTION...: the second is the quicker by far, so that no timing finds a loss.
assert_match() {
    write_scripts "$1; sleep 0.05" "$2"
    expect 0 verify "${@:3}"
}

a_wrong_file_is_rejected() {
    local compiler
    for compiler in "$CLANG" gcc; do
        two_scripts "$compiler"
        write_scripts 'echo 1 >result' 'echo 2 >result'
        echo precious >result
        tune
        assert_json '.rejected_by.output == 1 and .files_compared == 1 and .files_left_out == [] and (.status_only | not)'
        assert_stderr_lacks 'without PGO'
        [[ $(cat result) == precious ]]
    done
}

# labels: plain
test_a_wrong_file_is_rejected_in_an_overlay() {
    need_mounts
    a_wrong_file_is_rejected
}

# labels: plain
test_a_wrong_file_is_rejected_in_a_copy() { HONECC_VIEWS=copy a_wrong_file_is_rejected; }

every_kind_of_change_counts() {
    two_scripts
    mkdir -p data/deep
    echo 1 >data/deep/old
    assert_mismatch true 'echo 1 >extra' 'extra is written by one run and not by the other'
    assert_mismatch 'echo 1 >data/deep/old' true 'data/deep/old is written by one run'
    assert_mismatch 'ln -s a link' 'ln -s b link' 'link differs'
    assert_mismatch 'ln -s a link' 'printf a >link' 'link is a link after one run and a file after the other'
    assert_mismatch true 'rm -rf data' 'data/deep/old is deleted by one run'
    assert_mismatch true 'rm -rf data; mkdir -p data/deep' 'data/deep/old is deleted by one run'
    assert_mismatch true 'rm made' 'made is deleted by one run' --prepare 'echo 1 >made'
    assert_mismatch 'echo 1 >../beside' 'echo 2 >../beside' 'beside differs'
    assert_mismatch "echo 1 >'$TOP/out'" true "$TOP/out is written by one run"
    assert_match 'rm -r data' 'rm data/deep/old; echo 1 >brief; rm brief' --json
    assert_json '.files_compared == 1'
}

# labels: plain
test_every_kind_of_change_counts_in_an_overlay() {
    need_mounts
    every_kind_of_change_counts
}

# labels: plain
test_every_kind_of_change_counts_in_a_copy() { HONECC_VIEWS=copy every_kind_of_change_counts; }

test_ignore_and_tolerance_apply_to_files() {
    two_scripts
    assert_match 'printf "took 1\n1.00\n" >result' 'printf "took 2\n1.01\n" >result' --ignore '^took' --tolerance 0.02
    assert_stdout 'same output'
    assert_mismatch 'echo 1.00 >result' 'echo 1.03 >result' 'result differs' --tolerance 0.02
}

test_what_is_prepared_or_cached_and_the_program_itself_are_no_output() {
    two_scripts
    mkdir -p "$XDG_CACHE_HOME"
    assert_match 'echo 1 >"$XDG_CACHE_HOME/entry"; cp app installed' 'echo 2 >"$XDG_CACHE_HOME/entry"; cp app installed' \
        --prepare 'echo $$ >prepared' --json
    assert_json '.files_left_out == []'
}

# labels: plain
test_files_that_vary_are_named_once_and_left_out() {
    local noise='date +%s >time; echo 1 >run-$$.log; mkdir job.$$; echo 1 >job.$$/part; echo 1 >"$TMPDIR/out.$$"' views
    two_scripts
    for views in mount copy; do
        export HONECC_VIEWS=$views
        assert_match "$noise; echo 1 >run-all.log" "$noise; echo 1 >run-all.log" --json
        assert_json '.files_compared == 1 and .files_left_out == [env.TMPDIR + "/out.*", "job.*", "run-*.log", "time"]'
        [[ $(grep -c 'not compared.*run-\*\.log' "$ERR") == 1 ]] || fail "not named exactly once"
        assert_mismatch "$noise; echo 1 >run-all.log" "$noise; echo 2 >run-all.log" 'run-all.log differs'
        assert_stdout '^Not compared.*job\.\*, run-\*\.log, time$'
        assert_mismatch "$noise" "$noise; echo 1 >extra" 'extra is written by one run'
    done
    expect 0 honecc report -o -
    assert_stdout '<li>run-\*\.log'
    write_scripts 'echo $$ >log' true
    expect 1 verify --output log
    assert_stderr 'varies from one run to the next: log differs'
}

# The file stays the same for the first runs, as one that holds the date would.
test_a_file_that_varies_only_later_is_left_out_then() {
    local late='echo >>"$XDG_CACHE_HOME/runs"; [ $(wc -l <"$XDG_CACHE_HOME/runs") -lt 6 ] && echo old >date || echo new >date'
    two_scripts
    mkdir -p "$XDG_CACHE_HOME"
    assert_match "$late; echo 1 >result" "$late; echo 1 >result" --json
    assert_json '.files_left_out == ["date"] and .files_compared == 1'
    assert_stderr 'not compared.*: date$'
    rm "$XDG_CACHE_HOME/runs"
    late='echo >>"$XDG_CACHE_HOME/runs"; [ $(wc -l <"$XDG_CACHE_HOME/runs") -lt 6 ] || echo 1 >late.$$'
    assert_match "$late" "$late" --json
    assert_json '.files_left_out | index("late.*")'
}

# labels: plain
test_nothing_to_compare_is_never_called_the_same_output() {
    two_scripts
    assert_match 'echo $$ >log; : >empty' 'echo $$ >log; : >empty'
    assert_stdout 'only the exit status was compared'
    assert_stderr 'only the exit status is compared'
    ! grep -q 'same output' "$OUT" || fail "it speaks of the same output"
    expect 0 honecc report -o -
    assert_stdout 'Only the exit status was compared'
    write_scripts 'echo $$ >log' false
    tune
    assert_json '.status_only and .files_left_out == ["log"]'
    expect 0 honecc compare 'echo 1; echo 1 >a' 'echo 2; : >b' --ignore '.*' --budget 1s
    assert_stdout ', only the exit status was compared; '
    expect 0 honecc compare 'echo 1' 'echo 1' --budget 1s --json
    assert_json '.status_only == false and .files_compared == 0'
}

test_compare_sees_files_with_and_without_a_view() {
    local views
    for views in mount copy; do
        export HONECC_VIEWS=$views
        expect 1 honecc compare 'echo 1 >out' 'echo 2 >out'
        assert_stderr 'do not behave alike: out differs'
        expect 1 honecc compare true "echo 1 >'$TOP/out'"
        assert_stderr "$TOP/out is written by one run"
        expect 0 honecc compare 'echo 1 >out; echo 1 >tmp$$' 'echo 1 >out; echo 1 >tmp$$' --budget 2s
        assert_stdout ', same output; '
        assert_stdout '^Not compared.*: tmp\*$'
    done
}

# A release that compared no files stored its trials as if the workload wrote none.
# labels: plain
test_trials_are_resumed_only_if_their_files_were_compared_alike() {
    two_scripts
    write_scripts 'echo 1' 'echo 2'
    tune
    write_scripts 'echo 1; date +%s >log; echo 1 >result' 'echo 2'
    tune
    assert_json '.resumed == 0'
    write_scripts 'echo 1; date +%s >log; echo 1 >result' 'echo 2'
    tune
    assert_json '.resumed > 0'
}
