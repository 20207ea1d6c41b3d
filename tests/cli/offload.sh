# shellcheck shell=bash
# OpenMP offload, on LLVM's runtime with the host as its device.

# GNU ld would read all of libLLVM, which the offload runtime needs, at every link.
OFFLOAD=(-g -O1 -fuse-ld=lld -Qunused-arguments -fopenmp -fopenmp-targets="$(uname -m)-pc-linux-gnu")
export OMP_WAIT_POLICY=passive

example() { cp "$TESTS/../examples/offload/$1" .; }
build() { "$CLANG" "${OFFLOAD[@]}" "$@" -o app; }
traced() { expect 0 honecc omp trace --json "$@" -- ./app; }
found() { assert_json "any(.findings[]; .kind == \"$1\" and .line == $2 and .file == \"${3:-a.c}\")"; }

# omp ACTION SOURCE OPTION...
omp() {
    local compiler=$CLANG
    [[ $2 == *.c ]] || compiler=$CLANGXX
    expect "${STATUS:-0}" honecc omp "$1" --build "$compiler ${OFFLOAD[*]} $2 ${MORE-} -o app" --run ./app --json "${@:3}"
}

diff_has() { jq -r .diff "$OUT" | grep -qE -- "$1" || fail "the diff lacks: $1"; }

# logged_bytes DIRECTION: as the runtime itself tells.
logged_bytes() {
    LIBOMPTARGET_INFO=32 ./app 2>&1 >/dev/null | grep "Copying data from $1" | grep -oE 'Size=[0-9]+' |
        awk -F= '{ sum += $2 } END { print sum + 0 }'
}

test_byte_counts_equal_the_runtimes_own_log() {
    for source in stencil.c devices.c; do
        example $source
        build $source
        traced --timeline timeline.json
        assert_json ".bytes_to_device == $(logged_bytes 'host to device') and .bytes_to_device > 0 and
            .bytes_from_device == $(logged_bytes 'device to host')"
    done
    assert_json '.transfers == 4 and .kernels == 3 and any(.lines[]; .line == 13 and .variable == "part[0:N]") and
        any(.lines[]; .line == 19 and .bytes_to_device == 4000)'
    expect 0 cat timeline.json
    assert_json '[.traceEvents[] | select(.cat == "kernel" and .ph == "X") | .args.device] | sort == [0, 0, 1]'
    mkfifo pipe
    timeout 60 cat pipe >piped &
    traced --timeline pipe
    wait $!
    [[ -p pipe ]] || fail 'the pipe is replaced'
    expect 0 cat piped
    assert_json '.traceEvents | length > 3'
    expect 2 honecc omp trace --timeline nowhere/timeline.json -- touch ran
    assert_stderr 'its folder does not exist'
    assert_absent ran
}

# labels: sanitized quick
test_each_kind_of_waste_is_found_at_its_line() {
    cp "$TESTS/fixtures/wastes.c" a.c
    build a.c
    traced
    local line kinds kind
    while IFS=: read -r line kinds; do
        for kind in ${kinds##*// }; do found "$kind" "$line"; done
    done < <(grep -n '^#pragma.* // ' a.c)
    assert_json '[.findings[].kind] | unique | length == 8'
    STATUS=1 omp fix a.c
    assert_stderr 'nothing maps what it points to'
}

test_a_program_that_cannot_be_traced_is_told_why() {
    example pipeline.c
    "$CLANG" -fopenmp pipeline.c -o app
    expect 1 honecc omp trace -- ./app
    assert_stderr 'never offloads'
    expect 1 honecc omp fix --build "$CLANG -fopenmp pipeline.c -o app" --run ./app
    assert_stderr 'never offloads'
    build -g0 pipeline.c
    traced
    assert_stderr 'build the program with -g'
    OMP_TARGET_OFFLOAD=disabled expect 1 honecc omp trace -- ./app
    assert_stderr 'fell back to the host'
    expect 2 honecc omp trace -- app
    assert_stderr 'needs ./ before it'
}

test_a_workload_that_never_ends_is_stopped_by_the_budget() {
    example pipeline.c
    STATUS=1 omp fix pipeline.c --run 'sleep 1000' --budget 3s
    assert_stderr 'used up the budget'
    nothing_left_running
}

test_a_million_events_take_bounded_memory() {
    cat >a.c <<'END'
#include <stdlib.h>
int main(int argc, char **argv) {
    int x = 0, n = atoi(argv[1]);
#pragma omp target data map(x)
    while (x++ < n) {
#pragma omp target update to(x)
    }
}
END
    build a.c
    local events
    for events in 100000 1000000; do
        ASAN_OPTIONS+=:quarantine_size_mb=0 expect 0 /usr/bin/time -f %M -o "peak$events" honecc omp trace --json -- ./app "$events"
    done
    assert_json '.transfers == 1000002'
    (($(<peak1000000) < $(<peak100000) + 16000)) || fail "$(<peak100000) kB grew to $(<peak1000000) kB"
}

test_a_patch_is_right_on_a_path_that_the_run_did_not_take() {
    sed 's/ : 25;/ : 0;/; s/$/\r/' "$TESTS/../examples/offload/stencil.c" >a.c
    cp a.c before.c
    omp fix a.c
    assert_json '.verdict == "patch" and .after.transfers == 4 and .before.transfers == 400 and (.applied | not)'
    assert_same a.c before.c
    ./app 7 >expected
    jq -j .diff "$OUT" | patch --binary -p1
    expect 1 grep -v $'\r$' a.c
    build a.c
    assert_output_file expected ./app 7
}

test_a_directive_may_be_written_as_an_operator_but_not_come_from_a_macro() {
    cat >macros.h <<'END'
#define PRAGMA(words) _Pragma(#words)
_Pragma("GCC diagnostic ignored \"-Wunused\"")
END
    cat >a.c <<'END'
#include "macros.h"
#include <stdio.h>
int main(void) {
    int a[1000] = {0};
    for (int step = 0; step < 9; step++) {
        _Pragma("omp target map(tofrom: a)") // stays as it is
        for (int i = 0; i < 1000; i++)
            a[i] += i;
    }
    printf("%d\n", a[999]);
}
END
    omp fix a.c
    assert_json '.before.transfers == 18 and .after.transfers == 2 and
        ([.diff | scan("\n[-+] .*")] == ["\n+    #pragma omp target data map(tofrom: a)"])'
    sed -i 's/_Pragma("\(.*\)")/PRAGMA(\1)/' a.c
    omp fix a.c
    assert_json '.verdict == "no-patch" and (.detail | test("^macros.h:1 may make a directive"))'
}

test_an_array_may_grow_before_a_loop_but_not_within_it() {
    cat >a.c <<'END'
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    int *a = calloc(10, sizeof *a), *b = calloc(1000, sizeof *b);
    a = realloc(a, 1000 * sizeof *a);
    for (int step = 0; step < 9; step++) {
#pragma omp target map(tofrom: a[0:1000])
        for (int i = 0; i < 1000; i++)
            a[i] = step ? a[i] + i : 0;
        printf("step %d\n", step);
        fclose(tmpfile());
    }
    for (int step = 0; step < 9; step++) {
        b = realloc(b, 1000 * sizeof *b);
#pragma omp target map(tofrom: b[0:1000])
        for (int i = 0; i < 1000; i++)
            b[i] += i;
    }
    printf("%d %d\n", a[999], b[999]);
}
END
    omp fix a.c
    assert_json '.before.transfers == 36 and .after.transfers == 20 and any(.findings[]; .reason // "" | test("may change before a.c:15"))'
}

test_a_run_of_kernels_keeps_its_results_on_the_device() {
    example pipeline.c
    omp fix pipeline.c --apply
    ./app >expected
    build pipeline.c
    assert_output_file expected ./app
    [[ $(logged_bytes 'host to device') == $((4 << 18)) && $(logged_bytes 'device to host') == $((4 << 18)) ]] ||
        fail 'more moves than the samples and the peaks'
}

test_an_array_stays_from_constructor_to_destructor() {
    example field.cpp
    omp fix field.cpp
    diff_has '^\+#pragma omp target enter data map\(to: cells\[0:size\]\)'
    diff_has '^\+#pragma omp target update from' && diff_has '^\+#pragma omp target exit data'
    assert_json '.after.bytes_to_device < 1.1 * 8 * 65536'
}

test_maps_are_narrowed_to_members_and_sections() {
    example narrow.c
    omp fix narrow.c
    assert_json '.after | .bytes_to_device == 8 * (64 + 1024) and .bytes_from_device == 8 * 1024'
    diff_has '^\+.*map\(to: model.weights, table\[0:1024\]\)'
    assert_json '.diff | test("\n\\+.*defaultmap|\n\\+ *\n") | not'
}

# labels: plain waits
test_kernels_that_need_not_wait_run_at_once() {
    cat >a.c <<'END'
#include <stdio.h>
#include <unistd.h>
static int slowly(int x) { return usleep(250000) + x; }
int main(void) {
    int a[1], b[1], c[1];
#pragma omp target map(from: a)
    a[0] = slowly(1);
#pragma omp target map(to: a) map(from: b)
    b[0] = a[0] + 1;
#pragma omp target map(from: c)
    c[0] = slowly(3);
    printf("%d %d %d\n", a[0], b[0], c[0]);
}
END
    # Each of the runtime's helpers spins at its start, which on a busy machine would eat the gain.
    LIBOMP_NUM_HIDDEN_HELPER_THREADS=3 omp fix a.c
    diff_has '^\+.*nowait' && diff_has '^\+#pragma omp taskwait'
}

test_a_host_access_that_cannot_be_ruled_out_gives_a_reason_and_no_patch() {
    cp "$TESTS/fixtures/hazards.c" a.c
    echo 'int *kept; void keep(int *p) { kept = p; } void peek(void) {} void inspect(int *p) {}' >other.c
    gcc -shared -fPIC other.c -o other.so
    MORE=./other.so omp fix a.c
    assert_json '.verdict == "no-patch" and .diff == ""'
    local line words
    while IFS=: read -r line words; do
        assert_json "any(.findings[]; .line == $line and (.reason // \"\" | test(\"${words##*// }\")))"
    done < <(grep -n '^#pragma.* // ' a.c)
}

# labels: sanitized waits
test_tuning_changes_clauses_and_leaves_sums_alone() {
    cat >a.c <<'END'
#include <stdio.h>
#include <unistd.h>
int main(void) {
    int done[8];
    double sum = 0;
#pragma omp target parallel for num_threads(8) schedule(static, 8) map(from: done)
    for (int i = 0; i < 8; i++)
        done[i] = usleep(20000) + i;
#pragma omp target parallel for num_threads(1) reduction(+: sum)
    for (int i = 0; i < 8; i++)
        sum += usleep(2000) + 0.1 * i;
    printf("%d %g\n", done[7], sum);
}
END
    omp tune a.c --evals 4 --seed 1
    assert_json '.verdict == "gain" and .low > 1 and .goal == "time" and (.devices | length) == 1 and
        (.changes | length == 1 and (.[0] | test("^a.c:6: schedule"))) and (.dropped[0] | test("^a.c:9: .*fast-math"))'
    assert_stderr 'do not apply to a GPU'
    omp tune a.c --evals 1 --seed 1
    assert_stderr 'resuming from [4-9] candidates'
    assert_json '.verdict == "gain"'
}

test_a_patch_for_a_silent_workload_is_not_said_to_keep_its_output() {
    example stencil.c
    expect 0 honecc omp fix --build "$CLANG ${OFFLOAD[*]} stencil.c -o app" --run './app >/dev/null; echo $$ >log'
    assert_stdout '^Only the exit status was compared, and the gain'
    assert_stdout '^Not compared.*: log$'
}
