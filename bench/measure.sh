# shellcheck shell=bash disable=SC2154 # common.sh and programs.sh set these
# Builds, checks and times the program that `describe` last selected, in the current folder. All builds
# are measured against ./plain.exe, which is the clang -O3 build.

timer_seconds=${TIMER_SECONDS:-15}
# The first and the last of the cores that this process may use.
read -r first_core last_core < <(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $2, $NF }' /proc/self/status)

# build_as FILE [PREFIX...]: rebuilds under the command PREFIX, and keeps the program as FILE.
build_as() {
    rm -f "$binary"
    "${@:2}" sh -c "$build" >>build.log 2>&1 || fail "building $1 failed; see $PWD/build.log"
    cp "$binary" "$1"
}

# output_digest PROGRAM WORKLOAD: fails unless the program ends with its expected status.
output_digest() {
    local arguments
    read -ra arguments <<<"$2"
    { "$1" "${arguments[@]}" 2>/dev/null; (($? == status)); } | sha256sum
}

output_digests() {
    output_digest "$1" "$tuned" && output_digest "$1" "$unseen"
}

build_plain() {
    build_as plain.exe
    plain_digests=$(output_digests ./plain.exe) || fail "$PWD/plain.exe did not end with status $status"
}

behaves_like_plain() {
    local digests
    digests=$(output_digests "$1") && [[ $digests == "$plain_digests" ]]
}

# time_against_plain paired|alone SECONDS CORE PROGRAM WORKLOAD
time_against_plain() {
    local arguments
    read -ra arguments <<<"$5"
    "$work/timer" "$1" "$2" "$3" ./plain.exe "$4" "${arguments[@]}"
}

# score PROGRAM FOLDER: times both workloads, each on a core of its own.
score() {
    time_against_plain paired "$timer_seconds" "$first_core" "$1" "$unseen" >"$2/unseen.time" &
    time_against_plain paired "$timer_seconds" "$last_core" "$1" "$tuned" >"$2/tuned.time"
    wait $!
}
