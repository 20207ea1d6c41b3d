# shellcheck shell=bash disable=SC2034,SC2154 # the other scripts set and read these
# Holds what bench/trial and bench/packages share: argument parsing, build steps and the packages' inputs.

# read_arguments "PACKAGE..." [--plain] [PACKAGE...]: sets `plain_only`, and `chosen` from the known ones.
read_arguments() {
    local known=$1 name
    shift
    plain_only=false
    if [[ ${1-} == --plain ]]; then
        plain_only=true
        shift
    fi
    read -ra chosen <<<"${*:-$known}"
    for name in "${chosen[@]}"; do
        [[ " $known " == *" $name "* ]] || { echo "The packages are: $known" >&2; exit 2; }
    done
}

# Programs keep the paths that they were built in, so a step cannot rename its folder when it is done.
# A file named `done` marks the folder instead.
# step FUNCTION PACKAGE FOLDER
step() (
    set -e
    [[ ! -f $3/$2/done ]] || exit 0
    echo "== $2: ${3##*/}" >&2
    rm -rf "${3:?}/$2"
    mkdir -p "$3/$2"
    "$1" "$2" "$3/$2"
    touch "$3/$2/done"
)

# enter_prepared FOLDER [TREE]: configures a new copy of the package, by default in FOLDER/source.
enter_prepared() {
    # shellcheck disable=SC2317 # enter_fresh_copy calls it
    inputs() { :; }
    enter_fresh_copy "${2:-$1/source}"
    prepare >"$1/prepare.log" 2>&1 || fail "configuring failed; see $1/prepare.log"
}

# build_and_test FOLDER [PREFIX...]: leaves the tests' exit status, and the workload's output.
build_and_test() {
    build_package "$@"
    run_workload "$1"
    run_tests "$@"
}

# build_package FOLDER [PREFIX...]
build_package() {
    "${@:2}" sh -c "$build" >"$1/build.log" 2>&1 || fail "the build failed; see $1/build.log"
}

# run_workload FOLDER
run_workload() {
    local ended=0
    sh -c "./$program $arguments" >"$1/output" || ended=$?
    ((ended == status)) || fail "the workload ended with status $ended"
}

# run_tests FOLDER [PREFIX...]
run_tests() {
    local ended=0
    "${@:2}" sh -c "$tests" >"$1/tests.log" 2>&1 </dev/null || ended=$?
    echo "$ended" >"$1/tests"
}

stamp() {
    local started=$SECONDS line
    while IFS= read -r line; do echo "$((SECONDS - started)) $line"; done
}

# tune_package FOLDER [OPTION...]: OPTIONS in the environment come last.
tune_package() {
    local options
    read -ra options <<<"${OPTIONS-}"
    honecc tune --build "$build" --clean "$clean" --run "./$program $arguments" --expect-status "$status" \
        --json "${@:2}" "${options[@]}" 2>&1 >"$1/tuning.json" | stamp >"$1/tuning.log" ||
        fail "honecc tune failed; see $1/tuning.log"
}

prose() { "$work/generate" prose 9 "$1" >prose.txt; }
records() { "$work/generate" records 9 "$1" >records.txt; }
words() { tr -cs '[:lower:]' '\n' <prose.txt | awk 'length > 2 && !seen[$0]++'; }

write_awk() {
    cat >count.awk <<'AWK'
{
    for (i = 1; i <= NF; i++) {
        word = tolower($i)
        letters += length(word)
        if (!count[word]++) order[++words] = word
        if (word ~ /^[a-m].*e$/) found++
    }
}
END { for (i = 1; i <= words; i++) printf "%s %d\n", order[i], count[order[i]]; print letters, found }
AWK
}
