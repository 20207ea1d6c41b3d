# shellcheck shell=bash
# Metrics, energy, the worst case, the time of the build, and limits. The program says its own cost, so
# no timing decides.

copy_cost_reporter() { cp "$TESTS/fixtures/reports-cost.c" .; }
tune_cost_reporter() { honecc tune --build 'gcc -O0 reports-cost.c -o app' --evals "${EVALS:-1}" "$@"; }
TOOK=(--run ./app --metric 'took ([\d.]+)' --ignore ^rate)

# add_energy_zone FOLDER NAME
add_energy_zone() {
    mkdir -p "$TOP/powercap/$1"
    echo "$2" >"$TOP/powercap/$1/name"
    echo 1000000000 >"$TOP/powercap/$1/max_energy_range_uj"
    echo 900000000 >"$TOP/powercap/$1/energy_uj"
    export HONECC_POWERCAP=$TOP/powercap
}

# labels: sanitized quick
test_a_metric_is_the_cost_and_is_left_out_of_the_comparison() {
    copy_cost_reporter
    expect 0 tune_cost_reporter --run ./app --metric '^rate' --higher-is-better --ignore ^took --json
    assert_json '.verdict == "gain" and .gain == 2 and .method == "alternating"'
    expect 0 honecc verify
    assert_stdout '2.00× better by your metric'
    expect 1 tune_cost_reporter --run ./app --metric 'elapsed'
    assert_stderr "no line with a number above 0 that matches --metric 'elapsed'"
    expect 0 honecc compare 'echo p99 2.5e3 >&2' 'echo p99 1,000.0 >&2' --metric p99 --json
    assert_json '.verdict == "b-better" and .gain == 2.5 and .metric_a == 2500'
    expect 0 honecc compare 'echo 42,100,3' 'echo 21,99,3' --metric '^([0-9]+),' --json
    assert_json '.gain == 2'
    expect 0 honecc compare 'echo a=950M/s; echo b=1k/s' 'echo a=1.9G/s; echo b=8000/s' --metric = --higher-is-better --json
    assert_json '.verdict == "b-better" and .gain == 4'
    assert_stderr 'lines of 2 names'
}

test_energy_is_summed_over_packages_and_memory_across_wrap_arounds() {
    copy_cost_reporter
    add_energy_zone intel-rapl:0 package-0 && add_energy_zone intel-rapl:0:0 core && add_energy_zone intel-rapl:0:1 dram
    add_energy_zone intel-rapl:1 package-1-die-0 && add_energy_zone intel-rapl:2 psys && add_energy_zone intel-rapl-mmio:0 package-0
    mkdir "$TOP/powercap/dtpm:0" && echo package >"$TOP/powercap/dtpm:0/name"
    expect 0 tune_cost_reporter --run "./app '$TOP'/powercap/*/energy_uj" --goal energy --limit 'energy<=0.7kJ' --json
    assert_json '.verdict == "gain" and .goal == "energy" and .gain == 2 and .method == "alternating" and .limits[0].value == 600'
    expect 2 honecc verify --method paired
    assert_stderr 'a meter cannot tell two runs apart'
}

test_energy_can_come_from_a_command() {
    copy_cost_reporter
    echo 0 >"$TOP/step"
    cat >"$TOP/meter" <<'END'
cd "$(dirname "$0")" || exit
echo $(($(cat all) + $(cat step) / 1000000)) | tee sum
cp sum all
echo 0 >step
END
    local meter="sh '$TOP/meter'"
    echo 5 >"$TOP/all"
    expect 0 tune_cost_reporter --run "./app '$TOP/step'" --goal energy --meter "$meter" --json
    assert_json '.verdict == "gain" and .gain == 2'
    expect 1 tune_cost_reporter --run ./app --goal energy --meter 'echo 7'
    assert_stderr 'did not advance'
    expect 1 tune_cost_reporter --run ./app --goal energy --meter 'echo no device'
    assert_stderr 'prints no number'
}

test_energy_without_a_meter_is_refused_before_anything_is_built() {
    copy_cost_reporter
    HONECC_POWERCAP=$TOP/none expect 2 tune_cost_reporter --run ./app --goal energy
    assert_stderr 'needs a meter' && assert_stderr '--meter CMD'
    assert_absent app
    add_energy_zone intel-rapl:0 package-0 && add_energy_zone intel-rapl:0:0 dram
    chmod 0 "$TOP"/powercap/*/energy_uj
    local as_user=()
    ((EUID)) || as_user=(setpriv '--bounding-set=-dac_override,-dac_read_search')
    expect 2 "${as_user[@]}" honecc tune --build true --run true --goal energy
    eval "$(sed -n 's/.*sudo chmod/chmod/p' "$ERR")"
    [[ $(stat -c %a "$TOP"/powercap/*/energy_uj | xargs) == '444 444' ]]
}

# The second workload is the slowest, and one run in nine takes longer still: 1,400 against 1,200.
# labels: plain
test_the_worst_case_is_the_slowest_workloads_tail() {
    copy_cost_reporter
    cat >spiky <<END
cost=\$(./app | awk '/took/ { print \$2 }')
echo >>"$TOP/runs-\$cost"
echo took \$((\$(wc -l <"$TOP/runs-\$cost") % 9 ? 500 + cost : 1000 + cost))
END
    expect 0 tune_cost_reporter "${TOOK[@]}" --run 'sh spiky' --goal worst-case
    assert_stdout '^1.17× faster in the worst case' && assert_stdout 'no proven bound'
}

test_the_fastest_within_a_size_is_found_and_the_front_is_shown() {
    copy_cost_reporter
    EVALS=3 expect 0 tune_cost_reporter "${TOOK[@]}" --limit 'size<=10K' --json
    assert_json '.verdict == "gain" and .limits_met and (.gain * 300 | round) == 400 and .limits[0].value == .after.size and .after.size < 10240'
    assert_json '.front[0].gain == 2 and (.front[0].limits_met | not) and .front[-1].limits_met'
    expect 1 honecc verify --limit 'size<=100'
    assert_stdout 'Loss: it breaks the limit size<=100'
}

test_a_slower_build_is_kept_if_only_it_fits() {
    copy_cost_reporter
    expect 0 honecc tune --build 'gcc -O2 reports-cost.c -o app' "${TOOK[@]}" --limit 'flash<=50%' --evals 3 --json
    assert_json '.verdict == "fits" and .limits_met and (.gain * 300 | round) == 200'
    expect 0 honecc verify
    assert_stdout 'Within the limits'
}

test_the_smallest_within_a_speed_is_not_the_smallest() {
    copy_cost_reporter
    expect 0 honecc tune --build 'gcc -O2 reports-cost.c -o app' "${TOOK[@]}" --goal size --limit 'metric<=+3%' --evals 4 --json
    assert_json '.verdict == "gain" and .after.size > 40000 and .limits[0].value == 1 and .front[0].limits[0].value == 1.5'
}

# labels: sanitized quick
test_bad_limits_are_refused_by_name() {
    local limit
    for limit in size 'size<=' 'size<=-3' 'size>=4K' 'speed<=3s' 'time<=5' 'ram<=4 s' 'time<=3%' 'metric<=4'; do
        expect 2 honecc tune --build true --run true --limit "$limit"
        assert_stderr "limit.* '$limit'"
    done
    expect 2 honecc tune --build true --goal size --limit 'time<=+3%'
    assert_stderr 'needs a workload'
}

# tune_with_a_cold_file COMPILER
# The cold file takes ten times as long at -O3 as at -O1, and the metric is made in the other one.
tune_with_a_cold_file() {
    copy_cost_reporter
    cat >cold.c <<'END'
void widen(char *a, short *b, long *c, int n) {
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 16; k++)
            c[i * 16 + k] += a[i * 16 + k] * b[i * 16 + k] / 7;
}
void turn(char *restrict a, char *restrict b, int n) {
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 15; k++)
            a[i * 16 + k] = b[i * 16 + 15 - k] / (k + 3);
}
END
    local build="$1 -O3 -c reports-cost.c cold.c && $1 reports-cost.o cold.o -o app"
    HONECC_SAMPLING=off expect 0 honecc tune --build "$build" "${TOOK[@]}" \
        --goal compile-time --limit 'metric<=+2%' --evals 1 --json
}

test_a_quicker_build_is_found_that_keeps_the_speed() {
    tune_with_a_cold_file gcc
    assert_stderr 'hot files: reports-cost.c 100% \(counted\)'
    assert_json '.goal == "compile-time" and .limits_met and .candidates == 1 and (.front | any(.gain > 1))'
}

test_with_clang_the_first_try_leaves_cold_files_unoptimised() {
    tune_with_a_cold_file "$CLANG"
    [[ $(query_store "SELECT point FROM trials WHERE state = 'measured'") == bare$'\t'0.1* ]]
}

# Plain -O0 would drop the macro, and skipping all passes would leave the first call and break the coroutine.
test_a_file_without_passes_keeps_its_meaning() {
    cat >app.cpp <<'END'
#include <coroutine>
#include <cstdio>
#ifndef __OPTIMIZE__
#error not as the user compiles it
#endif
extern "C" inline __attribute__((always_inline)) int forced(int n) { return n + 1; }
extern "C" inline int usual(int n) { return 2 * n; }
struct Task { struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
}; };
Task print(int n) { std::printf("%d\n", n); co_return; }
int main(int n, char **) { print(usual(forced(n))); }
END
    blank_recipe "$CLANGXX" '-std=c++20 -O2' app.cpp
    edit_recipe '.version = 5 | .build = {passes: "off"}'
    expect 0 honecc "$CLANGXX" -std=c++20 -O2 app.cpp -o app
    assert_stderr_lacks .
    [[ $(./app) == 4 && $(code_of app main) == *'<usual>'* && $(code_of app main) != *'<forced>'* ]]
}

test_a_fortified_file_keeps_its_passes_and_so_its_checks() {
    printf '#include <string.h>\nint main(int n, char **words) { char few[4]; return *strcpy(few, words[n - 1]) + few[3]; }\n' >app.c
    blank_recipe "$CLANG" -O2 app.c
    edit_recipe '.version = 5 | .build = {passes: "off"}'
    expect 0 honecc "$CLANG" -O2 -U_FORTIFY_SOURCE app.c -o app
    [[ $(code_of app main) == *'(%rbp)'* ]]
    expect 0 honecc "$CLANG" -O2 -Wp,-D_FORTIFY_SOURCE=2 app.c -o app
    [[ $(code_of app main) == *__strcpy_chk* && $(code_of app main) != *'(%rbp)'* ]]
}

# The check makes the second workload turn against every candidate, just before the claim.
# labels: plain
test_a_winner_that_slows_a_workload_is_not_followed_by_the_next_best() {
    copy_cost_reporter
    # shellcheck disable=SC2016 # the commands expand them
    EVALS=6 expect 0 tune_cost_reporter "${TOOK[@]}" --strategy local --json \
        --run 'set -- $(./app); [ -e ../turned ] && echo "took $((800 - $2)) ms" || echo "took $2 ms"' \
        --check '[ "$HONECC_RECIPE" = off ] || echo >>../turned'
    assert_json '.verdict == "no-gain"'
    assert_stderr 'dropping the best candidate: it slows'
    [[ $(wc -l <../turned) == 1 && $(query_store "SELECT count(*) FROM trials WHERE state = 'measured' AND gain > 0.1") -gt 1 ]]
}
