# shellcheck shell=bash disable=SC2016 # build.sh expands its own variables
# A compile under a recipe makes the same program, also in what the workload never reaches.

need_x86() { [[ $(uname -m) == x86_64 ]] || skip "the test reads x86-64 code"; }

# use_other_compiler: the recipe has each compiler stand in for the other.
use_other_compiler() {
    local other=gcc name
    [[ $CC != gcc ]] || other=$CLANG
    name=$("$other" -v 2>&1 | grep -oE '(clang|^gcc) version [0-9.]+' | sed 's/ version//')
    edit_recipe ".other = \"$name\" | .build.compiler = \"${other%-*}\""
}

test_selection_by_masks_gets_no_branch() {
    need_x86
    cat >masks.c <<'END'
typedef unsigned long word;
word equal(word a, word b) { return -(word)(a == b); }
word pick(word secret, word a, word b) { word m = -(word)(secret == 0); return (a & m) | (b & ~m); }
word less(word secret, word a, word b) { word m = (secret >> 63) - 1; return b ^ (m & (a ^ b)); }
long magnitude(long secret) { long m = secret >> 63; return (secret ^ m) - m; }
int narrow(short secret, int a, int b) { int m = secret >> 15; return b ^ (m & (a ^ b)); }
word negated(word secret, word a, word b) { word m = ~(word)(secret == 7) + 1; return (a & m) | (b & ~m); }
END
    cat >across.c <<'END'
unsigned long equal(unsigned long, unsigned long);
unsigned long across(unsigned long s, unsigned long *a) { return *a & equal(s, 7); }
END
    echo 'long plain(long x, long a, long b) { return x > 5 ? a : b; } int main(void) {}' >main.c
    printf '%s\n' '$CC -O2 -c masks.c across.c main.c' '$CC -rdynamic masks.o across.o main.o -o app' >build.sh
    branches() { code_of app "$1" | grep -E '^\s*j' | grep -vc jmp || true; }
    local lto name
    with_compiler clang
    for lto in '{}' '{lto: "whole"}' '{lto: "full"}'; do
        recipe_for_build "$lto + {\"x86-cmov-converter-force-all\": \"true\", opt: \"3\"}"
        build_with_recipe
        assert_stderr_lacks .
        (($(branches plain) > 0))
        for name in pick less magnitude narrow negated across; do
            [[ $(code_of app $name) && $(branches $name) == 0 ]] || fail "$name() branches under $lto"
        done
    done
    # A quick compile cannot hide them.
    edit_recipe '.goal = "compile-time" | .build = {"fast-isel": "true"}'
    build_with_recipe
    assert_stderr 'masks.c is left alone.*selects by masks'
    with_compiler gcc
    cat >>masks.c <<'END'
unsigned long wide(unsigned __int128 a, unsigned __int128 b, unsigned long x) {
    return x & -(unsigned long)(a < b);
}
END
    recipe_for_build '{lto: "full", opt: "3", "fif-conversion": "off"}'
    build_with_recipe
    assert_stderr 'goes without fif-conversion'
    [[ $(branches '(pick|less|magnitude|narrow|negated|across|wide)') == 0 ]]
}

test_registers_are_not_trusted_across_the_plt_and_returns_keep_their_thunk() {
    need_x86
    with_compiler clang
    printf '%s\n' '__attribute__((noinline)) long step(long x) { return x + 1; }' 'long sum(volatile long *v) {' \
        'long a = v[0], b = v[1], c = v[2], d = v[3], e = v[4], f = v[5], g = v[6];' \
        'return ((((((step(v[7]) ^ a) * 3 ^ b) * 5 ^ c) * 7 ^ d) * 11 ^ e) * 13 ^ f) * 17 ^ g; }' >sum.c
    local flags
    for flags in -fPIC -fPIE; do
        echo "\$CC -O2 $flags -c sum.c" >build.sh
        recipe_for_build '{"enable-ipra": "true"}'
        mv sum.o plain
        build_with_recipe
        if [[ $flags == -fPIC ]]; then assert_same sum.o plain; else assert_different sum.o plain; fi
    done
    seq 6 | sed 's/.*/int f&(volatile int *p) { p[0] = 1; p[1] = 2; p[2] = 3; p[3] = 4; p[4] = 5; return p[5 + &] * 1&; }/' >many.c
    echo '$CC -Oz -mfunction-return=thunk-extern -c many.c' >build.sh
    recipe_for_build '{"enable-machine-outliner": "always"}'
    build_with_recipe
    assert_stderr 'goes without enable-machine-outliner.*hardening'
    [[ $(objdump -d many.o | grep -cw ret) == 0 ]]
}

test_a_knob_that_miscompiles_is_never_applied() {
    cp "$TESTS/fixtures/many-passes.c" .
    echo '$CC -O2 -c many-passes.c' >build.sh
    local pair
    for pair in gcc:fschedule-insns clang:merge-functions; do
        with_compiler "${pair%:*}"
        recipe_for_build "{\"${pair#*:}\": \"on\"}"
        mv many-passes.o plain
        build_with_recipe
        assert_stderr "goes without ${pair#*:}.*wrong code"
        assert_same many-passes.o plain
    done
}

test_an_exported_function_is_interposed_just_where_it_was() {
    printf '%s\n' 'volatile int sink;' 'int small(void) { return sink + 1; }' \
        "int large(void) { $(seq -f 'sink += %g;' 60 | xargs) sink = 10; return sink; }" \
        'int api(void) { int a = small(); return a + large(); }' >lib.c
    cat >app.c <<'END'
int printf(const char *, ...), api(void);
int small(void) { return 2; }
int large(void) { return 20; }
int main(void) { printf("%d", api()); }
END
    printf '%s\n' '$CC -O2 -fPIC -c lib.c' '$CC -shared lib.o -o libapi.so' '$CC app.c -L. -lapi -Wl,-rpath,. -o program' >build.sh
    with_compiler clang
    local decisions
    for decisions in '{"inline-threshold": "2000"}' '{opt: "z", "inline-threshold": "0"}' '{lto: "whole", "inline-threshold": "2000"}'; do
        recipe_for_build "$decisions"
        assert_output_words 21 ./program
        build_with_recipe
        assert_stderr_lacks .
        assert_output_words 21 ./program
    done
    with_compiler gcc
    for decisions in '{}' '{lto: "whole"}'; do
        recipe_for_build "$decisions"
        use_other_compiler
        build_with_recipe
        assert_stderr_lacks .
        assert_output_words 22 ./program
        grep -q 'clang version' libapi.so
    done
}

test_fortification_from_a_header_survives_an_unoptimised_compile() {
    printf '%s\n' '#if __OPTIMIZE__' '#define _FORTIFY_SOURCE 2' '#endif' '#include <string.h>' \
        'int main(int c, char **v) { char b[8] = "", *p = b; memcpy(p, v[1], strlen(v[1])); return puts(p) < 0; }' |
        sed '4a #include <stdio.h>' >main.c
    echo 'int idle(int x) { return x + 1; }' >idle.c
    echo '$CC -O2 main.c idle.c -o app' >build.sh
    with_compiler clang
    recipe_for_build '{passes: "off"}'
    edit_recipe '.goal = "compile-time"'
    build_with_recipe
    assert_stderr 'main.c is left alone.*_FORTIFY_SOURCE'
    expect 134 ./app 0123456789abcdef
    # A recipe that lists what the guards found goes by that.
    edit_recipe '.excluded = [{file: "main.c", from: "all", reason: ""}]'
    build_with_recipe
    assert_stderr_lacks .
    expect 134 ./app 0123456789abcdef
    [[ $(uname -m) != x86_64 || $(code_of app idle) == *'(%rbp)'* ]]
    # The header has come after the tuning.
    edit_recipe '.excluded = []'
    expect 0 honecc exec -- sh build.sh
    assert_stderr 'main.c did not build under the recipe'
    expect 134 ./app 0123456789abcdef
    expect 1 honecc verify --build 'sh build.sh' --run './app a'
    assert_stdout 'Mismatch: .*main.c should now be left alone'
}

test_code_and_tables_in_sections_of_their_own_stay_as_they_are() {
    printf '%s\n' 'static int helper(int x) { return x * x + 1; }' \
        '__attribute__((section(".ramfunc"))) int erase(int x) { return helper(x); }' >ram.c
    seq 3 | sed 's/.*/static const int entry& __attribute__((used, section("table"))) = &;/' >table.c
    sed 's/"table"/".rodata.table"/' table.c >dotted.c
    echo '$CC -O0 -c ram.c table.c dotted.c' >build.sh
    local family
    for family in gcc clang; do
        with_compiler $family
        recipe_for_build '{opt: "3"}'
        mv ram.o plain
        objdump -s -j table -j .rodata.table table.o dotted.o >entries
        build_with_recipe
        assert_same ram.o plain
        assert_same <(objdump -s -j table -j .rodata.table table.o dotted.o) entries
    done
}

test_more_instructions_and_the_other_compiler_keep_the_abi() {
    grep -qw avx /proc/cpuinfo || skip "this processor has no AVX"
    echo 'typedef float v8 __attribute__((vector_size(32))); v8 twice(v8 x) { return x + x; }' >vector.c
    printf '%s\n' '#ifdef __AVX__' '#define WIDTH 32' '#else' '#define WIDTH 16' '#endif' \
        'struct row { char tag; _Alignas(WIDTH) float cells[8]; }; float first(struct row *r) { return r->cells[0]; }' >aligned.c
    cat >atomic.c <<'END'
struct rgb { char c[3]; };
struct pixel { _Atomic struct rgb colour; char alpha; };
int alpha(struct pixel *p) { return p->alpha; }
END
    echo 'struct pair { float a; unsigned b : 3, c : 9; }; float sum(struct pair *p) { return p->a + p->c; }' >plain.c
    echo '$CC -O2 -w -c vector.c aligned.c atomic.c plain.c' >build.sh
    local family
    for family in gcc clang; do
        with_compiler $family
        recipe_for_build '{native: "on"}'
        mkdir -p own && mv ./*.o own
        build_with_recipe
        assert_same vector.o own/vector.o
        assert_same aligned.o own/aligned.o
        grep -q vaddss <(objdump -d plain.o)
        edit_recipe '.build = {}'
        use_other_compiler
        build_with_recipe
        assert_same atomic.o own/atomic.o
        assert_different plain.o own/plain.o
        assert_different aligned.o own/aligned.o
    done
}

test_more_instructions_change_no_alignment_that_a_header_chooses() {
    grep -qw avx /proc/cpuinfo || skip "this processor has no AVX"
    printf '%s\n' '#ifdef __AVX__' '#define WIDTH 32' '#else' '#define WIDTH 16' '#endif' \
        'struct row { _Alignas(WIDTH) float cells[8]; };' >row.h
    printf '%s\n' '#include "row.h"' 'void fill(struct row *r) { for (int i = 0; i < 8; i++) r->cells[i] = i * 3; }' >fill.c
    printf '%s\n' '#include "row.h"' 'void fill(struct row *); _Alignas(32) struct { char tag; struct row row; } all;' \
        'int main(void) { fill(&all.row); }' >main.c
    echo '$CC -O3 fill.c main.c -o app' >build.sh
    local family
    for family in gcc clang; do
        with_compiler $family
        recipe_for_build '{native: "on"}'
        build_with_recipe
        expect 0 ./app
    done
}

test_what_a_compile_writes_and_warns_of_is_that_of_the_users_own() {
    cat >rare.c <<'END'
static int cells[4];
static inline int get(int i) { return cells[i]; }
void set(int i) { cells[i] = 1; }
int rare(void) { return get(9); }
END
    echo 'int main(void) {}' >main.c
    printf '%s\n' '$CC -O1 -Wall -Werror=array-bounds -Wa,-al=rare.lst -c rare.c' '$CC -O1 -c main.c' '$CC rare.o main.o -o app' >build.sh
    with_compiler gcc
    recipe_for_build '{opt: "3", lto: "full"}'
    rm rare.lst
    build_with_recipe
    assert_stderr_lacks .
    grep -q 'rare:' rare.lst
}

# labels: plain
test_the_other_compiler_keeps_the_hardening_and_the_link_or_leaves_the_file_alone() {
    # This GCC protects the stack unasked, as some distributions' do.
    mkdir hardened
    export LIBRARY_PATH=$PWD/hardened
    gcc -dumpspecs | sed '/^\*cc1:$/{n;s/$/ -fstack-protector-strong/}' >hardened/specs
    echo 'int puts(const char *); int main(void) { char text[64] = "a"; return puts(text) < 0; }' >main.c
    echo 'double tenth(void) { return 0.1; }' >single.c
    printf '%s\n' '$CC -O2 -c main.c' '$CC -O2 -fsingle-precision-constant -c single.c' '$CC main.o single.o -lm -o app' >build.sh
    with_compiler gcc
    recipe_for_build '{}'
    grep -q stack_chk <(nm main.o)
    mv single.o plain
    use_other_compiler
    local lto
    for lto in '{}' '{lto: "whole"}'; do
        edit_recipe ".build += $lto"
        build_with_recipe
        assert_stderr 'single.c is left alone.*-fsingle-precision-constant'
        assert_same single.o plain
        grep -q 'clang version' app
        grep -q stack_chk <(code_of app main)
        # Debian's GCC links with --as-needed, and its clang does not.
        [[ $(readelf -d app) != *libm.so* ]]
    done
}

test_floating_point_results_stay_the_same_under_lto() {
    printf '%s\n' '#include <math.h>' 'double multiply(double a, double b) { return a * b; }' \
        'double line(double a, double b, double c) { return a * b + c; }' 'double root(double x) { return cbrt(x); }' >maths.c
    printf '%s\n' 'int printf(const char *, ...); double multiply(double, double), line(double, double, double), root(double);' \
        'int main(int n, char **v) { volatile double tenth = 0.1; printf("%a %a ", multiply(tenth, 10) - n, line(0.1, 10, -1));' \
        'printf("%a %a %a %a", root(2), root(27), root(0.3), root(11)); }' >main.c
    local family flags all=(-O2 '-O2 -ffast-math')
    ! grep -qw fma /proc/cpuinfo || all+=('-O2 -mfma')
    for family in gcc clang; do
        with_compiler $family
        for flags in "${all[@]}"; do
            echo "\$CC $flags maths.c main.c -lm -o app" >build.sh
            recipe_for_build '{lto: "full", opt: "3"}'
            ./app >expected
            build_with_recipe
            assert_output_words "$(<expected)" ./app
            [[ $flags != -O2 ]] || { assert_stderr_lacks . && [[ $(code_of app main) != *multiply* ]]; }
        done
    done
    # The program does show a change, where that is allowed.
    with_compiler gcc
    echo '$CC -O2 maths.c main.c -lm -o app' >build.sh
    recipe_for_build '{lto: "full", rounding: "on"}'
    ./app >expected
    build_with_recipe
    ./app >rounded
    assert_different rounded expected
}

test_the_functions_of_cmath_and_complex_numbers_keep_their_rounding() {
    printf '%s\n' '#include <cmath>' 'extern "C" double root(int x) { return std::cbrt(x); }' >root.cpp
    printf '%s\n' '#include <complex.h>' 'double complex quotient(double complex a, double complex b) { return a / b; }' >quotient.c
    cat >main.c <<'END'
#include <complex.h>
int printf(const char *, ...);
double root(int);
double complex quotient(double complex, double complex);
int main(void) {
    double complex z = quotient(0.1 + 0.7 * I, 0.3 + 1.1 * I);
    printf("%a %a %a", root(27), creal(z), cimag(z));
}
END
    printf '%s\n' '$CXX -O2 -c root.cpp' '$CC -O2 -c quotient.c main.c' '$CXX root.o quotient.o main.o -o app' >build.sh
    local family
    for family in gcc clang; do
        with_compiler $family
        recipe_for_build '{lto: "full"}'
        ./app >expected
        build_with_recipe
        assert_output_words "$(<expected)" ./app
    done
}

test_a_result_computed_at_compile_time_is_kept_too() {
    printf '%s\n' '#include <math.h>' '#include <stdio.h>' 'static const double tenths[8] = {.1, .1, .1, .1, .1, .1, .1, .1};' \
        'int main(int n, char **v) { double sum = 0; for (int i = 0; i < 8; i++) sum += tenths[i] * 10 - 1;' \
        'printf("%a %a %a %a", sum, cbrt(27.0), cbrt(2.0), cbrt(n + 26.0)); }' >main.c
    echo '$CC -O2 main.c -lm -o app' >build.sh
    local family
    for family in gcc clang; do
        with_compiler $family
        recipe_for_build '{opt: "1"}'
        ./app >expected
        build_with_recipe
        # GCC's object is kept if it has the same constants.
        [[ $family == gcc ]] || assert_stderr 'main.c is left alone.*may compute some of its results'
        assert_output_words "$(<expected)" ./app
    done
}

# labels: plain
test_a_tuning_says_when_allowing_rounding_would_help() {
    grep -qw fma /proc/cpuinfo || skip "this processor has no fused multiply-add"
    echo 'double next(double x) { return x * 0.5 + 1; } unsigned long part(unsigned long x, unsigned long by) { return x / by; }' >next.c
    printf '%s\n' 'int printf(const char *, ...); double next(double); unsigned long part(unsigned long, unsigned long);' \
        'int main(int n, char **v) { unsigned long x = n; for (long i = 0; i < 10000000; i++) x = part(x, 8) + i;' \
        'printf("%lu %g", x, next(n)); }' >main.c
    local family
    for family in gcc clang; do
        with_compiler $family
        rm -rf .honecc honecc-recipe
        expect 0 honecc tune --build "$CC -O2 -mfma next.c main.c -o app" --run ./app --strategy local --evals 1
        assert_stdout 'next.c is left alone: its flags let the compiler fuse'
        assert_stdout '^[0-9]+% of the time is in files that keep their rounding.*--allow rounding'
        rm -rf honecc-recipe
        expect 0 honecc tune --build "$CC -O2 -mfma next.c main.c -o app" --run ./app --strategy local --evals 1 --allow rounding --json
        assert_json '.verdict == "gain" and .excluded == [] and .held_by_rounding == 0'
        jq -e '.build.rounding == "on"' honecc-recipe/recipe.json
    done
}

test_fast_math_leaves_errno_infinities_and_nans_alone() {
    printf '%s\n' '#include <errno.h>' '#include <math.h>' '#include <stdio.h>' \
        'int main(int n, char **v) { double r = sqrt(-n); printf("%d %d %d", errno == EDOM, isnan(r) != 0, isinf(n / 0.0) != 0); }' >main.c
    echo '$CC -O2 main.c -lm -o app' >build.sh
    local family
    for family in gcc clang; do
        with_compiler $family
        recipe_for_build '{"fast-math": "on"}'
        build_with_recipe
        assert_output_words '1 1 1' ./app
    done
}

# Callgrind counts instructions exactly, so no timing decides this.
# labels: plain
test_code_that_never_ran_takes_no_more_instructions() {
    cat >main.c <<'END'
#include <stdio.h>
static unsigned add(unsigned x) { return x + 3; }
unsigned (*volatile step)(unsigned) = add;
unsigned char in[4096], out[4096];
__attribute__((noinline)) void decode(int k) {
    for (int i = 0; i < 4096; i++) out[i] += in[i] / 3 + k;
}
int main(int count, char **words) {
    unsigned x = 0;
    if (*words[1] == 'a')
        for (long i = 0; i < 20000000; i++) x = step(x);
    else if (*words[1] == 'f')
        for (int k = 0; k < 500; k++) decode(k);
    else
        for (int k = 0; k < 500; k++) {
            for (int i = 0; i < 4096; i++) out[i] += in[i] / 5 + k;
            __asm__ volatile("" ::: "memory");
        }
    printf("%u %u\n", x, out[count]);
}
END
    instructions() { valgrind --tool=callgrind --callgrind-out-file=/dev/null "$@" 2>&1 | sed -n 's/.*Collected : //p'; }
    echo '$CC -O3 main.c -o app' >build.sh
    local family decisions mode profile
    local -A plain_count
    for family in gcc clang; do
        with_compiler $family
        rm -rf .honecc honecc-recipe
        sh build.sh
        for mode in function loop; do plain_count[$mode]=$(instructions ./app $mode); done
        expect 0 honecc tune --build 'sh build.sh' --run './app a' --strategy local --evals 1
        for decisions in '{}' '{lto: "full"}' '{lto: "whole", "vectorize-loops": "false", "ftree-loop-vectorize": "off"}'; do
            recipe_for_build "$decisions"
            mv app plain
            profile=$(echo .honecc/profiles/*)
            use_profile "$profile" "${profile##*.}"
            build_with_recipe
            assert_different app plain
            for mode in function loop; do
                ((10 * $(instructions ./app $mode) < 12 * plain_count[$mode])) ||
                    fail "the $mode is slower with $CC under $decisions"
            done
        done
    done
}
