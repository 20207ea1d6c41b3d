# shellcheck shell=bash
# The choice between an OpenCL variant and the original at a size that was not tuned, on a made-up clock.

# shellcheck source=../opencl-helpers.sh
source "$TESTS/opencl-helpers.sh"

# plant_general KINDS [STATEMENT]: the variant writes other numbers than the original, so the output shows which has run.
plant_general() {
    build_launches
    # This device of PoCL has no threads, so a launch has its time before the next begins.
    export POCL_DEVICES=basic
    record_launches plain 4 5 copy
    mkdir honecc-recipe
    jq --argjson kinds "$1" --arg source "kernel void copy(volatile global int *in, global int *out, int n) { ${2-} out[0] = -1; }" \
        '(.range + {needs: [], source: [$source]}) as $variant |
        {version: 2, kernels: [{kernel, device, program, launch: .range, tuned: $variant, general: $variant, dry_run: $kinds}]}' \
        "$TOP"/notes/*.json >honecc-recipe/kernels.json
    gcc -shared -fPIC "$TESTS/fixtures/clock.c" -o clock.so
    export OPENCL_LAYERS=$PWD/clock.so:$BUILD/libexec/honecc/libhonecc-layer.so ORIGINAL_MS=100
    CACHE=$XDG_CACHE_HOME/honecc/kernels
}

await_background() {
    local lock
    for lock in "$CACHE"/*.request "$CACHE/dry-run.lock"; do
        [[ ! -f $lock ]] || flock "$lock" true
    done
}

# forms SIDE VARIANT_MS LAUNCHES OPTION...: prints what ran in each launch.
forms() {
    local original kernels
    original=$(./launches hard-to-rewrite.cl plain "$1" "$2" copy | tail -1)
    mapfile -t kernels < <(seq "$3" | sed 's/.*/copy/')
    honecc cl run "${@:4}" -- ./launches hard-to-rewrite.cl plain "$1" "$2" "${kernels[@]}" 2>"$TOP/said" |
        sed -e /source/d -e "s/^$original$/original/" -e 's/^-\?[0-9]*$/variant/'
    await_background
}

# The sides 16 and 20 give sizes between the same powers of two.
test_a_single_launch_takes_a_variant_only_after_a_dry_run_has_found_it_faster() {
    plant_general '"bbv"'
    assert_output_words original forms 16 50 1
    assert_output_words variant forms 16 50 1
    assert_output_words original forms 20 105 1
    assert_output_words original forms 20 105 1
    grep -q 'gain too little' "$TOP/said"
    # One run on a busy machine does not make it a winner.
    ORIGINAL_MS=900 assert_output_words original forms 20 105 1
    assert_output_words original forms 20 105 1
    assert_output_words variant forms 16 50 1
    ORIGINAL_MS=4 assert_output_words original forms 28 1 1
    grep -q 'too little time' "$TOP/said"
    # A small gain may be due to a slow first run.
    assert_output_words original forms 24 80 1
    ORIGINAL_MS=70 assert_output_words original forms 24 80 1
    ORIGINAL_MS=70 assert_output_words original forms 24 80 1
}

test_without_dry_runs_a_single_launch_takes_a_variant_once_wait_has_found_it_faster() {
    plant_general null
    expect 0 forms 16 50 1
    assert_output_words original forms 16 50 1
    grep -q 'To time them .* --wait' "$TOP/said"
    assert_output_words variant forms 16 50 1 --wait
    assert_output_words variant forms 16 50 1

    assert_output_words variant forms 20 200 1 --wait
    assert_output_words original forms 20 200 1
    assert_output_words variant forms 20 200 1 --wait
    assert_output_words original forms 20 200 1 --wait
}

# Each line has a run's launches, the original's and the variant's time and drift, and the most that each run in
# turn may take, as a share of its time without the recipe.
test_no_run_is_slower_by_more_than_two_hundredths() {
    plant_general '"bbv"'
    expect 0 forms 4 5 1 --wait
    local launches variant limits limit
    while read -r launches ORIGINAL_MS DRIFT_MS variant VARIANT_DRIFT_MS limits; do
        export DRIFT_MS VARIANT_DRIFT_MS
        rm -f "$CACHE"/*.costs
        for limit in $limits; do
            forms 8 "$variant" "$launches" >ran
            awk -v variant="$variant" -v limit="$limit" '{ original = ENVIRON["ORIGINAL_MS"] + (NR - 1) * ENVIRON["DRIFT_MS"]
                plain += original; taken += /variant/ ? variant + (NR - 1) * ENVIRON["VARIANT_DRIFT_MS"] : original }
                END { print taken / plain; exit !(taken <= limit * plain) }' ran
        done
    done <<'END'
3 100 0 400 0 1.02 1.02
152 100 0 400 0 1.02 1.02
200 100 0 20 0 0.85 0.25
400 200 -0.45 100 0 1.02 0.9 0.9
400 20 1 100 0 1.02 0.6
6 10 100 20 200 1.02 1.02
300 100 -0.3 120 -0.36 1.02 1.02
END
}

test_launches_that_cannot_pay_for_loading_the_variant_keep_the_original() {
    plant_general null
    expect 0 forms 4 5 1 --wait
    ORIGINAL_MS=0.5 forms 8 1 300 >ran
    assert_output_words '300 original' uniq -c ran
    expect 0 forms 12 4 1 --wait
    for _ in 1 2 3; do
        ORIGINAL_MS=5.5 assert_output_words original forms 12 4 1
    done
}

# await_dry_processes COUNT
await_dry_processes() {
    for _ in {1..600}; do
        [[ $(find /proc/[0-9]*/fd -lname "$CACHE/dry-run.lock" 2>/dev/null | wc -l) != "$1" ]] || return 0
        sleep 0.1
    done
    fail "there are never $1 processes for dry runs"
}

# The variant never ends on zeros. The second application stops at the reading of its source, and then times the variant.
test_a_dry_run_gives_way_to_an_application_and_keeps_no_argument() {
    plant_general '"bbv"' 'while (!in[1]);'
    expect 0 honecc cl run -- ./launches hard-to-rewrite.cl plain 16 $((0x5a5a5a5a)) copy
    await_dry_processes 2
    expect 1 grep -r 5a5a5a5a "$XDG_CACHE_HOME" "$TMPDIR"
    cat "$CACHE"/*.costs >before
    mkfifo pipe
    honecc cl run --wait -- ./launches pipe plain 16 1 copy &
    await_dry_processes 1
    cat "$CACHE"/*.costs >after
    cat hard-to-rewrite.cl >pipe
    wait $!
    await_background
    assert_same before after
}
