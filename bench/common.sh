# shellcheck shell=bash
# Defines the variables and functions that all benchmarks use. Their files go to $work.
set -euo pipefail

bench=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$bench")
work=$(realpath -m "${BENCH_WORK:-$root/build/bench}")
CLANG=clang-$("$root/scripts/llvm-version")

"$root/scripts/setup" build bench >&2
unset MAKEFLAGS MAKELEVEL
mkdir -p "$work"

fail() {
    echo "bench: $*" >&2
    exit 1
}

# Leaves only the starting experience, so that no program learns from its own earlier tunings.
reset_experience() {
    export XDG_DATA_HOME=$work/data
    rm -rf "$XDG_DATA_HOME"
}

allowed_cores() {
    awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status | tr , '\n' | awk -F- '{ for (i = $1; i <= $NF; i++) print i }'
}

# run_rows LIST WORK: runs `WORK CORE FIELD...` for each row that LIST prints, one on each core. The fields are
# separated by |, and the first names the row. A row is skipped if $results/NAME.json exists.
# shellcheck disable=SC2154 # the caller sets $results
run_rows() {
    local core fields
    rm -rf "$results/claims"
    mkdir -p "$results/claims"
    for core in $(allowed_cores); do
        # The first core to create a row's folder in claims/ takes that row.
        while IFS='|' read -ra fields; do
            [[ ! -f $results/${fields[0]}.json ]] || continue
            mkdir "$results/claims/${fields[0]}" 2>/dev/null || continue
            ("$2" "$core" "${fields[@]}" '') &
            wait $! || echo "${fields[0]} failed; see $results/${fields[0]}.log" >&2
        done < <("$1") &
    done
    wait
}

# build_tool NAME: compiles bench/NAME.c into $work.
build_tool() {
    "$CLANG" -O2 -D_GNU_SOURCE "$bench/$1.c" -lm -o "$work/${1##*/}"
}

# Builds honecc and puts it on the path. BENCH_HONECC names the folder of another honecc to measure.
use_honecc() {
    [[ ${BENCH_HONECC-} ]] || make -C "$root" >/dev/null
    export PATH="${BENCH_HONECC:-$root/build/bin}:$PATH"
}
