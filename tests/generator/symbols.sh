# shellcheck shell=bash disable=SC2154,SC2034,SC2016 # project.sh shares these, and make expands its own variables
# Features that decide which definition a name stands for.

# GNU ld and gold wrap only undefined references, and lld also the call within the file.
feature_wrap() {
    local callee wrapper caller
    pick_sources callee wrapper caller
    put "$callee" '__attribute__((noinline)) int permitted(int user) { __asm__ volatile("" : "+r"(user)); return user; }' \
        'int permitted_nearby(int user) { return permitted(user) + 10; }' \
        'int quota(void) { return 5; }'
    put "$wrapper" 'int __real_permitted(int), __real_quota(void);' \
        'int __wrap_permitted(int user) { return __real_permitted(user) + 100; }' \
        'int __wrap_quota(void) { return __real_quota() * 2; }'
    put "$caller" 'int permitted(int), permitted_nearby(int), quota(void);'
    probe "$caller" 'printf("%d %d %d\n", permitted(1), permitted_nearby(2), quota());'
    link_flag -Wl,--wrap=permitted -Wl,--wrap,quota
}

feature_wrap_malloc() {
    local wrapper caller
    pick_sources wrapper caller
    put "$wrapper" '#include <stddef.h>' 'void *__real_malloc(size_t);' 'volatile size_t allocated;' \
        'void *__wrap_malloc(size_t size) { allocated += size; return __real_malloc(size); }'
    # The block escapes, since a compiler may remove an allocation that nothing can see.
    put "$caller" '#include <stdlib.h>' 'extern volatile size_t allocated;' 'static void *volatile block;'
    probe "$caller" 'block = NULL;' 'allocated = 0;' 'block = malloc(24);' 'free(block);' \
        'size_t seen = allocated;' 'printf("%zu\n", seen);'
    link_flag -Wl,--wrap=malloc
}

feature_weak() {
    local first second caller
    pick_sources first second caller
    put "$first" '__attribute__((weak)) int overridden(void) { return 1; }' \
        '__attribute__((weak)) int weak_twice(void) { return 10; }' \
        '__attribute__((weak)) int weak_limit = 100;' \
        'int weak_nearby(void) { return overridden() + weak_twice() + weak_limit; }'
    put "$second" 'int overridden(void) { return 2; }' 'int weak_limit = 200;' \
        '__attribute__((weak)) int weak_twice(void) { return 20; }'
    put "$caller" 'int overridden(void), weak_twice(void), weak_nearby(void);' \
        '__attribute__((weak)) int never_defined(void);'
    probe "$caller" 'printf("%d %d %d %d\n", overridden(), weak_twice(), weak_nearby(), never_defined != 0);'
}

# Linkers differ in whether a common symbol fetches a definition from an archive.
feature_common() {
    local first second
    pick_sources first second
    put "$first" '__attribute__((common)) int tally, preset, fetched;' 'void count_up(void) { tally += 3; }'
    put "$second" '__attribute__((common)) int tally;' 'int preset = 7;' 'extern int fetched;' 'void count_up(void);'
    member fetched.c 'int fetched = 9;'
    archive libfetched.a fetched.o
    link_with libfetched.a
    probe "$second" 'count_up();' 'printf("%d %d %d\n", tally, preset, fetched);'
}

feature_defsym() {
    local callee caller
    pick_sources callee caller
    put "$callee" 'int chosen_backend(void) { return 2; }' '__attribute__((weak)) int fallback_backend(void) { return 1; }'
    put "$caller" 'int backend(void), fallback_backend(void);'
    probe "$caller" 'printf("%d %d\n", backend(), fallback_backend());'
    link_flag -Wl,--defsym=backend=chosen_backend
    # Gold takes this for a second definition.
    [[ $linker == gold ]] || link_flag -Wl,--defsym=fallback_backend=chosen_backend
}

feature_top_level_asm() {
    local callee caller
    pick_sources callee caller
    put "$callee" 'int named_only_by_asm(void) { return 31; }' \
        '__asm__(".pushsection .text\n.globl asm_entry\n.type asm_entry, @function\n"' \
        '        "asm_entry: jmp named_only_by_asm@PLT\nasm_local: ret\n.popsection");'
    # The local label is in both files, which is an error only if they are assembled as one.
    if chance 50; then
        put "$caller" '__asm__(".pushsection .text\nasm_local: ret\n.popsection");'
    fi
    put "$caller" 'int asm_entry(void);'
    probe "$caller" 'printf("%d\n", asm_entry());'
}

feature_redefine_sym() {
    local callee caller
    pick_sources callee caller
    put "$callee" 'int stock_driver(void) { return 1; }' 'int patched_driver(void) { return 2; }'
    member vendor.c 'int stock_driver(void);' 'int vendor_call(void) { return stock_driver() * 10; }'
    rule patched.o vendor.o 'objcopy --redefine-sym stock_driver=patched_driver $< $@'
    add_object patched.o
    put "$caller" 'int vendor_call(void), stock_driver(void);'
    probe "$caller" 'printf("%d %d\n", vendor_call(), stock_driver());'
}

feature_partial_link() {
    local caller tool
    pick_sources caller
    member left.c 'int right_half(void);' 'int both_halves(void) { return right_half() + 1; }'
    member right.c 'int right_half(void) { return 40; }'
    put half.s '.section .note.GNU-stack,"",@progbits' .text '.globl third_half' '.type third_half, @function' \
        'third_half: mov $2, %eax' ret
    compile half.s
    choose tool 'ld -r' '$(CC) -r -nostdlib'
    rule joined.o 'left.o right.o half.o' "$tool \$^ -o \$@"
    add_object joined.o
    put "$caller" 'int both_halves(void);' '__attribute__((weak)) int third_half(void) { return -1; }'
    probe "$caller" 'printf("%d %d\n", both_halves(), third_half());'
}

# The workload never runs unit-test, so no recipe lists its link. It takes the program's objects.
feature_mock() {
    local clock caller
    target=app
    pick_sources clock caller
    put "$clock" 'int mock_clock(void) { return 1; }'
    member database.c 'int mock_database(void) { return 2; }'
    archive libdatabase.a database.o
    link_with libdatabase.a
    put "$caller" 'int mock_clock(void), mock_database(void);'
    probe "$caller" 'printf("%d %d\n", mock_clock(), mock_database());'
    member unit-test.c 'void probe_mock(void);' 'int mock_database(void) { return 20; }' \
        'int __wrap_mock_clock(void) { return 10; }' 'int main(void) { probe_mock(); return 0; }'
    unit_test_inputs=unit-test.o
    put commands ./unit-test
}
