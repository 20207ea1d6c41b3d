# shellcheck shell=bash
# An offload patch is right on other inputs and under other macros. bench/patches tries many more programs.
# default labels: plain

# GNU ld would read all of libLLVM, which the offload runtime needs, at every link.
OFFLOAD=(-w -g1 -fuse-ld=lld -fopenmp -fopenmp-targets="$(uname -m)-pc-linux-gnu")
export OMP_WAIT_POLICY=passive OMP_NUM_THREADS=1 OMP_TARGET_OFFLOAD=mandatory

compiler_for() { [[ $1 == *.c ]] && echo "$CLANG" || echo "$CLANGXX"; }

# fix FIXTURE ARGUMENTS [FLAGS]: patches a copy, and keeps the original beside it.
fix() {
    SOURCE=${1##*/}
    cp "$TESTS/fixtures/patches/$1" .
    cp "$SOURCE" "original-$SOURCE"
    expect 0 honecc omp fix --build "$(compiler_for "$SOURCE") ${OFFLOAD[*]} ${3-} $SOURCE -o app" --run "./app $2" --apply --json
    cp "$OUT" "$TOP/result"
}

# alike FLAGS ARGUMENTS...: the patched program prints what the original does.
alike() {
    local arguments
    # shellcheck disable=SC2086 # they are words
    "$(compiler_for "$SOURCE")" "${OFFLOAD[@]}" $1 "original-$SOURCE" -o original
    # shellcheck disable=SC2086
    "$(compiler_for "$SOURCE")" "${OFFLOAD[@]}" $1 "$SOURCE" -o patched
    for arguments in "${@:2}"; do
        # shellcheck disable=SC2086
        ./original $arguments >expected
        # shellcheck disable=SC2086
        assert_output_file expected ./patched $arguments
    done
    cp "$TOP/result" "$OUT"
}

test_generated_programs_print_the_same_when_patched() {
    expect 0 "$TESTS/check-patches" c 1 10
    assert_json '.patched >= 3 and .wrong_on_trial == [] and .not_compiling == []'
}

test_the_checker_sees_a_wrong_patch() {
    mkdir mock
    printf '%s\n' '#!/bin/sh' 'sed -i s/tofrom:/to:/ patched.c' 'echo "{\"changes\": [], \"dropped\": []}"' >mock/honecc
    chmod +x mock/honecc
    PATH=$PWD/mock:$PATH expect 1 "$TESTS/check-patches" c 1 2
    assert_json '.different'
}

# labels: sanitized
test_an_update_goes_into_the_branch_and_to_the_element_that_need_it() {
    fix branches.c '20000 50'
    assert_json '.before.transfers == 200 and .after.transfers < 60 and .after.bytes_to_device + .after.bytes_from_device < 4 * 160000'
    assert_json '.before.peak_device_bytes == 320000 and .after.peak_device_bytes == 320000'
    alike '' '0 0' '100 0' '100 50 a' '100 120 a b' '100 50 a b c'
}

test_a_map_is_guarded_where_its_loop_may_run_no_trip() {
    fix gaps.c 20000
    grep -q 'target data.* if(1 < n)' gaps.c
    assert_json '.before.peak_device_bytes == 319992 and .after.peak_device_bytes == 479992'
    alike '' 0 1 2 77
}

test_omitted_code_gets_updates_of_its_own_or_forbids_the_patch() {
    fix omitted.c '' -DNDEBUG
    alike '' ''
    alike '-DNDEBUG -DEXTRA' ''
    local line words
    assert_json 'any(.changes[]; test("keep 3 arrays"))'
    while IFS=: read -r line words; do
        assert_json "any(.findings[]; .line == $line and (.reason // \"\" | test(\"${words##*// }\")))"
    done < <(grep -n '^#pragma.* // ' original-omitted.c)
}

# labels: sanitized
test_vectors_in_structs_stay_on_the_device_while_they_are_swapped() {
    fix vectors.cpp '1000 20'
    assert_json '.before.transfers == 80 and .after.transfers <= 4'
    alike '' '0 0' '10 1' '10 75'
}

# labels: sanitized
test_each_object_is_followed_for_itself() {
    fix objects.c ''
    assert_json 'any(.changes[]; test("for as long as it lives"))'
    alike '' '' a 'a b'
}

test_new_memory_on_the_device_is_no_number() {
    cat >a.c <<'END'
#include <stdio.h>
int main(void) {
    static double sums[100];
#pragma omp target map(from: sums)
    for (int i = 0; i < 100; i++)
        sums[i] += i + 1;
    printf("%g\n", sums[50]);
}
END
    MALLOC_PERTURB_=255 expect 1 honecc omp fix --build "$CLANG ${OFFLOAD[*]} a.c -o app" --run ./app
    assert_stderr 'when new memory on the device is not zero'
}

# The second line of each fixture has its two inputs, and the macro of the second.
test_hazards_that_the_first_input_does_not_show_get_a_right_patch_or_none() {
    local path first second flags
    for path in "$TESTS"/fixtures/patches/hazards/*; do
        read -r _ _ _ first _ _ second flags < <(sed -n 2p "$path")
        fix "hazards/${path##*/}" "${first%.}"
        cmp -s "$SOURCE" "original-$SOURCE" || alike "$flags" "$second"
    done
}
