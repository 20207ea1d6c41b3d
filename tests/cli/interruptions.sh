# shellcheck shell=bash
# After a tuning is cut short, or its sources are edited, the tree and the store can still be trusted.
# default labels: plain

# A counter with a file that takes a while to write, and a library that is checked in.
write_project() {
    copy_counter
    echo 'int vendor(void) { return 1; }' | gcc -x c -c - -o vendor.o
    ar rcs libvendor.a vendor.o
    rm vendor.o
    cat >Makefile <<END
CFLAGS = -O2
app: main.o work.o step.o table.txt .indexed
	$1
%.o: %.c counter.h
	gcc \$(CFLAGS) -c \$<
table.txt:
	{ echo first half; sleep 0.1; echo second half; } >\$@
.indexed:
	ranlib libvendor.a && touch \$@
END
    make -s
    cp app "$TOP/own"
}

users_files() { stat -c '%n %y %a' ./*.[ch] Makefile && cat ./*.[ch] Makefile libvendor.a | cksum; }

# interrupt_at_random LINK: SEED repeats the moments, as far as the machine's speed does.
interrupt_at_random() {
    write_project "$1"
    users_files >"$TOP/before"
    local tune=(honecc tune --build 'make -B' --run "$RUN" --check 'sleep 0.1' --strategy local --evals 2)
    local started=${EPOCHREALTIME/./} signals=(INT KILL TERM KILL) round whole moment status cut=0
    expect 0 "${tune[@]}"
    whole=$(((${EPOCHREALTIME/./} - started) / 1000))
    make -sB
    RANDOM=${SEED:-18}
    set -m
    for ((round = 0; round < ${ROUNDS:-5}; round++)); do
        rm -rf .honecc honecc-recipe
        moment=$(((round % 5 * 1000 + RANDOM % 1000) * whole / 5000))
        "${tune[@]}" >"$OUT" 2>"$ERR" &
        sleep "$((moment / 1000)).$(printf %03d $((moment % 1000)))"
        kill -s "${signals[round % 4]}" -- "-$!" || true
        status=0
        wait $! || status=$?
        # One that has written its recipe leaves the tuned build.
        if ((status == 0)) || [[ -e honecc-recipe/recipe.json ]]; then
            make -sB
            continue
        fi
        cut=$((cut + 1))
        wait_until nothing_left_running
        make -s
        cmp app "$TOP/own" || fail "make has left a trial after $moment ms"
        grep -q second table.txt || fail "make has left half a file after $moment ms"
        assert_output_file "$TOP/before" users_files
        [[ $(date -r libvendor.a +%Y) != 1970 && ! $(compgen -G "$TMPDIR/honecc-scratch-*") ]]
    done
    ((cut >= 2)) || fail "only $cut tunings were cut short"
}

test_make_gives_the_users_program_after_a_replayed_tuning_is_cut_short() {
    interrupt_at_random 'gcc main.o work.o step.o libvendor.a -o app'
}

test_make_gives_the_users_program_after_a_tuning_by_whole_builds_is_cut_short() {
    interrupt_at_random 'gcc main.o work.o step.o libvendor.a -o linked && objcopy --add-section .v=main.c linked app && rm linked'
}

test_a_kill_during_the_check_leaves_no_trial_and_a_rerun_starts_at_once() {
    write_project 'gcc main.o work.o step.o libvendor.a -o app'
    touch -d 2001-01-01 libvendor.a
    # shellcheck disable=SC2016 # the check expands it
    local tune=(honecc tune --build 'touch *.c && make' --run "$RUN" --strategy local --evals 1 --json
        --check '[ "$HONECC_RECIPE" = off ] || [ -e ../held ] || { touch ../held; sleep 99; }')
    "${tune[@]}" 2>"$ERR" &
    wait_until test -e ../held
    assert_different app "$TOP/own"
    kill -KILL $!
    wait_until nothing_left_running
    make -s
    assert_same app "$TOP/own"
    rm ../held
    "${tune[@]}" 2>"$ERR" &
    wait_until test -e ../held
    kill -KILL $!
    expect 0 "${tune[@]}"
    assert_json '.verdict == "gain"'
    [[ $(date -r libvendor.a +%Y) == 2001 ]]
}

# edits_when NUMBER BEFORE [AFTER]: a build that is not replayed, with commands around its NUMBERth run.
edits_when() {
    cat >build.sh <<END
echo >>../builds
[ "\$(wc -l <../builds)" != $1 ] || { $2; }
gcc -O2 main.c work.c step.c -o linked && objcopy --add-section .v=main.c linked app
[ "\$(wc -l <../builds)" != $1 ] || { ${3:-true}; }
END
    rm -f ../builds
}

no_trial_is_rejected() { [[ $(query_store "SELECT count(*) FROM trials WHERE state = 'rejected'") == 0 ]]; }

# labels: sanitized
test_an_edit_stops_a_tuning_by_whole_builds_and_a_passing_one_spoils_nothing() {
    copy_counter
    local tune=(honecc tune --build 'sh -e build.sh' --run "$RUN" --strategy local --evals 2 --json)
    # The first build is recorded, and the second takes the profile.
    edits_when 3 'sed -i s/3/4/ counter.h'
    expect 1 "${tune[@]}"
    assert_stderr 'counter.h changed during the tuning'
    no_trial_is_rejected
    sed -i s/4/3/ counter.h
    edits_when 1 true 'sleep 0.02; sed -i s/3/4/ counter.h'
    expect 1 "${tune[@]}"
    assert_stderr 'counter.h changed during the tuning'
    sed -i s/4/3/ counter.h
    edits_when 3 'sed -i s/3/4/ counter.h' 'sed -i s/4/3/ counter.h'
    expect 0 "${tune[@]}"
    assert_json '.verdict == "gain" and .rejected == 0'
}

test_an_edit_behind_a_generated_source_is_noticed_and_a_time_in_one_is_none() {
    copy_counter
    local tune=(honecc tune --build 'sh -e build.sh' --run "$RUN" --strategy local --evals 2 --json)
    cp counter.h counter.h.in
    edits_when 4 'sed -i s/3/4/ counter.h.in'
    sed -i '3i cp counter.h.in counter.h' build.sh
    expect 1 "${tune[@]}"
    assert_stderr 'counter.h.in changed during the tuning'
    no_trial_is_rejected
    sed -i s/4/3/ counter.h
    echo '#include "built.h"' >>main.c
    # shellcheck disable=SC2016 # the script expands it
    edits_when 4 'echo "#define BUILT 2" >built.h' && sed -i '1i [ -e built.h ] || echo "#define BUILT 1" >built.h' build.sh
    expect 0 "${tune[@]}"
    assert_json '.verdict == "gain"'
}

# labels: sanitized
test_a_piped_make_removes_its_half_written_file_and_data_keeps_its_date() {
    copy_counter
    printf 'old\0' >runs.db
    # shellcheck disable=SC2016 # for make
    printf '%s\n' 'app: main.c table.txt' '	touch __init__.py; gcc -O2 *.c -o app' 'table.txt:' \
        '	{ echo half; [ ! -e ../checked ] || { touch ../held; sleep 99; }; } >$@' >Makefile
    honecc tune --build 'make -B 2>&1 | tee build.log' --run "$RUN" --strategy local --evals 1 \
        --check 'echo >>runs.db; touch ../checked' 2>"$ERR" &
    wait_until test -e ../held
    kill -TERM $!
    wait $! || true
    assert_absent table.txt
    [[ $(date -r runs.db +%Y) != 1970 && $(date -r __init__.py +%Y) != 1970 ]]
}

# edited_in_search COMMAND: runs it once a replayed tuning has a trial, and expects that to stop.
edited_in_search() {
    local status=0 before
    before=$(query_store 'SELECT count(*) FROM trials' 2>/dev/null || echo 0)
    # shellcheck disable=SC2016 # the workload expands it
    honecc tune --build 'make -B CC=gcc' --run './app $(cat input)' --budget 1m 2>"$ERR" &
    wait_until has_more_trials "$before"
    sh -c "$1"
    wait $! || status=$?
    ((status == 1)) || fail "status $status after: $1"
    [[ $(query_store "SELECT count(*) FROM trials WHERE rejection > 1") == 0 ]]
}

has_more_trials() { (($(query_store 'SELECT count(*) FROM trials') > $1)); }

test_an_edit_of_an_input_or_a_makefile_rejects_no_candidate() {
    copy_counter
    echo 10000000 >input
    edited_in_search 'echo 9000000 >edited && mv edited input'
    assert_stderr 'If one of its inputs was edited'
    edited_in_search 'echo "CFLAGS += -DSTRIDE=4" >>Makefile'
    assert_stderr 'Makefile changed during the tuning'
}

test_no_clean_and_no_search_for_sources_meets_honeccs_files() {
    copy_counter
    # shellcheck disable=SC2016 # for make
    printf 'app: $(patsubst %%.c,%%.o,$(shell find . -name "*.c"))\n\t$(CC) $^ -o $@\n' >Makefile
    mkdir tmp
    local build='find . -name "*.o" -delete; rm -rf .honecc honecc-recipe; make CC=gcc CFLAGS=-O2'
    TMPDIR=$PWD/tmp MAKE=$build tune_counter --evals 1
    assert_json '.verdict == "gain"'
    MAKE=$build tune_counter --evals 1
    assert_json '.verdict == "gain" and .resumed == 1 and .rejected == 0'
    expect 0 honecc verify --json
    assert_json '.verdict == "gain"'
    [[ -s .honecc/results/tune.json && -s honecc-recipe/recipe.json && $(query_store 'SELECT count(*) FROM trials') -ge 2 ]]
}

test_a_file_system_without_locks_is_no_obstacle() {
    copy_counter
    gcc -shared -fPIC "$TESTS/fixtures/no-locks.c" -o "$TOP/no-locks.so"
    ASAN_OPTIONS+=:verify_asan_link_order=0
    LD_PRELOAD=$TOP/no-locks.so MAKE='make -B CC=gcc' tune_counter --evals 1 \
        --check "[ \$HONECC_RECIPE != off ] || honecc tune --build false --run true 2>&1 | grep 'another honecc'"
    assert_json '.verdict == "gain" and .rejected == 0'
}
