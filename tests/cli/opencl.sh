# shellcheck shell=bash
# OpenCL applications, on PoCL; and on Oclgrind's platform, which builds in a tenth of the time.

# PoCL's own cache, kept from one run of the tests to the next.
export POCL_CACHE_DIR=$BUILD/tests/pocl-cache
# Oclgrind preloads its library into honecc-device, ahead of ASan's.
ASAN_OPTIONS+=:verify_asan_link_order=0

build_launches() {
    cp "$TESTS/fixtures/hard-to-rewrite.cl" .
    gcc -pthread "$TESTS/fixtures/launches.c" -lOpenCL -o launches
}

use_oclgrind() {
    mkdir "$TOP/vendors"
    find /usr/lib/oclgrind -name 'liboclgrind-rt-icd.so' | grep -m1 . >"$TOP/vendors/oclgrind.icd"
    export OCL_ICD_VENDORS=$TOP/vendors OCLGRIND_DATA_RACES=1 OCLGRIND_NUM_THREADS=1 OCLGRIND_BUILD_OPTIONS=-cl-opt-disable
}

# record_launches ARGUMENT...: runs launches under the layer, with its notes in $TOP/notes.
record_launches() {
    mkdir -p "$TOP/notes"
    OPENCL_LAYERS=$BUILD/libexec/honecc/libhonecc-layer.so HONECC_KERNEL_NOTES=$TOP/notes ./launches hard-to-rewrite.cl "$@" >/dev/null
}

test_a_product_is_tuned_and_stays_right_at_a_size_never_seen() {
    cp "$TESTS"/../examples/opencl/* .
    gcc -O2 app.c -lOpenCL -o app
    expect 0 honecc cl tune --evals 1 --json -- ./app product 256 3
    assert_json '.verdict == "gain" and .goal == "time" and .low > 1 and .kernel_time.low > 1 and .rejected == 0 and
        (.kernels[0] | .kernel == "product" and (.decisions | index("items.x=16")))'
    assert_stderr_lacks warning
    ./app product 256 1 >"$TOP/expected"
    assert_output_file "$TOP/expected" honecc cl run -- ./app product 256 1
    ./app product 48 1 >"$TOP/expected"
    expect 0 honecc cl run -- ./app product 48 1
    assert_same "$OUT" "$TOP/expected"
    assert_stderr 'only 0 of 1 launches .* since their size'
    ./app product 272 1 >"$TOP/expected"
    expect 0 honecc cl run -- ./app product 272 1
    assert_same "$OUT" "$TOP/expected"
    assert_stderr_lacks honecc
    expect 2 honecc cl run -- ./app
    expect 0 honecc explain
    assert_stdout '^kernel product on ' && assert_stdout '^-__kernel void product' && assert_stdout '^\+.*float sum_lane15 = 0;'
}

test_every_rewrite_of_awkward_kernels_gives_the_same_buffers() {
    build_launches
    use_oclgrind
    local kernels=(jumps places stencil groups arrays hides) note
    record_launches plain 16 14 "${kernels[@]}"
    for note in "$TOP"/notes/*.json; do printf bbv >"${note%.json}.wanted"; done
    record_launches plain 16 14 "${kernels[@]}"
    for note in "$TOP"/notes/*.json; do
        OCLGRIND_LOG=$TOP/faults "$BUILD/tests/try-rewrites" "${note%.json}" 4 >"$(jq -r .kernel "$note")"
        [[ ! -s $TOP/faults ]] || fail "$(head "$TOP/faults")"
    done
    expect 1 grep -v '^ok: ' "${kernels[@]}"
    expect 0 cat jumps places stencil
    local decision
    for decision in items.y=4 if.1.select unroll=written constant.n=14 memory.in=constant; do
        assert_stdout "$decision"
    done
    expect 1 grep -E 'items|group\.|restrict' groups
}

# The sides are multiples of 4, and most leave the variants' groups and items a remainder.
test_variants_give_the_same_buffers_at_sizes_and_arguments_never_tuned() {
    build_launches
    use_oclgrind
    local kernels=(jumps places stencil groups arrays hides) note side
    record_launches plain 16 14 "${kernels[@]}"
    for note in "$TOP"/notes/*.json; do printf bbv >"${note%.json}.wanted"; done
    record_launches plain 16 14 "${kernels[@]}"
    for note in "$TOP"/notes/*.json; do
        "$BUILD/tests/try-rewrites" "${note%.json}" -- items.x=8 items.y=8 group.x=2 constant.n=14 loop.1.unroll=2
    done
    RANDOM=24
    for side in 12 20 16 $((24 + RANDOM % 5 * 4)) $((44 + RANDOM % 4 * 4)); do
        local launch=(./launches hard-to-rewrite.cl plain "$side" $((side - 3 - RANDOM % 4)) "${kernels[@]}")
        "${launch[@]}" >expected
        rm "$TOP/notes/times"
        OCLGRIND_LOG=$TOP/faults HONECC_KERNEL_NOTES=$TOP/notes assert_output_file expected honecc cl run -- "${launch[@]}"
        [[ ! -s $TOP/faults ]] || fail "$(head "$TOP/faults")"
        assert_output_words '1 1 1 1 1 1' cut -d' ' -f3 "$TOP/notes/times"
    done
}

# labels: plain
test_a_launch_from_a_callback_or_on_a_part_of_a_large_pool_is_captured() {
    build_launches
    local way
    for way in callback pool; do
        POCL_MAX_PTHREAD_COUNT=1 expect 0 honecc cl tune --evals 1 --json -- ./launches hard-to-rewrite.cl $way 8 5 copy
        assert_json '.candidates == 1 and .rejected == 0 and .kernels[0].left_alone == null'
    done
}

test_a_stencil_can_be_staged_in_local_memory() {
    build_launches
    use_oclgrind
    record_launches plain 48 46 stencil
    local stem
    stem=$(echo "$TOP"/notes/*.json) && stem=${stem%.json}
    printf bbv >"$stem.wanted"
    record_launches plain 48 46 stencil
    OCLGRIND_LOG=$TOP/faults expect 0 "$BUILD/tests/try-rewrites" "$stem" 0
    assert_stdout '^ok: .*memory.in=local, radius 2'
    [[ ! -s $TOP/faults ]]
}

# The planted variant writes other numbers, so the output shows just when it runs.
test_a_variant_runs_only_for_launches_that_meet_its_needs() {
    build_launches
    record_launches plain 8 5 copy
    mkdir honecc-recipe
    jq '{version: 1, kernels: [{kernel, device, program, launch: .range, tuned: (.range + {needs: ["r", "w", "=05000000"],
        source: ["kernel void copy(global int *in, global int *out, int n) { out[get_global_id(0)] = -STEP; }"]})}]}' \
        "$TOP"/notes/*.json >honecc-recipe/kernels.json
    local launch
    for launch in 'plain 8 5' 'parts 8 5' 'clone 8 5' 'waiting 8 5' 'threads 8 5'; do
        # shellcheck disable=SC2086 # they are words
        [[ $(comm -12 <(honecc cl run -- ./launches hard-to-rewrite.cl $launch copy | sort) \
            <(./launches hard-to-rewrite.cl $launch copy | sort)) == *source ]] ||
            fail "not swapped, or a query has changed: $launch"
    done
    for launch in 'plain 8 6' 'plain 12 5' 'alias 8 5' 'overlap 8 5' 'offset 8 5' 'shared 8 5' 'binary 8 5'; do
        # shellcheck disable=SC2086 # they are words
        ./launches hard-to-rewrite.cl $launch copy >"$TOP/expected"
        # shellcheck disable=SC2086
        assert_output_file "$TOP/expected" honecc cl run -- ./launches hard-to-rewrite.cl $launch copy
    done

    ./launches hard-to-rewrite.cl plain 8 5 copy >expected
    expect 0 honecc cl run -- ./launches hard-to-rewrite.cl callback 8 5 copy
    assert_same "$OUT" expected
    assert_stderr "only 0 of 1 launches .* an event's callback"
    POCL_DEVICES=basic assert_output_file expected honecc cl run -- ./launches hard-to-rewrite.cl plain 8 5 copy
    HONECC_RECIPE=off assert_output_file expected honecc cl run -- ./launches hard-to-rewrite.cl plain 8 5 copy
    sed 's/= n;/=n ;/' hard-to-rewrite.cl >edited.cl
    assert_output_file expected honecc cl run -- ./launches edited.cl plain 8 5 copy
    local damage
    for damage in '.kernels[0].tuned.source = ["no kernel"]' '.kernels[0].tuned.needs[0] = 7' '.version = 99'; do
        mkdir -p damaged && jq "$damage" honecc-recipe/kernels.json >damaged/kernels.json
        expect 0 honecc cl run --recipe damaged -- ./launches hard-to-rewrite.cl plain 8 5 copy
        assert_one_warning && assert_same "$OUT" expected
    done
    expect 2 honecc cl tune --recipe damaged -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_stderr 'newer honecc'
}

test_a_variant_does_not_run_under_other_macros_of_the_driver() {
    build_launches
    printf '%s\n' '#ifdef CLAMP' '#endif' >>hard-to-rewrite.cl
    record_launches plain 8 5 copy
    mkdir honecc-recipe
    jq '{version: 1, kernels: [{kernel, device, program, launch: .range, tuned: (.range + {needs: [],
        source: ["kernel void copy(global int *in, global int *out, int n) { out[get_global_id(0)] = -7; }"]})}]}' \
        "$TOP"/notes/*.json >honecc-recipe/kernels.json
    ./launches hard-to-rewrite.cl plain 8 5 copy >expected
    expect 0 honecc cl run -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_different "$OUT" expected
    POCL_EXTRA_BUILD_FLAGS='-D OTHER=1' assert_output_file expected honecc cl run -- ./launches hard-to-rewrite.cl plain 8 5 copy
    # Only the driver itself can tell that it defines this one.
    sed -i s/CLAMP/POCL_DEVICE_ADDRESS_BITS/ hard-to-rewrite.cl
    rm "$TOP"/notes/*
    record_launches plain 8 5 copy
    jq ".kernels[0].program = $(jq .program "$TOP"/notes/*.json)" honecc-recipe/kernels.json >edited
    mv edited honecc-recipe/kernels.json
    ./launches hard-to-rewrite.cl plain 8 5 copy >expected
    expect 0 honecc cl run -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_same "$OUT" expected
    assert_stderr 'the driver defines a macro'
}

test_what_cannot_be_replayed_is_named_and_left_alone() {
    build_launches
    local case
    for case in 'binary copy binary' 'shared copy shared.virtual' 'plain talks printf' \
        'plain idle changes.no.buffer' 'waiting copy waits.for'; do
        read -r way kernel reason <<<"$case"
        expect 0 honecc cl tune --evals 1 -- ./launches hard-to-rewrite.cl "$way" 8 5 "$kernel"
        assert_stdout "$kernel, 8×8 .*left alone, since .*$reason"
    done
    assert_absent honecc-recipe
}

# labels: plain
test_images_samplers_and_parts_of_buffers_are_replayed_on_each_device() {
    build_launches
    expect 0 honecc cl tune --evals 1 --json -- ./launches hard-to-rewrite.cl image 16 1 picture
    assert_json '.candidates == 1 and .rejected == 0 and .kernels[0].left_alone == null'
    export POCL_DEVICES='basic pthread'
    expect 0 honecc cl devices --json
    assert_json '.devices | length == 2 and all(.compute_units > 0 and .local_memory > 0)'
    expect 0 honecc cl tune --evals 1 --device all --json -- ./launches hard-to-rewrite.cl parts 16 1 copy
    assert_json '.candidates == 2 and .rejected == 0 and ([.kernels[].device] | unique | length == 2)'
    expect 2 honecc cl tune --device quantum -- ./launches hard-to-rewrite.cl parts 16 1 copy
    assert_stderr 'names none of these' && assert_stderr '1 +pthread'
}

test_without_a_platform_or_a_kernel_it_says_what_to_do() {
    mkdir none
    OCL_ICD_VENDORS=$PWD/none expect 3 honecc cl devices
    assert_stderr 'apt-get install pocl-opencl-icd'
    expect 1 honecc cl tune -- true
    assert_stderr 'never loads .* layer'
    expect 2 honecc cl tune ./app input
    assert_stderr 'tune -- APP'
}

# write_problem VALUES: a T1 file whose parameter `way` has these values.
write_problem() {
    cat >'my kernel.cl' <<'END'
kernel void add(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    float sum = in[i];
    for (volatile int k = 0; k < (way ? 1 : 300); k++) {}
#if way == 1
    does not build
#elif way == 2
    sum += 1;
#elif way == 3
    out[(ulong)n << 32] = 1;
#elif way == 4
    for (volatile int k = 0; n; k++) {}
#elif way == 5
    volatile float beyond = in[i + 1];
#elif way == 6
    sum *= 1.000001f;
#endif
    out[i] = sum;
}
END
    jq -n --arg values "$1" '{
        ConfigurationSpace: {
            TuningParameters: [
                {Name: "way", Type: "int", Values: $values, Default: 0},
                {Name: "side", Type: "int", Values: "[2**i for i in range(4, 6)]"}],
            Conditions: [{Parameters: ["side"], Expression: "8 < side <= 16"}]},
        KernelSpecification: {
            Language: "OpenCL", KernelName: "add", KernelFile: "my kernel.cl",
            GlobalSize: {X: "ProblemSize[0]"}, LocalSize: {X: "side"}, ProblemSize: [4096],
            Arguments: [
                {Type: "float", MemoryType: "Vector", Size: 4096},
                {Type: "float", MemoryType: "Vector", Size: "ProblemSize[0]", FillType: "Random"},
                {Type: "int32", MemoryType: "Scalar", FillValue: 4096}]}}' >problem.json
}

# labels: plain waits
test_candidates_that_misbehave_are_rejected_and_the_tuning_goes_on() {
    write_problem '[0, 1, 2, 3, 4, 6, 7]'
    expect 0 honecc cl tune problem.json --evals 20 --json
    assert_json '.verdict == "gain" and .kernels[0].decisions == ["way=7"] and .results == "problem-results.json"'
    jq -e '[.results[] | select(.configuration.side == 16)] | sort_by(.configuration.way) | map(.invalidity) ==
        ["correct", "compile", "correctness", "runtime", "timeout", "correctness", "correct"]' problem-results.json
    assert_stderr '1 of the candidates differed only by rounding.* --tolerance'
    nothing_left_running
}

test_a_budget_may_be_a_fraction_of_the_allowed_configurations() {
    use_oclgrind
    edit_problem '.ConfigurationSpace.TuningParameters[0] += {Values: [7, 8, 9, 10, 11, 12, 13, 14], Default: 7} |
        .KernelSpecification.ProblemSize = [64] |
        .Budget = [{Type: "ConfigurationFraction", BudgetValue: 0.25}, {Type: "Joules", BudgetValue: 1}]'
    expect 0 honecc cl tune problem.json --json
    assert_json '.candidates == 2'
    assert_stderr 'Budget 2 is not used'
}

# labels: plain
test_a_winner_must_pass_oclgrind_and_may_use_the_tolerance() {
    write_problem '[0, 5]'
    expect 0 honecc cl tune problem.json --evals 20 --json
    assert_json '.verdict == "no-gain" and .rejected_by.check == 1'
    assert_stderr 'dropping the best candidate: Invalid read'
    write_problem '[0, 6]'
    expect 0 honecc cl tune problem.json --evals 20 --tolerance 1e-5 -o other.json --json
    assert_json '.verdict == "gain"'
}

# edit_problem JQ_FILTER
edit_problem() {
    write_problem '[7, 0]'
    jq "$1" problem.json >edited
    mv edited problem.json
}

# The baseline is the first result. The kernel does not build unless its macros are whole numbers.
test_numbers_as_text_or_with_a_point_and_words_in_any_case_mean_the_same() {
    use_oclgrind
    local form
    for form in tostring '"POINT\(.).0"'; do
        edit_problem '.ConfigurationSpace.TuningParameters |= [{Name: "way", Type: "int", Values: [0, 7], Default: 7},
            .[1] + {Values: [32, 16], Default: 16}] |
            .Budget = [{Type: "ConfigurationCount", BudgetValue: 1}] |
            .KernelSpecification |= (.GlobalSizeType = "opencl" | .ProblemSize = [64] |
            .Arguments[1].FillType = "random" | .Arguments[2].MemoryType = "scalar") | walk(numbers |= '"$form)"
        sed -i -E 's/"POINT([0-9.]+)"/\1/' problem.json
        expect 0 honecc cl tune problem.json --json
        assert_json '.kernels[0].launch == "64 in groups of 16" and .rejected == 0'
        jq -e '.results[0].configuration == {way: 7, side: 16}' problem-results.json
    done
}

# labels: sanitized quick
test_a_wrong_problem_is_refused_for_what_is_wrong_with_it() {
    local filter message
    while IFS='#' read -r filter message; do
        edit_problem "$filter"
        expect 2 honecc cl tune problem.json
        assert_stderr "$message"
    done <<'END'
.ConfigurationSpace.TuningParameters[1] += {Type: "string", Values: ["16"]}#condition 1: `<` takes numbers, and is given text
.ConfigurationSpace.Conditions[0].Expression = "sied < 8"#condition 1: `sied` is not a parameter
.ConfigurationSpace.Conditions[0].Expression = "side < 8"#do not meet condition 1
.ConfigurationSpace.Conditions = ["side < 8"]#condition 1 is not like
.ConfigurationSpace.Conditions |= .[0]#Conditions are not a list
.ConfigurationSpace.Conditions = [] | .KernelSpecification.LocalSize.X = 0#LocalSize, X: a size must be
.ConfigurationSpace.Conditions = [] | .KernelSpecification.GridDivX = ["tile"]#GridDivX: .*`tile` is not a parameter
.KernelSpecification.GlobalSizeType = "items"#GlobalSizeType is 'items'
.KernelSpecification.Arguments[2].FillValue = "n/a"#argument 3: its FillValue is not a number
END
    edit_problem '.ConfigurationSpace.TuningParameters[0].Default = 9'
    iconv -t UTF-16 'my kernel.cl' >wide
    expect 2 honecc cl tune problem.json --device abacus
    assert_stderr 'Default of way is not among its Values'
    mv wide 'my kernel.cl' && expect 2 honecc cl tune problem.json
    assert_stderr 'my kernel.cl is UTF-16'
}

test_a_problem_is_read_and_never_run() {
    local values
    for values in "__import__('os').system('touch ran')" 'open("ran", "w")' '[i for i in range(10**9)]' '[1 // 0]' '[]'; do
        write_problem "$values"
        expect 2 honecc cl tune problem.json
        assert_stderr 'problem.json: parameter way'
    done
    assert_absent ran
    write_problem '[0]'
    expect 2 honecc cl tune problem.json -o 'my kernel.cl'
    assert_stderr 'holds something else'
    sed -i 's/"OpenCL"/"CUDA"/' problem.json
    expect 2 honecc cl tune problem.json
    assert_stderr 'honecc tunes OpenCL'
}

# labels: plain
test_the_files_of_an_application_are_compared_and_the_layers_notes_are_not() {
    cp "$TESTS"/../examples/opencl/* .
    gcc -O2 app.c -lOpenCL -o app
    expect 0 honecc cl tune --evals 1 --json -- sh -c './app product 256 3 >result; echo $$ >log'
    assert_json '.verdict == "gain" and .files_compared == 1 and .files_left_out == ["log"] and (.status_only | not)'
    expect 0 honecc cl tune --evals 1 -- sh -c './app product 256 3 >/dev/null'
    assert_stdout '; only the exit status was compared$'
}

test_only_the_shape_of_a_launch_becomes_a_constant() {
    build_launches
    use_oclgrind
    local n stem
    for n in 4095 987654321; do
        rm -rf "$TOP/notes"
        record_launches plain 64 $n copy
        stem=$(echo "$TOP"/notes/*.json)
        printf bbv >"${stem%.json}.wanted"
        record_launches plain 64 $n copy
        "$BUILD/tests/try-rewrites" "${stem%.json}" 0 >"tried-$n"
    done
    grep -q constant.n=4095 tried-4095
    ! grep constant.n tried-987654321 || fail "an argument that may be a key is tried as a constant"
}
