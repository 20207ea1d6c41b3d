# shellcheck shell=bash
# OpenCL applications.

# shellcheck source=../opencl-helpers.sh
source "$TESTS/opencl-helpers.sh"

# Writes a recipe of version 1. Its variant writes other numbers, so the output shows just when it runs.
plant_variant() {
    record_launches plain 8 5 copy
    mkdir -p honecc-recipe
    jq '{version: 1, kernels: [{kernel, device, program, launch: .range, tuned: (.range + {needs: ["r", "w", "=05000000"],
        source: ["kernel void copy(global int *in, global int *out, int n) { out[get_global_id(0)] = -STEP; }"]})}]}' \
        "$TOP"/notes/*.json >honecc-recipe/kernels.json
}

# capture_launches ARGUMENT...: the same, and captures each launch. Its kinds of argument are $KINDS.
capture_launches() {
    local note
    record_launches "$@"
    for note in "$TOP"/notes/*.json; do
        [[ -f ${note%.json}.capture ]] || printf '%s' "${KINDS-bbv}" >"${note%.json}.wanted"
    done
    record_launches "$@"
}

# add_variants DECISION...: puts a variant of each captured launch into the recipe.
add_variants() {
    local note
    for note in "$TOP"/notes/*.json; do
        "$BUILD/tests/try-rewrites" "${note%.json}" -- "$@"
    done
}

# assert_tuned_alike TUNED COMMAND...: TUNED has a 1 for each launch that takes a variant, and else a 0.
assert_tuned_alike() {
    "${@:2}" >"$TOP/expected"
    rm -rf "$TOP/tuned" && mkdir "$TOP/tuned"
    OCLGRIND_LOG=$TOP/faults HONECC_KERNEL_NOTES=$TOP/tuned assert_output_file "$TOP/expected" honecc cl run --wait -- "${@:2}"
    [[ ! -s $TOP/faults ]] || fail "$(head "$TOP/faults")"
    assert_output_words "$1" cut -d' ' -f3 "$TOP/tuned/times"
}

# On buffers of zeros its loop would never end, so it can have no dry runs.
test_a_product_is_tuned_and_stays_right_at_a_size_never_seen() {
    cp "$TESTS"/../examples/opencl/* .
    sed -i 's/k < width; k++/k < width; k += b[1] != 0 || b[2] != 0/' kernels.cl
    gcc -O2 app.c -lOpenCL -o app
    expect 0 honecc cl tune --evals 1 --json -- ./app product 256 3
    assert_json '.verdict == "gain" and .goal == "time" and .low > 1 and .kernel_time.low > 1 and .rejected == 0 and
        (.kernels[0] | .kernel == "product" and (.decisions | index("items.x=16")))'
    assert_stderr_lacks warning
    jq -e '.kernels[0] | .general and .dry_run == null' honecc-recipe/kernels.json
    ./app product 256 1 >"$TOP/expected"
    assert_output_file "$TOP/expected" honecc cl run -- ./app product 256 1
    ./app product 48 1 >"$TOP/expected"
    expect 0 honecc cl run -- ./app product 48 1
    assert_same "$OUT" "$TOP/expected"
    assert_stderr ': 0 of 1 launches .* since their size'
    ./app product 272 1 >"$TOP/expected"
    expect 0 honecc cl run --wait -- ./app product 272 1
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
    capture_launches plain 16 14 "${kernels[@]}"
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
    local kernels=(jumps places stencil groups arrays hides counts calls shares) side ways=(plain offset)
    KINDS=bbvl capture_launches offset 16 14 shares
    capture_launches offset 16 14 "${kernels[@]::8}"
    add_variants items.x=8 items.y=8 group.x=2 constant.n=14 loop.1.unroll=2 merge=2
    jq -e '[.kernels[] | select(.general.items) | .kernel] - ["jumps", "places", "stencil", "arrays", "hides"] == ["counts"] and
        [.kernels[] | select(.general.groups) | .kernel] == ["shares"]' honecc-recipe/kernels.json
    jq -e '.kernels[] | select(.kernel == "jumps") | .general.needs[2] == "s"' honecc-recipe/kernels.json
    RANDOM=24
    for side in 12 16 $((24 + RANDOM % 3 * 8)) $((44 + RANDOM % 2 * 8)); do
        ways=("${ways[1]}" "${ways[0]}")
        # Groups are merged only where none is left over.
        assert_tuned_alike "1 1 1 1 1 1 1 1 $((side % 8 == 0))" \
            ./launches hard-to-rewrite.cl "${ways[0]}" "$side" $((side - 3 - RANDOM % 4)) "${kernels[@]}"
    done
}

test_groups_are_merged_only_if_they_meet_the_same_barriers() {
    build_launches
    use_oclgrind
    capture_launches plain 16 14 apart_return apart_loop apart_break apart_value
    add_variants merge=2
    jq -e '.kernels | length == 4 and all(.tuned.groups == null)' honecc-recipe/kernels.json
    expect 0 honecc cl tune --evals 1 -- ./launches hard-to-rewrite.cl plain 8 5 apart_value reserved
    assert_stdout 'its groups stay as they are, since .* barriers' && assert_stdout 'not rewritten, since it has a goto'
}

test_a_variant_holds_only_its_kernel_and_goes_stale_with_a_header() {
    build_launches
    use_oclgrind
    mkdir -p 'first/sub dir'
    printf '\xef\xbb\xbf#pragma once\r\n#include "b.h"\r\nint once(void) { return B; }' >'first/sub dir/a.h'
    printf '%s\n' '#ifndef B' '#define B 7' '#include "a.h"' '#endif' >'first/sub dir/b.h'
    printf '%s\n' '/*' '#include "launches"' '*/' '#ifdef __NO_SUCH_VENDOR__' '#include <absent.h>' '#endif' \
        '#define VERSION __clang_major__' '#if VERSION > 3' '# include <sub dir/a.h>' '#endif' '#include "sub dir/a.h" // again' \
        '#define TIMES 2' 'KERNEL(includes) { PLACE' '#pragma unroll TIMES' 'for (int i = 0; i < n; i++) out[y * 64 + x] += once(); }' >>hard-to-rewrite.cl
    OPTIONS='-D STEP=3 -I first' capture_launches plain 8 5 includes
    add_variants items.x=2
    jq -e '.kernels[0].tuned.source | add | test("return 7") and (test("stencil|widen") | not)' honecc-recipe/kernels.json
    mv first moved
    export OPTIONS='-D STEP=3 -Imoved'
    assert_tuned_alike 1 ./launches hard-to-rewrite.cl plain 8 5 includes
    sed -i s/7/8/ 'moved/sub dir/b.h'
    assert_tuned_alike 0 ./launches hard-to-rewrite.cl plain 8 5 includes
}

test_conditions_and_lines_mean_in_a_variant_what_they_do_to_the_driver() {
    build_launches
    use_oclgrind
    local i
    for i in {1..30}; do
        printf '#ifndef H%d\n#define H%d\n#include "%d.h"\n#include "%d.h"\n#endif\n' "$i" "$i" $((i - 1)) $((i - 1)) >"$i.h"
    done
    printf '%s\n' '#pragma once' '#define CHECK true' >0.h
    printf '%s\n' '#if 0' '#include "0.h"' '#endif' '#include "30.h"' '#ifndef EPS' '#endif' '#if CHECK && VERSION > 100' \
        'KERNEL(tests) { PLACE out[y * 64 + x] = n + EPS; }' '#endif' >>hard-to-rewrite.cl
    export OPTIONS='-D STEP=3 -DEPS=2e0f -D VERSION=__OPENCL_VERSION__'
    capture_launches plain 8 5 tests
    add_variants items.x=2
    assert_tuned_alike 1 ./launches hard-to-rewrite.cl plain 8 5 tests

    echo 'KERNEL(line) { PLACE out[y * 64 + x] = __LINE__; }' >>hard-to-rewrite.cl
    expect 0 honecc cl tune --evals 1 -- ./launches hard-to-rewrite.cl plain 8 5 line
    assert_stdout 'left alone, since .*__LINE__'
    sed -i /include/d hard-to-rewrite.cl
    rm "$TOP"/notes/*
    capture_launches plain 8 5 line
    add_variants group.x=2
    assert_tuned_alike 1 ./launches hard-to-rewrite.cl plain 8 5 line
}

test_a_program_that_is_linked_from_parts_is_tuned() {
    build_launches
    use_oclgrind
    printf '%s\n' '#include "step.h"' 'KERNEL(steps) { PLACE Step step = {STEP}; out[y * 64 + x] = next(step); }' >>hard-to-rewrite.cl
    capture_launches linked 8 5 steps
    add_variants group.x=2
    assert_tuned_alike 1 ./launches hard-to-rewrite.cl linked 12 5 steps
}

# labels: plain
test_a_program_from_the_cache_of_pyopencl_is_tuned() {
    cat >app.py <<'END'
import numpy, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(False))
out = numpy.zeros(64, numpy.int32)
buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
program = cl.Program(queue.context, "kernel void k(global int *out) { out[get_global_id(0)] = 3; }").build()
program.k(queue, out.shape, None, buffer)
cl.enqueue_copy(queue, out, buffer)
print(out.sum())
END
    use_oclgrind
    mkdir "$TOP/notes"
    local stem run
    # The first run builds the source, and the others load a binary.
    for run in first second; do
        HONECC_KERNEL_NOTES=$TOP/notes expect 0 honecc cl run -- /usr/bin/python3 app.py
        stem=$(echo "$TOP"/notes/*.json)
        [[ $run == second ]] || printf b >"${stem%.json}.wanted"
    done
    compgen -G "$XDG_CACHE_HOME/pyopencl/*/*/binary"
    add_variants items.x=4
    assert_tuned_alike 1 /usr/bin/python3 app.py
}

test_the_original_runs_until_another_process_has_built_the_variant() {
    build_launches
    use_oclgrind
    plant_variant
    export NO_CHILDREN=1
    ./launches hard-to-rewrite.cl plain 8 5 copy >expected
    expect 0 honecc cl run -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_same "$OUT" expected
    assert_stderr ': 0 of 1 .* still being built'
    local binary="$XDG_CACHE_HOME/honecc/kernels/????????????????"
    for _ in {1..600}; do compgen -G "$binary" >/dev/null || sleep 0.1; done
    expect 0 honecc cl run -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_different "$OUT" expected
    assert_stderr_lacks .
    truncate -s 100 "$(compgen -G "$binary")"
    expect 0 honecc cl run --wait -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_different "$OUT" expected
    XDG_CACHE_HOME=$PWD/expected expect 0 honecc cl run -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_same "$OUT" expected
    assert_stderr 'set XDG_CACHE_HOME'
}

test_an_application_that_skips_its_exit_handlers_gets_its_variant_too() {
    build_launches
    use_oclgrind
    plant_variant
    for _ in 1 2; do
        expect 0 honecc cl run -- ./launches hard-to-rewrite.cl abrupt 8 5 copy
    done
    for _ in {1..600}; do compgen -G "$XDG_CACHE_HOME/honecc/kernels/????????????????" >/dev/null || sleep 0.1; done
    expect 0 honecc cl run -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_stderr_lacks .
}

# The planted variant shows whether it has been specialised, and for what value.
test_a_general_variant_is_specialised_for_the_arguments_of_a_new_size() {
    build_launches
    use_oclgrind
    plant_variant
    jq '.version = 2 | .kernels[0] |= (.general = (.tuned | .needs = ["", "", "s"] | .source = ["#ifndef honecc_value_2",
        "#define honecc_value_2 0", "#endif", "kernel void copy(global int *in, global int *out, int n) {",
        "out[get_global_id(1) * 64 + get_global_id(0)] = (int)honecc_value_2; }"]))' honecc-recipe/kernels.json >edited
    mv edited honecc-recipe/kernels.json
    assert_tuned_alike 1 ./launches hard-to-rewrite.cl plain 12 7 copy
    assert_tuned_alike 1 ./launches hard-to-rewrite.cl plain 12 -9 copy
}

test_no_variant_runs_if_an_extension_may_set_arguments() {
    build_launches
    use_oclgrind
    plant_variant
    gcc -shared -fPIC "$TESTS/fixtures/extension.c" -o extension.so
    export OPENCL_LAYERS=$PWD/extension.so:$BUILD/libexec/honecc/libhonecc-layer.so
    ./launches hard-to-rewrite.cl plain 8 5 copy >expected
    expect 0 honecc cl run --wait -- ./launches hard-to-rewrite.cl extension 8 5 copy
    assert_same "$OUT" expected
    assert_stderr 'an extension may set'
}

test_a_trace_shows_where_the_time_goes_and_names_wasted_copies() {
    cp "$TESTS/fixtures/wasteful.c" .
    gcc -g wasteful.c -lOpenCL -o app
    expect 0 honecc cl trace --json -- ./app
    assert_json '.builds == 1 and .kernels == 3 and .transfers == 11 and .bytes_to_device == 7 * 4096 and
        .bytes_from_device == 4 * 4096 and ([.build_seconds, .wait_seconds, .kernel_seconds, .transfer_seconds] | all(. > 0))'
    jq -r '.findings[] | "\(.line) \(.kind)"' "$OUT" | sort -n >found
    grep -no '; // [a-z-]*$' wasteful.c | sed 's|:; //||' >expected
    assert_same found expected
    expect 0 honecc cl trace -- ./app
    assert_stdout 'wasteful.c:[0-9]+: duplicate-copy of buffer#1: .*2 times'
    expect 1 honecc cl trace -- true
    assert_stderr 'no call to OpenCL'
}

# labels: plain
test_launches_of_nearly_one_size_are_tuned_as_one() {
    build_launches
    use_oclgrind
    expect 0 honecc cl tune --evals 1 --json -- ./launches hard-to-rewrite.cl sizes 48 5 copy
    assert_json '.rejected == 0 and (.kernels | length == 1) and .kernels[0].share > 0.99 and .trace.kernels == 3'
}

# labels: plain
test_a_launch_that_is_from_a_callback_or_must_wait_or_is_on_a_part_of_a_pool_is_captured() {
    build_launches
    local way
    for way in callback pool unordered unflushed; do
        rm -rf .honecc
        POCL_MAX_PTHREAD_COUNT=1 expect 0 honecc cl tune --evals 1 --json -- ./launches hard-to-rewrite.cl $way 8 5 copy
        assert_json '.candidates == 1 and .rejected == 0 and .kernels[0].left_alone == null'
    done
}

test_a_stencil_can_be_staged_in_local_memory() {
    build_launches
    use_oclgrind
    capture_launches plain 48 46 stencil
    local stem
    stem=$(echo "$TOP"/notes/*.json) && stem=${stem%.json}
    OCLGRIND_LOG=$TOP/faults expect 0 "$BUILD/tests/try-rewrites" "$stem" 0
    assert_stdout '^ok: .*memory.in=local, radius 2'
    [[ ! -s $TOP/faults ]]
}

test_a_variant_runs_only_for_launches_that_meet_its_needs() {
    build_launches
    plant_variant
    local launch
    for launch in 'plain 8 5' 'parts 8 5' 'clone 8 5' 'waiting 8 5' 'threads 8 5'; do
        # shellcheck disable=SC2086 # they are words
        [[ $(comm -12 <(honecc cl run --wait -- ./launches hard-to-rewrite.cl $launch copy | sort) \
            <(./launches hard-to-rewrite.cl $launch copy | sort)) == *source ]] ||
            fail "not swapped, or a query has changed: $launch"
    done
    for launch in 'plain 8 6' 'plain 12 5' 'alias 8 5' 'overlap 8 5' 'offset 8 5' 'shared 8 5' 'binary 8 5'; do
        # shellcheck disable=SC2086 # they are words
        ./launches hard-to-rewrite.cl $launch copy >"$TOP/expected"
        # shellcheck disable=SC2086
        assert_output_file "$TOP/expected" honecc cl run --wait -- ./launches hard-to-rewrite.cl $launch copy
    done

    ./launches hard-to-rewrite.cl plain 8 5 copy >expected
    expect 0 honecc cl run --wait -- ./launches hard-to-rewrite.cl callback 8 5 copy
    assert_same "$OUT" expected
    assert_stderr ": 0 of 1 launches .* an event's callback"
    POCL_DEVICES=basic assert_output_file expected honecc cl run --wait -- ./launches hard-to-rewrite.cl plain 8 5 copy
    HONECC_RECIPE=off assert_output_file expected honecc cl run --wait -- ./launches hard-to-rewrite.cl plain 8 5 copy
    sed 's/= n;/=n ;/' hard-to-rewrite.cl >edited.cl
    assert_output_file expected honecc cl run --wait -- ./launches edited.cl plain 8 5 copy
    local damage
    for damage in '.kernels[0].tuned.source = ["no kernel"]' '.kernels[0].tuned.needs[0] = 7' '.version = 99'; do
        mkdir -p damaged && jq "$damage" honecc-recipe/kernels.json >damaged/kernels.json
        expect 0 honecc cl run --wait --recipe damaged -- ./launches hard-to-rewrite.cl plain 8 5 copy
        assert_one_warning && assert_same "$OUT" expected
    done
    expect 2 honecc cl tune --recipe damaged -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_stderr 'newer honecc'
}

test_a_variant_does_not_run_under_other_macros_of_the_driver() {
    build_launches
    printf '%s\n' '#ifdef CLAMP' '#endif' >>hard-to-rewrite.cl
    plant_variant
    ./launches hard-to-rewrite.cl plain 8 5 copy >expected
    expect 0 honecc cl run --wait -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_different "$OUT" expected
    POCL_EXTRA_BUILD_FLAGS='-D OTHER=1' assert_output_file expected honecc cl run --wait -- ./launches hard-to-rewrite.cl plain 8 5 copy
    # Only the driver itself can tell that it defines this one.
    sed -i s/CLAMP/POCL_DEVICE_ADDRESS_BITS/ hard-to-rewrite.cl
    rm "$TOP"/notes/*
    plant_variant
    ./launches hard-to-rewrite.cl plain 8 5 copy >expected
    expect 0 honecc cl run --wait -- ./launches hard-to-rewrite.cl plain 8 5 copy
    assert_same "$OUT" expected
    assert_stderr 'the driver defines a macro'
}

test_what_cannot_be_replayed_is_named_and_left_alone() {
    build_launches
    local case
    for case in 'binary copy binary' 'shared copy shared.virtual' 'plain talks printf' 'plain idle changes.no.buffer'; do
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

# The launch takes long enough for the search to replay only its first groups, and longer still on zeros.
# labels: plain
test_a_long_launch_is_tuned_whole_and_files_are_compared_but_not_the_layers_notes() {
    cp "$TESTS"/../examples/opencl/* .
    gcc -O2 app.c -lOpenCL -o app
    sed -i 's/for (int k = 0; k < width; k++)/for (int again = b[1] || b[2] ? 0 : 3; again >= 0; again--) &/' kernels.cl
    POCL_MAX_PTHREAD_COUNT=1 expect 0 honecc cl tune --evals 1 --json -- sh -c './app product 512 1 >result; echo $$ >log'
    jq -e '.kernels[0] | .launch.global == [512, 512] and .tuned.global == [32, 512] and .dry_run == "bbwv"' honecc-recipe/kernels.json
    assert_json '.verdict == "gain" and .files_compared == 1 and .files_left_out == ["log"] and (.status_only | not)'
    expect 0 honecc cl tune --evals 1 --json -- sh -c './app transpose 16 1 >/dev/null'
    assert_json '.status_only'
}

test_only_the_shape_of_a_launch_becomes_a_constant() {
    build_launches
    use_oclgrind
    local n stem
    for n in 4095 987654321; do
        rm -rf "$TOP/notes"
        capture_launches plain 64 $n copy
        stem=$(echo "$TOP"/notes/*.json)
        "$BUILD/tests/try-rewrites" "${stem%.json}" 0 >"tried-$n"
    done
    grep -q constant.n=4095 tried-4095
    ! grep constant.n tried-987654321 || fail "an argument that may be a key is tried as a constant"
}
