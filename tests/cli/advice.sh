# shellcheck shell=bash
# The models that come with honecc, at work in `suggest` and `tune`.

bytes_of() { size -A "$@" | awk '/^\.(text|rodata|data)/ { sum += $2 } END { print sum }'; }

# labels: plain
test_suggest_makes_each_object_no_larger_and_verify_checks_it() {
    copy_counter
    cp "$TESTS/fixtures/many-passes.c" .
    local build="$MAKE app many-passes.o" object
    expect 0 honecc suggest --build "$build" --run "touch '$TOP/ran'" --goal size --json
    assert_json '.unchecked and .files == 4 and .ordered > 0 and .bytes_after < .bytes_at_oz and .bytes_at_oz < .bytes_before'
    assert_absent "$TOP/ran"
    mkdir own stock && cp ./*.o own
    $build CFLAGS=-Oz && cp ./*.o stock
    expect 0 honecc exec -- make -B CC="$CLANG" app many-passes.o
    assert_stderr_lacks honecc
    for object in *.o; do
        (($(bytes_of "$object") <= $(bytes_of "own/$object") && $(bytes_of "$object") <= $(bytes_of "stock/$object")))
    done
    (($(bytes_of ./*.o) < $(bytes_of stock/*.o)))
    expect 0 honecc explain
    assert_stdout 'for size; unchecked'
    expect 0 honecc verify --run "$RUN" --json
    assert_json '.verdict == "gain" and .goal == "size" and .gain > 1'
    expect 0 honecc explain --json
    assert_json '.unchecked == false and .goal == "size"'
}

test_a_suggestion_that_changes_the_output_stays_unchecked() {
    cat >main.c <<'END'
#include <stdio.h>
int main(int n, char **v) {
#ifdef __OPTIMIZE_SIZE__
    n++;
#endif
    while (n--) puts(*v);
}
END
    expect 0 honecc suggest main.c --flags -O0 -o app --goal size
    assert_stdout unchecked
    expect 1 honecc verify --json
    assert_json '.verdict == "mismatch"'
    jq -e .unchecked honecc-recipe/recipe.json
}

# labels: plain
test_a_suggestion_for_time_builds_and_behaves_alike() {
    cp "$TESTS"/fixtures/shapes.cpp .
    "$CLANGXX" -O1 shapes.cpp -o plain
    expect 0 honecc suggest shapes.cpp --flags -O1 -o app --json
    assert_json '.goal == "time" and .files == 1 and .decisions > 0'
    expect 0 honecc "$CLANGXX" -O3 shapes.cpp -O1 -o app
    assert_stderr_lacks .
    assert_different app plain
    ./plain >"$TOP/expected"
    assert_output_file "$TOP/expected" ./app
}

# labels: plain
test_suggest_replaces_no_tuning_and_needs_clang() {
    tuned_counter
    cp -R honecc-recipe before
    expect 2 honecc suggest --build "$MAKE"
    assert_stderr 'has been checked'
    diff -r before honecc-recipe
    expect 1 honecc suggest --build 'make -B CC=gcc' --recipe other
    assert_stderr "Build with CC=$CLANG"
}

# labels: plain
test_the_policy_strategy_measures_the_models_orders_and_ends() {
    copy_counter
    STRATEGY=policy tune_counter --evals 100
    assert_json '.candidates > 0 and .candidates < 100 and .rejected == 0'
    [[ $(query_store "SELECT count(*) FROM trials WHERE point NOT LIKE '%order%'") == 0 ]]
    [[ $(query_store "SELECT count(*) > 0 FROM trials WHERE point LIKE '%order%.c%'") == 1 ]]
}

test_a_suggestion_keeps_inlining_what_is_defined_nowhere() {
    cat >main.c <<'END'
inline unsigned mix(unsigned x) { x = x * 31 ^ x >> 3; x = x * 37 ^ x >> 5; x = x * 41 ^ x >> 7; return x * 43 ^ x >> 9; }
int main(int n, char **v) { return !(mix(n) + mix(**v) + mix(v[0][1]) + mix(v[0][2])); }
END
    expect 1 "$CLANG" -Oz main.c
    expect 0 honecc suggest main.c -o app --goal size
    expect 0 honecc "$CLANG" -O3 main.c -o app
    ./app
}

test_a_suggestion_for_size_switches_the_code_generator_only_where_that_saves() {
    cp "$TESTS/fixtures/many-passes.c" .
    echo 'int one(void) { return 1; }' >one.c
    expect 0 honecc suggest --build "$CLANG -Oz -c many-passes.c one.c" --goal size
    jq -e '.files | keys == ["many-passes.c"] and any(.["many-passes.c"] | keys[]; . != "order" and . != "opt")' \
        honecc-recipe/recipe.json
}

# labels: plain
test_a_suggestion_for_a_linked_program_is_as_small_as_it_says() {
    cp "$TESTS"/../examples/stack/*.[ch] .
    local build="$CLANG -O2 ./*.c -o app"
    expect 0 honecc suggest --build "$build" --goal size --no-experience --json
    assert_json '.bytes_after < .bytes_at_oz and .bytes_at_oz < .bytes_before'
    jq -e '.build.lto == "whole"' honecc-recipe/recipe.json
    jq .bytes_after "$OUT" >promised
    HONECC_STRICT=1 honecc exec -- sh -c "$build"
    size app | awk 'NR == 2 { print $1 + $2 }' >measured
    assert_same measured promised
}

test_each_late_order_keeps_a_functions_results_and_some_change_its_code() {
    cat >main.c <<'END'
#include <stdio.h>
typedef int Four __attribute__((vector_size(16)));
__attribute__((noinline)) int sum(Four a, Four b) { Four c = a * b + a; return c[0] + c[1] + c[2] + c[3]; }
int main(int n, char **v) { printf("%d\n", sum((Four){n, 2, 3, 4}, (Four){5, 6, n, 8})); }
END
    blank_recipe "$CLANG" -O2 main.c
    local order
    for order in hoist-sink rebuild-ssa scalarise merge-paths; do
        set_function_decisions main.c sum "{\"late-order\": \"$order\"}" false
        HONECC_STRICT=1 expect 0 honecc "$CLANG" -O2 main.c -o app
        assert_output_words 62 ./app
        code_of app sum >"$order"
    done
    assert_different scalarise merge-paths
}
