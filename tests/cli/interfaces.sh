# shellcheck shell=bash
# What honecc relies on in LLVM, the OpenCL loaders and the offload runtime (docs/architecture.md).
# default labels: sanitized quick

export POCL_CACHE_DIR=$BUILD/tests/pocl-cache

# Through the C API, LLVM passes over an option that it does not know.
test_llvm_knows_every_option_that_honecc_sets() {
    grep -ohE '"-[a-eg-z][a-z]*(-[a-z]+)+=' "$TESTS"/../src/{llvm,compile}/*.[ch] | tr -d '"=' |
        grep -vE 'print-prog|^-mfunction-return' | sort -u >options
    grep -qx -- -hints-allow-reordering options
    "opt-${CLANG#clang-}" --help-list-hidden | grep -oE '^ +--[a-z0-9-]+' | sed 's/^ *-//' | sort -u >known
    assert_same <(comm -23 options known) /dev/null
}

test_a_function_that_another_library_may_replace_is_never_inlined() {
    printf '%s\n' 'int hook(void) { return 1; }' 'static int own(void) { return 2; }' \
        'int hot(void) { return hook() + own(); }' >library.c
    echo 'int hot(void); int hook(void) { return 40; } int main(void) { return hot(); }' >main.c
    local flags=(-O3 -fPIC -fsemantic-interposition) apart
    blank_recipe "$CLANG" "${flags[*]}" library.c
    for apart in true false; do
        set_function_decisions library.c hot '{"call.1.inline": "on", "call.2.inline": "off"}' $apart
        expect 0 honecc "$CLANG" "${flags[@]}" -c library.c
        assert_stderr_lacks .
        "$CLANG" -shared library.o -o library.so
        "$CLANG" main.c ./library.so -o app
        expect 42 ./app
    done
}

test_the_layer_serves_a_loader_that_starts_it_with_properties() {
    gcc -pthread "$TESTS/fixtures/launches.c" -lOpenCL -o launches
    gcc -shared -fPIC "$TESTS/fixtures/adapter.c" -o adapter.so
    echo 'kernel void copy(global int *in, global int *out, int n) { out[0] = n; }' >copy.cl
    mkdir notes
    LD_LIBRARY_PATH=$BUILD/libexec/honecc OPENCL_LAYERS=$PWD/adapter.so HONECC_KERNEL_NOTES=notes \
        expect 0 ./launches copy.cl plain 8 5 copy copy
    [[ $(wc -l <notes/times) == 2 && $(jq -r .kernel notes/*.json) == copy ]]
}

# So large that the runtime's own buffer goes back to the system.
test_copies_between_devices_and_of_rectangles_are_traced() {
    cat >a.c <<'END'
#include <omp.h>
static char bytes[1 << 22];
int main(void) {
    int host = omp_get_initial_device();
    void *a = omp_target_alloc(sizeof bytes, 0), *b = omp_target_alloc(sizeof bytes, 1);
    size_t volume[] = {3, 4}, origin[] = {0, 0}, sides[] = {10, 10};
    omp_target_memcpy(b, a, sizeof bytes, 0, 0, 1, 0);
    omp_target_memcpy_rect(bytes, b, 1, 2, volume, origin, origin, sides, sides, host, 1);
    omp_target_memset(a, 1, 50, 0);
    omp_target_memcpy_rect(a, b, sizeof bytes / 10, 1, volume, origin, origin, sides, sides, 0, 1);
}
END
    "$CLANG" -g -fopenmp -fopenmp-targets="$(uname -m)-pc-linux-gnu" a.c -o app
    expect 0 honecc omp trace --json -- ./app
    assert_stderr_lacks .
    assert_json 'any(.lines[]; .line == 7 and .bytes_to_device == 4194304) and any(.lines[]; .line == 8 and .bytes_from_device == 12) and
        any(.lines[]; .line == 9 and .bytes_to_device == 50)'
}

test_a_runtime_for_gpus_is_understood() {
    "$CLANG" -D_GNU_SOURCE -shared -fPIC -fsemantic-interposition "$TESTS/fixtures/mock-runtime.c" -o libruntime.so
    "$CLANG" ./libruntime.so -o app
    expect 0 honecc omp trace --json --timeline timeline.json -- ./app
    assert_stderr_lacks status
    assert_json '.bytes_to_device == 100 and .bytes_from_device == 107 and all(.findings[]; .kind != "round-trip")'
    expect 0 cat timeline.json
    assert_json '[.traceEvents[] | select(.ph == "X") | .dur] | length == 5 and max == 0'
}

# labels: plain
test_a_profile_is_taken_whatever_the_folder_and_the_users_gcov_prefix() {
    mkdir 'feature%2Fx' && cd 'feature%2Fx' || exit
    copy_counter
    mkdir "$TOP/job%2F@tmp"
    TMPDIR=$TOP/job%2F@tmp GCOV_PREFIX=$TOP/elsewhere GCOV_PREFIX_STRIP=1 tune_counter --evals 4 --allow other-compiler
    assert_json '.verdict == "gain" and .rejected == 0'
    assert_stderr_lacks 'without PGO'
    [[ -s $(echo .honecc/profiles/*.profdata) && -s $(echo .honecc/profiles/*.gcdas) && $(ls ..) == feature%2Fx ]]
}
