# shellcheck shell=bash
# The space against the real clang: every knob works, and the pipeline is the compiler's own.

# A recipe that names many-passes.c as built by `-O3 -c`, with its profile beside it, and no decisions.
set_up_profiled_source() {
    cp "$TESTS/fixtures/many-passes.c" .
    blank_recipe "$CLANG" -O3 many-passes.c
    edit_recipe ".links[0].flags = \"$("$BUILD/tests/fingerprint" "$CLANG" many-passes.o)\""
    "$CLANG" -O3 -fprofile-generate -mllvm -static-func-full-module-prefix=false many-passes.c -o counting
    LLVM_PROFILE_FILE=raw ./counting >expected
    "llvm-profdata-${CLANG#clang-}" merge raw -o profile
}

compile() {
    expect 0 honecc "$CLANG" -O3 -Werror -c many-passes.c -o "${1:-many-passes.o}"
    assert_stderr_lacks .
}

prints_as_expected() {
    compile
    expect 0 honecc "$CLANG" many-passes.o -o app
    assert_stderr_lacks .
    assert_output_file expected ./app
}

was_linked_with_lto() {
    "$CLANG" many-passes.o -o without-lto
    assert_different app without-lto
}

test_an_unedited_pipeline_gives_the_code_of_clang() {
    set_up_profiled_source
    local decisions
    for decisions in '{}' '{opt: "2"}' '{opt: "s"}' '{"inline-threshold": "1000"}' profile; do
        edit_recipe '.build = {}'
        if [[ $decisions == profile ]]; then use_profile profile; else edit_recipe ".build = $decisions"; fi
        compile by-clang.o
        edit_recipe '.build["pass.no-such-pass.1"] = "repeat 1"'
        compile by-steps.o
        assert_same <(unstamped by-clang.o) <(unstamped by-steps.o)
    done
}

# labels: sanitized quick
test_dropping_inserting_and_moving_change_the_code_and_not_the_result() {
    set_up_profiled_source
    compile before.o
    # Each set of edits differs from the one before it by one kind of edit.
    local edit
    for edit in '"pass.loop-unroll.1": "drop 1"' '"pass.loop-unroll.1": "drop 1", "pass.loop-sink.1": "insert unrolling"' \
        '"pass.loop-vectorize.1": "move 1 by 9"'; do
        edit_recipe ".build = {$edit}"
        prints_as_expected
        ! cmp -s <(unstamped many-passes.o) <(unstamped before.o) || fail "nothing changed by {$edit}"
        mv many-passes.o before.o
    done
}

test_every_run_of_passes_can_be_inserted_under_pgo_and_lto() {
    set_up_profiled_source
    use_profile profile
    local run lto=full
    while read -r run; do
        edit_recipe ".build += {lto: \"$lto\", \"pass.gvn.1\": \"insert $run\"}"
        prints_as_expected
        was_linked_with_lto
        lto=$([[ $lto == full ]] && echo thin || echo full)
    done < <(sed -n 's/^    {"\([a-z]*\)",.*/\1/p' "$TESTS/../src/recipe/pipeline_edit.c")
    [[ -f app ]]
}

# A warning from the launcher would mean that clang refused the knob, or that it spoilt the profile. One
# compile takes five knobs, which lie far apart in the table and so in what they act on. Only a recipe for size
# gives every knob to code that never ran.
# labels: plain
test_every_knob_is_accepted_and_keeps_the_profile_and_the_sums() {
    set_up_profiled_source
    use_profile profile
    edit_recipe '.version = 4 | .goal = "size"'
    local bundle count=0
    while read -r bundle; do
        echo "$bundle"
        edit_recipe ".build = $bundle + {pgo: \"on\"}"
        prints_as_expected
        count=$((count + $(jq length <<<"$bundle")))
    done < <(knob_bundles clang 10)
    ((count == $("$BUILD/tests/list-knobs" clang | wc -l)))
    ((count > 100))
    expect 0 honecc doctor --json
    assert_json '.knobs.note | capture("(?<n>[0-9]+) of (?<all>[0-9]+)") | .n == .all and (.n | tonumber) >= 60'
}

test_the_link_accepts_all_hidden_knobs() {
    set_up_profiled_source
    edit_recipe ".build = $("$BUILD/tests/list-knobs" clang | jq -Rn '[inputs | split(" ") | {(.[0]): .[1]}] | add | .lto = "full"')"
    prints_as_expected
    was_linked_with_lto
}

# labels: plain
test_random_points_of_the_whole_space_keep_what_csmiths_programs_print() {
    expect 0 "$TESTS/csmith-batch" 1 3 6
    assert_json '.points == 6 and .duplicates < 3 and .mismatches == [] and (.unbuilt | length) < 2'
}

# With no -std, loops have metadata from the start; under C99 they get their first from honecc.
# labels: sanitized quick
test_tags_leave_the_profile_whole() {
    printf '%s\n' 'int main(int n, char **v) { char *s = v[0]; int at = 9;' \
        'while (n < 0 && at > 0) { do at--; while (at > 0 && s[at] == 7); n++; }' \
        'while (n > 5 && at < 99) { do at++; while (s[at] == 7); n--; } return at != 9; }' >nested.c
    "$CLANG" -O3 -std=c99 -fprofile-generate nested.c -o counting
    LLVM_PROFILE_FILE=raw ./counting
    "llvm-profdata-${CLANG#clang-}" merge raw -o profile
    blank_recipe "$CLANG" '-O3 -std=c99' nested.c
    use_profile profile
    edit_recipe '.build.lto = "whole"'
    expect 0 honecc "$CLANG" -O3 -std=c99 nested.c -o app
    assert_stderr_lacks .
    ./app
}

test_an_inline_function_at_an_unlikely_call_leaves_the_profile_whole() {
    cat >cold.cpp <<'END'
volatile int sink;
inline void bulky(int n) {
    for (int i = 0; i < n; i++) {
        sink += i; sink ^= n; sink *= 3; sink -= i; sink |= 8; sink += n; sink ^= i; sink *= 5;
    }
}
int main(int n, char **) { if (__builtin_expect(n > 5, 0)) bulky(n); }
END
    "$CLANGXX" -O3 -fprofile-generate cold.cpp -o counting
    LLVM_PROFILE_FILE=raw ./counting
    "llvm-profdata-${CLANG#clang-}" merge raw -o profile
    blank_recipe "$CLANGXX" -O3 cold.cpp
    use_profile profile
    local decisions
    for decisions in '{"pass.gvn.1": "repeat 1"}' '{lto: "whole"}'; do
        edit_recipe ".build += $decisions"
        expect 0 honecc "$CLANGXX" -O3 cold.cpp -o app
        assert_stderr_lacks .
    done
}
