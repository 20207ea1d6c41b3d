# shellcheck shell=bash
# The project itself: its layers and its help.

test_a_folder_includes_only_folders_in_the_rows_above() {
    local -A row=([base]=0 [elf]=1 [tunnel]=1 [dataflow]=1 [ir]=2 [source]=1 [recipe]=2 [measure]=2 [store]=2 [ml]=2 [compile]=3 [search]=3
        [link]=4 [guard]=5 [launch]=6 [build]=7 [inject]=7 [cluster]=7 [policy]=8 [experience]=8
        [program]=9 [opencl]=9 [recorded]=9 [offload]=10 [report]=11 [cli]=12)
    local file folder included
    cd "$TESTS/../src" || exit
    for file in */*.[ch]; do
        folder=${file%/*}
        [[ ${row[$folder]-} ]] || fail "src/$folder has no row"
        while read -r included; do
            [[ $included == "$folder" ]] || ((${row[$included]} < ${row[$folder]})) ||
                fail "$file includes $included"
        done < <(sed -n 's|^#include "\([a-z]*\)/.*|\1|p' "$file")
    done
    [[ $(grep -rlE '#include <(llvm|clang)-c' . | cut -d/ -f2 | sort -u | xargs) == 'ir source' ]]
}

test_every_subcommand_has_help_with_examples() {
    expect 0 honecc --help
    printed 'Examples:'
    local commands command
    commands=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p' "$OUT")
    [[ $commands == *tune* ]]
    for command in $commands; do
        expect 0 honecc "$command" --help
        printed "^  honecc $command"
        printed 'Examples:'
    done
    expect 2 honecc
    expect 0 honecc --version
}

test_doctor_names_the_package_of_what_is_missing() {
    expect 0 honecc doctor
    printed '^ok +clang +clang [0-9]'
    printed '^ok +noise +one pair varies by [0-9.]+%'
    expect 3 env PATH=/nonexistent "$BUILD/bin/honecc" doctor
    printed "^missing +clang .*apt-get install $CLANG"
}

test_no_test_hides_the_status_of_a_program() {
    ! grep -nE '(same|different) .*<\((\./|\$|honecc)|^ *(grep -q|\[\[ [^]]*\]\] )[^|]*&& (grep|mv|rm) ' "$TESTS"/cli/*.sh ||
        fail "use outputs, or one line for each check"
}
