# shellcheck shell=bash
# The project itself: its layers and its help.
# default labels: plain quick

test_a_folder_includes_only_folders_before_it() {
    local order=(runtime util process ir ast elf tunnel libclang dataflow ml llvm stats store measure recipe toolchain goal workload
        compile optimise link guard launcher build search cluster experience proposers simulate policy train
        project analysis tune export offload opencl report cli bin)
    local -A rank
    local i file included
    for i in "${!order[@]}"; do rank[${order[i]}]=$i; done
    cd "$TESTS/../src" || exit
    while IFS=: read -r file included; do
        included=${included#*\"}
        [[ ${rank[${file%%/*}]-} ]] || fail "src/${file%%/*} has no place in the order"
        ((${rank[${included%%/*}]} <= ${rank[${file%%/*}]})) || fail "$file includes ${included%\"}"
    done < <(grep -r '^#include "' -- *)
    [[ $(grep -rlE '#include <(llvm|clang)-c' . | cut -d/ -f2 | sort -u | xargs) == 'libclang llvm' ]]
}

# A module is a .c file with its .h. tsort names the modules of each cycle that it finds.
test_no_modules_include_each_other_in_a_cycle() {
    cd "$TESTS/../src" || exit
    grep -r --include='*.[ch]' '^#include "' -- * | sed -E 's/\.[ch]:#include "(.*)\.h".*/ \1/' >"$TOP/edges"
    grep -qx 'util/file util/file' "$TOP/edges"
    tsort "$TOP/edges" >/dev/null
}

test_every_subcommand_has_help_with_examples() {
    expect 0 honecc --help
    assert_stdout 'Examples:'
    local commands command
    commands=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p' "$OUT")
    [[ $commands == *tune* ]]
    for command in $commands; do
        expect 0 honecc "$command" --help
        assert_stdout "^  honecc $command"
        assert_stdout 'Examples:'
    done
    expect 2 honecc
    expect 0 honecc --version
}

# labels: plain
test_doctor_names_the_package_of_what_is_missing() {
    expect 0 honecc doctor
    assert_stdout '^ok +clang +clang [0-9]'
    assert_stdout '^ok +noise +one pair varies by [0-9.]+%'
    expect 3 env PATH=/nonexistent "$BUILD/bin/honecc" doctor
    assert_stdout "^missing +clang .*apt-get install $CLANG"
}

test_no_test_hides_the_status_of_a_program() {
    ! grep -nE '(same|different) .*<\((\./|\$|honecc)|^ *(grep -q|\[\[ [^]]*\]\] )[^|]*&& (grep|mv|rm) ' "$TESTS"/cli/*.sh ||
        fail "use assert_output_file, or one line for each check"
}
