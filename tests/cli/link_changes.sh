# shellcheck shell=bash disable=SC2016 # build.sh expands its own variables
# Decisions that change a link itself: huge pages, the PLT, allocators, static links and local binding.
# default labels: plain

# heap_program [FLAG...]: builds fixtures/heap.cpp as `plain`, and leaves build.sh for `app`.
heap_program() {
    cp "$TESTS/fixtures/heap.cpp" .
    printf '%s\n' '$CXX -O2 -pthread -c heap.cpp' "\$CXX -pthread heap.o $* -o app" >build.sh
}

tune_with() {
    recipe_for_build "$1"
    cp app plain
    build_with_recipe
}

# figure PROGRAM SCENARIO NAME: prints one of the figures that the program reports, in kilobytes.
figure() { "./$1" "$2" | sed -n "s/^$3 //p" | grep .; }

assert_within() { (($1 <= $2 + $3)) || fail "$1 is more than $3 above $2"; }

dynamic_view() { readelf -dW "$1" | grep -E 'NEEDED|FLAGS|INIT_ARRAYSZ' && nm -D --defined-only "$1" | cut -d ' ' -f 2-; }

test_the_heap_goes_on_huge_pages_and_is_returned_as_before() {
    need_huge_pages
    with_compiler gcc
    heap_program -rdynamic
    tune_with '{"huge-pages": "blocks"}'
    [[ $(dynamic_view app) == "$(dynamic_view plain)" ]] || fail "the loader sees another program"
    local scenario
    for scenario in small large grown; do
        (($(figure plain $scenario huge) == 0)) || fail "the baseline has huge pages"
        (($(figure app $scenario huge) > 30000)) || fail "few huge pages for $scenario"
    done
    (($(figure app tiny huge) == 0)) || fail "a small heap has huge pages"
    for scenario in tiny small large grown sparse pinned cycles threads; do
        assert_within "$(figure app $scenario peak)" "$(figure plain $scenario peak)" 5000
        assert_within "$(figure app $scenario after)" "$(figure plain $scenario after)" 5000
    done
    # glibc learns to keep a block that is freed and allocated again, and so must the tuned program.
    assert_within "$(figure app reused faults)" "$(figure plain reused faults)" 1000
    assert_output_words 'bad_alloc ENOMEM' ./app failures
    LD_PRELOAD=libjemalloc.so.2 expect 0 ./app pinned
    LD_PRELOAD=libtcmalloc_minimal.so.4 expect 0 ./app pinned
    MALLOC_PERTURB_=85 expect 0 ./app pinned
}

test_where_huge_pages_are_off_the_program_uses_none() {
    need_huge_pages
    need_mounts
    with_compiler clang
    heap_program
    tune_with '{"huge-pages": "all", lto: "whole"}'
    (($(figure app small huge) > 30000)) || fail "few huge pages"
    echo 'always madvise [never]' >setting
    expect 0 unshare -m sh -c "mount --bind setting $THP && ./app small && ./app large"
    [[ $(grep -c '^huge 0$' "$OUT") == 2 ]] || fail "it has huge pages"
}

test_the_heap_is_left_alone_where_the_program_could_tell() {
    [[ $(uname -m) == x86_64 ]] || skip "the heap is tuned only on x86-64"
    with_compiler gcc
    echo '#include <stdlib.h>
        void *side(void); int main(void) { free(side()); void *volatile p = calloc(1, 1); return !p; }' >main.c
    printf '%s\n' '$CC -O2 -c main.c side.c' '$CC main.o side.o -o app' >build.sh
    local case
    for case in 'int mallopt(int, int); void *side(void) { mallopt(1, 0); return 0; }|manages its heap itself' \
        'int prctl(int, ...); void *side(void) { prctl(21); return 0; }|restrict its own system calls' \
        'void free(void *p) {} void *side(void) { return 0; }|defines free itself'; do
        echo "${case%|*}" >side.c
        tune_with '{"huge-pages": "all"}'
        assert_stderr "app goes without huge-pages.*${case#*|}"
        assert_same app plain
    done
    echo '#include <stdlib.h>
        void *(*volatile hook)(size_t) = malloc; void *side(void) { return hook(1); }' >side.c
    tune_with '{"huge-pages": "all"}'
    nm app >symbols
    grep -q __wrap_calloc symbols || fail "calloc is not wrapped"
    ! grep -q __wrap_malloc symbols || fail "malloc has another address than in the libraries"
}

test_a_debug_build_with_the_same_link_is_not_changed() {
    with_compiler gcc
    echo 'int main(void) { return 0; }' >main.c
    printf '%s\n' '$CC ${LEVEL:--O2} -c main.c' 'ar rcs libmain.a main.o' '$CC libmain.a -o app' >build.sh
    tune_with '{static: "on"}'
    assert_different app plain
    LEVEL=-O0 sh -e build.sh
    cp app plain
    LEVEL=-O0 build_with_recipe
    assert_same app plain
}

test_a_program_gets_the_allocator_and_its_library_does_not() {
    with_compiler clang
    echo '#include <stdlib.h>
        void *get(void) { return malloc(1); }' >get.c
    echo '#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        void *get(void);
        int main(void) { Dl_info info; dladdr(dlsym(RTLD_DEFAULT, "malloc"), &info); puts(info.dli_fname); return !get(); }' >main.c
    printf '%s\n' '$CC -O2 -fPIC -c get.c main.c' '$CC -shared get.o -o libget.so' '$CC main.o ./libget.so -o app' >build.sh
    local value
    for value in tcmalloc mimalloc jemalloc-huge; do
        recipe_for_build "{allocator: \"$value\", \"huge-pages\": \"all\"}"
        cp libget.so plain.so
        build_with_recipe
        assert_stderr_lacks warning
        expect 0 ./app
        assert_stdout "lib${value%-huge}"
        assert_same libget.so plain.so
    done
    MALLOC_CONF=stats_print:true expect 0 ./app
    assert_stderr 'opt.thp: "(always|not supported)"'
}

test_a_static_link_stays_position_independent_and_is_withheld_where_it_would_break() {
    with_compiler gcc
    heap_program
    tune_with '{static: "on", lto: "full", "huge-pages": "blocks"}'
    readelf -hd app >view
    grep -q 'Type: *DYN' view || fail "it is no longer position-independent"
    ! grep -q NEEDED view || fail "it needs libraries"
    assert_output_words 'bad_alloc ENOMEM' ./app failures
    expect 0 ./app threads

    echo 'void *getpwnam(const char *); int main(void) { return !getpwnam("root"); }' >main.c
    printf '%s\n' '$CC -O2 -c main.c' '$CC main.o -o app' >build.sh
    tune_with '{static: "on"}'
    assert_stderr 'goes without static.*getpwnam'
    assert_same app plain

    echo 'int side(void); int main(void) { return side(); }' >main.c
    echo 'int side(void) { return 0; }' | gcc -shared -x c - -o libside.so
    printf '%s\n' '$CC -O2 -c main.c' '$CC main.o -L. -lside -Wl,-rpath,. -o app' >build.sh
    tune_with '{static: "on"}'
    assert_stderr 'goes without static.*lack of -lside$'
    assert_same app plain
}

test_local_binding_inlines_a_librarys_calls_and_keeps_its_exports_and_variables() {
    echo 'int total; int step(int x) { total++; return x + 1; }' >step.c
    echo 'int step(int); int walk(int x) { return step(step(x)); }' >walk.c
    echo 'int printf(const char *, ...), walk(int); extern int total;
        int main(void) { int x = walk(1); printf("%d %d", x, total); }' >main.c
    printf '%s\n' '$CC -O2 -fPIC -c step.c walk.c' '$CC -shared step.o walk.o -o libwalk.so' '$CC -O2 -c main.c' \
        '$CC main.o ./libwalk.so -o app' >build.sh
    local case compiler lto value
    for case in 'gcc full all' 'clang whole link'; do
        read -r compiler lto value <<<"$case"
        with_compiler "$compiler"
        recipe_for_build "{lto: \"$lto\", \"local-binding\": \"$value\"}"
        cp libwalk.so plain.so
        build_with_recipe
        assert_stderr_lacks warning
        assert_output_words '3 2' ./app
        [[ $(code_of plain.so walk) == *step* ]] || fail "the baseline does not call step()"
        [[ $(code_of libwalk.so walk) != *step* ]] || fail "step() is still called under $case"
        [[ $(dynamic_view libwalk.so | sort) == "$(dynamic_view plain.so | sort)" ]] || fail "the exports differ"
    done
}

# labels: sanitized
test_an_allowance_that_has_nothing_to_work_on_is_named() {
    copy_counter
    tune_counter --evals 1 --allow local-binding
    assert_stderr 'allow local-binding has no effect: it needs a shared library'
}

test_only_a_programs_calls_of_the_usual_functions_go_without_the_plt() {
    [[ $(uname -m) == x86_64 ]] || skip "the PLT is avoided only on x86-64"
    with_compiler clang
    echo '#include <string.h>
        size_t length(const char *text) { return strlen(text) + 1; }' >length.c
    echo '#include <string.h>
        size_t length(const char *text);
        int main(int argc, char **argv) { return length(*argv) != strlen(*argv) + 1; }' >main.c
    printf '%s\n' '$CC -O2 -fPIC -c length.c main.c' '$CC -shared length.o -o liblength.so' '$CC main.o ./liblength.so -o app' >build.sh
    tune_with '{lto: "whole", "no-plt": "on"}'
    assert_stderr_lacks warning
    expect 0 ./app
    [[ $(code_of plain main) == *strlen@plt* && $(code_of liblength.so length) == *strlen@plt* ]]
    [[ $(code_of app main) != *strlen@plt* && $(code_of app main) == *length@plt* ]]
}
