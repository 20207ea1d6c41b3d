# shellcheck shell=bash disable=SC2154,SC2016 # project.sh shares these, and a dollar marks an immediate in assembly
# Features of the generated code: flags that only one compile has, and floating point. Registers are
# read from assembly files, where no compiler has a say.

# The two frames are one only if the callee was inlined.
feature_no_lto() {
    local caller
    pick_sources caller
    add_source opaque.c -fno-lto
    put opaque.c 'int is_same_frame(void *frame) { return frame == __builtin_frame_address(0); }'
    put "$caller" 'int is_same_frame(void *);'
    probe "$caller" 'printf("%d\n", is_same_frame(__builtin_frame_address(0)));'
}

feature_zero_registers() {
    local caller
    pick_sources caller
    add_source secret.c -fzero-call-used-regs=all-gpr
    put secret.c 'int handle_secret(int x) { return x * x + 7; }'
    add_assembly after-secret.s register_after_secret 'push %rbx' 'mov $3, %edi' 'mov $77, %r9d' \
        'call handle_secret@PLT' 'mov %r9, %rax' 'pop %rbx' ret
    put "$caller" 'long register_after_secret(void);'
    probe "$caller" 'printf("%ld\n", register_after_secret());'
}

# The function needs every register that survives a call, so it takes r15 unless that is reserved.
feature_fixed_register() {
    local caller
    pick_sources caller
    # Clang has no such flag for r15.
    if [[ $family == clang ]]; then
        probe "$caller" 'puts("not with clang");'
        return
    fi
    add_source pressure.c -ffixed-r15
    put pressure.c 'long read_r15(void);' 'static volatile long cells[8];' 'long under_pressure(void) {' \
        'long a = cells[0], b = cells[1], c = cells[2], d = cells[3], e = cells[4], f = cells[5], g = cells[6];' \
        'long seen = read_r15();' \
        'cells[0] = g, cells[1] = f, cells[2] = e, cells[3] = d, cells[4] = c, cells[5] = b, cells[6] = a;' \
        'return seen;' '}'
    add_assembly read-r15.s read_r15 'mov %r15, %rax' ret
    add_assembly set-r15.s with_r15_set 'push %r15' 'mov $4242, %r15d' 'call under_pressure@PLT' 'pop %r15' ret
    put "$caller" 'long with_r15_set(void);'
    probe "$caller" 'printf("%ld\n", with_r15_set());'
}

feature_cf_protection() {
    local caller
    pick_sources caller
    add_source branch-target.c -fcf-protection=full
    put branch-target.c 'static int branch_target(int x) { return x * 91 + 3; }' 'int (*volatile branch_pointer)(int) = branch_target;'
    put "$caller" '#include <string.h>' 'extern int (*volatile branch_pointer)(int);'
    probe "$caller" 'printf("endbr64 %d\n", memcmp((const void *)branch_pointer, "\xf3\x0f\x1e\xfa", 4) == 0);'
}

# exit_on_abort FILE: a failed check then ends the program with the status 3, and leaves no core.
exit_on_abort() {
    put "$1" '#include <signal.h>' '#include <unistd.h>' "static void aborted_$feature(int number) { _exit(number / 2); }"
}

# The reference canary is changed in place of the frame's copy, so no buffer has to overflow.
feature_stack_protector() {
    local caller
    pick_sources caller
    add_source protected.c -fstack-protector-strong
    put protected.c 'void change_canary(char *);' 'int with_buffer(void) { char buffer[32] = {1}; change_canary(buffer); return buffer[0]; }'
    add_assembly canary.s change_canary 'notq %fs:0x28' ret
    exit_on_abort "$caller"
    put "$caller" 'int with_buffer(void);'
    probe "$caller" "signal(SIGABRT, aborted_$feature);" 'with_buffer();'
}

# The checked snprintf refuses a size above the buffer's, although this text would fit.
feature_fortify_in_header() {
    put fortified.c '#if defined __OPTIMIZE__ && !defined _FORTIFY_SOURCE' '#define _FORTIFY_SOURCE 2' '#endif'
    add_source fortified.c
    exit_on_abort fortified.c
    probe fortified.c "signal(SIGABRT, aborted_$feature);" 'char text[8];' 'volatile size_t size = 64;' \
        'snprintf(text, size, "%zu", size);' 'puts(text);'
}

feature_short_enums() {
    local caller
    pick_sources caller
    add_source enums.c -fshort-enums
    put enums.c 'enum colour { RED, GREEN };' 'int colours_size(void) { return (int)sizeof(enum colour[3]); }'
    put "$caller" 'enum shade { LIGHT, DARK };' 'int colours_size(void);'
    probe "$caller" 'printf("%d %zu\n", colours_size(), sizeof(enum shade[3]));'
}

# 0.1 * 10 - 1 is zero if the product is rounded, and not if it is fused with the sum.
feature_multiply_add() {
    local callee caller
    pick_sources callee caller
    put "$callee" 'double multiply_add(double a, double b, double c) { return a * b + c; }'
    put "$caller" 'double multiply_add(double, double, double);'
    probe "$caller" 'printf("%a\n", multiply_add(0.1, 10, -1));'
}

feature_fma() {
    local flag=
    ! grep -qw fma /proc/cpuinfo || flag=-mfma
    add_source product.c "$flag"
    add_source residue.c "$flag"
    put product.c 'double product(double a, double b) { return a * b; }' \
        'double fused(double a, double b, double c) { return a * b + c; }'
    put residue.c 'double product(double, double), fused(double, double, double);' \
        'static volatile double tenth = 0.1, ten = 10, one = 1;'
    probe residue.c 'printf("%a %a %a\n", product(tenth, ten) - one, fused(tenth, ten, -one), fused(0.1, 10, -1));'
}

# A compiler that sees the argument may round the result otherwise than the library does.
feature_libm() {
    local callee caller name statements=()
    pick_sources callee caller
    put "$callee" '#include <math.h>'
    for name in cbrt sinh tgamma erfc log10 sinhf tanf expm1f; do
        draw 900
        put "$callee" "double call_$name(double x) { return $name(x); }"
        put "$caller" "double call_$name(double);"
        statements+=("printf(\"$name %a\\n\", call_$name(1.$((100 + drawn))));")
    done
    probe "$caller" "${statements[@]}"
    link_with -lm
}
