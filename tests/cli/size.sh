# shellcheck shell=bash
# The goal `size`, and limits on it. Binutils' `size` is the reference.

flash_of() { size "$1" | awk 'NR == 2 { print $1 + $2 }'; }
ram_of() { size "$1" | awk 'NR == 2 { print $2 + $3 }'; }

# firmware COMPILER...: sets BUILD_IT.
firmware() {
    cp "$TESTS"/fixtures/firmware/* .
    BUILD_IT="$* -mcpu=cortex-m3 -mthumb -O2 -ffreestanding -nostdlib -T board.ld start.c main.c -o firmware.elf"
    $BUILD_IT && mv firmware.elf plain.elf
}

tune_firmware() { expect 0 honecc tune --build "$BUILD_IT" --goal size --json "$@"; }

firmware_shrinks() {
    tune_firmware --artifact firmware.elf --evals 5
    assert_json ".verdict == \"gain\" and .goal == \"size\" and .unchecked and .low == .gain and .rejected == 0 and
        .before == {size: $(flash_of plain.elf), flash: $(flash_of plain.elf), ram: $(ram_of plain.elf)} and
        .after.flash == $(flash_of firmware.elf) and .after.ram == $(ram_of firmware.elf) and .after.ram < 300"
    nm firmware.elf | grep -q '^00000000 . vectors'
    mv firmware.elf tuned.elf
    expect 0 honecc exec -- sh -c "$BUILD_IT"
    assert_same firmware.elf tuned.elf
    expect 0 honecc verify
    assert_stdout 'behaviour is unchecked'
    jq -e .unchecked honecc-recipe/recipe.json
}

# labels: plain
test_firmware_shrinks_under_clang_with_nothing_run() {
    firmware "$CLANG" --target=thumbv7m-none-eabi -fuse-ld=lld
    firmware_shrinks
}

# labels: sanitized quick
test_firmware_shrinks_under_gcc_with_nothing_run() {
    firmware arm-none-eabi-gcc
    firmware_shrinks
}

test_vectors_that_nothing_protects_are_never_dropped() {
    firmware arm-none-eabi-gcc -DUNPROTECTED
    tune_firmware --evals 4
    assert_json '.verdict == "gain" and .after.ram < 300'
    nm firmware.elf | grep -q '^00000000 . vectors'
}

test_a_limit_that_nothing_meets_writes_no_recipe() {
    firmware arm-none-eabi-gcc
    expect 0 honecc tune --build "$BUILD_IT" --goal size --limit 'RAM <= 100' --evals 3
    assert_stdout 'Nothing meets the limits'
    assert_stdout "limit RAM <= 100: $(ram_of plain.elf) bytes"
    assert_absent honecc-recipe
    assert_same firmware.elf plain.elf
}

test_a_candidate_that_is_smaller_and_wrong_is_rejected() {
    printf '#include <stdio.h>\nint main(void) {\n#ifndef __OPTIMIZE_SIZE__\nputs("%0900d");\n#endif\n}\n' 0 >main.c
    expect 0 honecc tune --build 'gcc -O2 main.c -o app' --run ./app --goal size --evals 4 --json
    assert_json '.rejected_by.output > 0 and (.unchecked | not)'
    assert_stderr_lacks 'too short'
    [[ $(./app) ]]
}

# At -Oz clang inlines neither call of `pick`, although each would fold to almost nothing.
test_calls_are_inlined_one_by_one_where_that_saves() {
    cp "$TESTS/fixtures/small-callee.c" .
    "$CLANG" -Oz -flto -fuse-ld=lld -Wl,--gc-sections,--icf=safe,-O2 small-callee.c -o expert
    expect 0 honecc tune small-callee.c --flags -Oz -o app --goal size --evals 3 --json
    assert_json ".after.size == $(flash_of app) and .after.size < $(flash_of expert)"
    jq -e '.build.calls == "on" and any(.functions[][].decisions[]; . == "on")' honecc-recipe/recipe.json
    ./expert >"$TOP/expected"
    assert_output_file "$TOP/expected" ./app
    cp app tuned
    expect 0 honecc tune small-callee.c --flags -Oz -o app --goal size --evals 1 --strategy random
    assert_stdout 'Nothing beat the earlier recipe'
    assert_same app tuned
}

test_section_collection_leaves_a_debug_build_with_the_same_link_alone() {
    copy_counter
    echo 'int unused(void) { return 7; }' >>step.c
    blank_recipe "$CLANG" -O2 main.c work.c step.c
    edit_recipe '.version = 4 | .build = {sections: "on", fold: "on"}'
    edit_recipe ".links[0].flags = \"$("$BUILD/tests/fingerprint" "$CLANG" some.o)\""
    expect 0 honecc exec -- make -B CC="$CLANG" CFLAGS=-O2
    [[ $(nm app) != *unused* ]]
    expect 0 honecc exec -- make -B CC="$CLANG" CFLAGS=-O0
    mv app launched
    expect 0 make -B CC="$CLANG" CFLAGS=-O0
    assert_same app launched
}

test_an_artifact_must_be_linked_by_the_build_and_run_by_the_workload() {
    echo 'int main(void) { return 0; }' >main.c
    local both='gcc -O2 main.c -o app && gcc -O1 main.c -o other'
    expect 2 honecc tune --build "$both" --goal size
    assert_stderr 'links 2 programs.*--artifact'
    expect 2 honecc tune --build "$both" --goal size --artifact main.c
    assert_stderr 'does not link main.c'
    expect 1 honecc tune --build "$both" --goal size --artifact other --run ./app
    assert_stderr 'does not run other'
}

test_a_suggestion_spares_vectors_a_tuning_and_limits() {
    export HONECC_EXPERIENCE=on
    firmware "$CLANG" --target=thumbv7m-none-eabi -fuse-ld=lld -DUNPROTECTED
    expect 0 honecc suggest --build "$BUILD_IT"
    nm firmware.elf | grep -q '^00000000 . vectors'
    expect 2 honecc suggest --build "$BUILD_IT" --limit 'size<=1K'
    assert_stderr 'cannot keep to --limit'
    firmware arm-none-eabi-gcc
    tune_firmware --evals 1 --recipe tuned
    assert_stderr_lacks 'without experience'
    expect 0 honecc experience export mine.json --json
    assert_json '.tunings == 1'
    expect 2 honecc suggest --build "$BUILD_IT" --goal size --recipe tuned
    assert_stderr 'checked or tuned'
}
