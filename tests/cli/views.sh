# shellcheck shell=bash
# A run's view neither lets it at the user's files, nor hinders it.

test_a_copy_takes_what_a_program_writes_by_its_compiled_in_path() {
    cp "$TESTS/fixtures/file-changes.c" main.c
    mkdir data
    echo precious | tee data/log data/old data/moved >/dev/null
    find data -printf '%p %m %T@ %s\n' | sort >"$TOP/before"
    earlier_recipe '{"opt": "s"}'
    HONECC_VIEWS=copy MAKE="$CLANG -O2 -static -DDATA='\"$PWD/data\"' main.c -o app" RUN=./app tune_counter --evals 1
    assert_json '.rejected_by.output == 1 and .files_compared == 5 and .method == "paired"'
    assert_output_file "$TOP/before" sh -c "find data -printf '%p %m %T@ %s\n' | sort"
}

test_a_workload_may_rename_a_folder() {
    need_mounts
    copy_counter
    mkdir inbox
    echo letter >inbox/first
    MAKE='make -B CC=gcc' RUN="perl -e 'rename(\"inbox\", \"done\") or die' && cat done/first && $RUN" tune_counter --evals 1
    assert_json '.verdict == "gain" and .rejected == 0'
    assert_stderr 'runs get a copy of this folder'
    [[ -e inbox/first && ! -e 'done' ]]
    expect 1 honecc compare 'touch new; exit 3' true
    assert_stderr 'ends with status 3'
}

test_a_workload_that_syncs_really_waits_for_the_disk() {
    need_mounts
    local is_volatile='grep -q "^honecc .*volatile" /proc/mounts' writes='dd if=/dev/zero of=file count=1 status=none'
    expect 0 honecc compare "$writes && $is_volatile" "$writes" --budget 1s --json
    assert_json '.method == "paired"'
    # A busy disk can take seconds to sync.
    expect 0 honecc compare "$writes conv=fsync; ! $is_volatile" "$writes conv=fsync" --budget 4s --json
    assert_stderr 'alternating: the workload waits for the disk'
}
