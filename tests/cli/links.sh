# shellcheck shell=bash disable=SC2016,SC2317 # build.sh expands its own variables, and each check is called by name
# A link under a recipe means what the user's own link means, and only the objects concerned leave LTO.

# Each project has these two files, whose call across files shows that LTO has taken place.
hot_files() {
    echo 'int twice(int x) { return 2 * x; }' >twice.c
    printf '%s\n' 'int printf(const char *, ...), twice(int), side(void);' \
        'int main(int count, char **words) { printf("%d %d\n", twice(count), side()); }' >main.c
}

had_lto() { [[ $(code_of app main) && $(code_of app main) != *twice* ]] || fail "twice() is still called"; }

# under_each_lto FUNCTION: runs it on a build of build.sh under each compiler and each kind of LTO.
under_each_lto() {
    local kind compiler lto split
    for kind in 'gcc full' 'gcc full split' 'clang whole' 'clang full' 'clang thin'; do
        echo "$kind"
        read -r compiler lto split <<<"$kind"
        with_compiler "$compiler"
        recipe_for_build "{lto: \"$lto\"${split:+, split: \"on\"}}"
        "$1" plain
        build_with_recipe
        "$1" tuned
    done
}

# side_is NUMBER [REASON]: the check of most tests, which has the same expectation of both builds.
side_is() {
    assert_output_words "2 $1" ./app
    [[ $2 == plain ]] || had_lto
    [[ $2 == plain || ! ${3-} ]] || assert_stderr "$3"
}

test_an_object_is_the_users_own_to_every_other_tool_and_link() {
    hot_files
    echo 'int side(void) { return 7; }' >side.c
    echo 'int twice(int x) { return -1; }' >mock.c
    printf '%s\n' '$CC -O2 -g -c main.c twice.c side.c' 'ar rcs libparts.a twice.o side.o' '$CC main.o libparts.a -o app' \
        '$CC -O2 -g -c mock.c' '$CC main.o mock.o twice.o side.o -Wl,-z,muldefs -o unit-test' >build.sh
    check() {
        side_is 7 "$1"
        assert_output_words '-1 7' ./unit-test
        strip --strip-debug libparts.a
        gcc -O2 main.o libparts.a -o foreign
        mkdir -p "$1" && cp unit-test foreign libparts.a "$1"
        [[ $1 == plain ]] || diff -r plain tuned
    }
    under_each_lto check
}

test_an_object_that_a_tool_has_changed_goes_in_as_it_is() {
    hot_files
    echo 'int backend(void), level(void); int side(void) { return backend() + level(); }' >side.c
    echo 'int backend(void) { return 1; } int ours(void) { return 20; } __attribute__((weak)) int level(void) { return 0; }' >backends.c
    echo 'int unrelated(void) { return 0; }' >part.c
    echo 'const char text[] = "<3>"; int level(void) { return ((volatile const char *)text)[1] - 48; }' >level.c
    printf '%s\n' '$CC -O2 -c main.c twice.c side.c backends.c part.c level.c' 'objcopy --redefine-sym backend=ours side.o' \
        'ld -r part.o -o joined.o' "sed -i 's/<3>/<4>/' level.o" \
        '$CC main.o twice.o side.o backends.o joined.o level.o -o app' >build.sh
    check() { side_is 24 "$1"; }
    under_each_lto check
}

test_a_wrapped_call_stays_wrapped_and_one_within_its_file_does_not() {
    hot_files
    echo '__attribute__((noinline)) int f(void) { __asm__ volatile(""); return 1; } int inner(void) { return f(); }' >f.c
    echo 'int __real_f(void); int __wrap_f(void) { return 10 * __real_f(); }' >wrap.c
    echo 'int f(void), inner(void); int side(void) { return f() + inner(); }' >side.c
    printf '%s\n' '$CC -O2 -c f.c wrap.c side.c main.c twice.c' '$CC f.o wrap.o side.o main.o twice.o -Wl,--wrap=f -o app' >build.sh
    check() { side_is 11 "$1" 'f.c is kept out of LTO.*--wrap=f'; }
    under_each_lto check
}

# labels: plain
test_a_call_of_the_projects_own_printf_becomes_no_other_call() {
    hot_files
    echo 'int sprintf(char *, const char *, ...); int put(char *to, const char *form) { return sprintf(to, form, 0); }' >put.c
    echo 'int put(char *, const char *); int side(void) { char text[9]; return put(text, "x"); }' >side.c
    echo 'int OWN(char *to, const char *form, ...) { return 5; }' >stand-in.c
    check() { side_is 5 "$1" 'put.c is kept out of LTO.*sprintf'; }
    local pair
    for pair in sprintf: __wrap_sprintf:-Wl,--wrap=sprintf; do
        printf '%s\n' '$CC -O2 -c main.c twice.c side.c put.c' "\$CC -O2 -fno-builtin -DOWN=${pair%:*} -c stand-in.c" \
            "\$CC main.o twice.o side.o put.o stand-in.o ${pair#*:} -o app" >build.sh
        under_each_lto check
    done
}

test_the_first_of_two_weak_definitions_is_taken() {
    [[ $(uname -m) == x86_64 ]] || skip "the flags are for x86-64"
    hot_files
    echo 'template <class T> __attribute__((noinline)) T add(T a) { return a + a; }' >add.h
    printf '%s\n' '#include "add.h"' '__attribute__((weak)) int hook() { return 1; } double slow(double x) { return add(x); }' >board.cpp
    printf '%s\n' '#include "add.h"' 'double fast(double x) { return add(x); }' >wide.cpp
    echo '__attribute__((weak)) int hook() { return 2; } double slow(double); extern "C" int side() { return slow(hook()); }' >side.cpp
    printf '%s\n' '$CC -O2 -c main.c twice.c' '$CXX -O2 -c side.cpp' '$CXX -O2 -fno-lto -c board.cpp' '$CXX -O2 -mavx2 -c wide.cpp' \
        '$CXX main.o twice.o board.o side.o wide.o -o app' >build.sh
    check() {
        side_is 2 "$1"
        [[ $(code_of app '_Z3add.*') == *addsd* && $(code_of app '_Z3add.*') != *vaddsd* ]]
    }
    under_each_lto check
}

test_the_linkers_search_path_and_state_are_followed() {
    hot_files
    mkdir found
    local number
    for number in 1 2; do
        echo "int which(void) { return $number; }" | gcc -x c -c - -o found/$number.o
        ar rcs found/lib$number.a found/$number.o
    done
    echo 'int which(void); int side(void) { return which(); }' >side.c
    printf '%s\n' '$CC --std=c11 -O2 -c main.c twice.c side.c' 'ar rcs libside.a side.o twice.o' \
        'LIBRARY_PATH=found $CC --std=c11 main.o -l1 -Wl,--push-state,--whole-archive libside.a -Wl,--pop-state -l2 -o app' >build.sh
    check() { side_is 2 "$1"; }
    under_each_lto check
}

test_a_call_to_another_file_of_a_library_can_always_be_interposed() {
    hot_files
    echo 'int hook(void) { return 2; }' >>main.c
    echo 'int hook(void) { return 1; }' >hook.c
    echo 'int hook(void); int side(void) { return hook(); }' >side.c
    printf '%s\n' '$CC -O2 -fPIC -fno-semantic-interposition -c hook.c side.c twice.c' '$CC -shared hook.o side.o twice.o -o libside.so' \
        '$CC main.c -L. -lside -Wl,-rpath,. -o program' >build.sh
    check() { assert_output_words '2 2' ./program; }
    under_each_lto check
}

# labels: plain
test_each_symbol_comes_from_the_archive_that_the_users_linker_takes_it_from() {
    hot_files
    echo 'int which(void) { return 1; }' >first.c
    mkdir last other
    echo 'int which(void) { return 2; }' >last/util.c
    echo 'int never_asked_for(void) { return 3; }' >other/util.c
    echo 'int which(void); int side(void) { return which(); }' >side.c
    printf '%s\n' '$CC -O2 -c first.c side.c main.c twice.c' '$CC -O2 -c last/util.c -o last/util.o' \
        '$CC -O2 -c other/util.c -o other/util.o' 'rm -f lib*.a' 'ar rcs libfirst.a first.o' 'ar rcsT libthin.a side.o twice.o' \
        'ar qcs liblast.a other/util.o last/util.o' '$CC main.o -L. -lfirst -Wl,libthin.a -l last -o app' >build.sh
    check() { side_is 2 "$1"; }
    under_each_lto check
}

test_a_table_between_start_and_stop_keeps_its_entries_in_order() {
    hot_files
    printf '%s\n' 'extern const int __start_table[] __attribute__((weak)), __stop_table[] __attribute__((weak));' \
        'int side(void) { int all = 0; for (const int *at = __start_table; at < __stop_table; at++) all = 10 * all + *at; return all; }' >side.c
    local number
    for number in 1 2; do
        echo "static const int entry __attribute__((used, section(\"table\"))) = $number;" >entry$number.c
    done
    printf '%s\n' '$CC -O2 -c entry1.c entry2.c side.c main.c twice.c' \
        '$CC entry2.o side.o main.o twice.o entry1.o -Wl,--gc-sections -o app' >build.sh
    check() { side_is 21 "$1" 'kept out of LTO.*section table'; }
    under_each_lto check
    edit_recipe '.build = {sections: "on", fold: "on"}'
    build_with_recipe
    assert_output_words '2 21' ./app
}

test_constructors_run_in_link_order_and_their_files_stay_in_lto() {
    hot_files
    echo 'extern "C" { volatile int seed = 3; int trace; } int base = trace = seed;' >first.cpp
    echo 'extern int trace; __attribute__((constructor)) static void outside(void) { trace = 10 * trace + 4; }' >outside.c
    printf '%s\n' '#include <cstdio>' 'extern "C" int trace; extern int base; static int doubled = 2 * base;' \
        'static struct Last { Last() { trace = 10 * trace + doubled; } ~Last() { std::puts("last"); } } last;' \
        '__attribute__((destructor)) static void bye() { std::puts("bye"); }' 'extern "C" int side() { return trace; }' >second.cpp
    printf '%s\n' 'int puts(const char *);' '__attribute__((constructor(200))) static void early(void) { puts("early"); }' \
        '__attribute__((destructor)) static void end(void) { puts("end"); }' >>twice.c
    printf '%s\n' '$CXX -O2 -c first.cpp second.cpp' '$CC -O2 -c main.c twice.c' '$CC -O2 -fno-lto -c outside.c' \
        '$CXX main.o first.o outside.o second.o twice.o -o app' >build.sh
    check() {
        assert_output_words 'early 2 346 last end bye' ./app
        [[ $1 == plain ]] || { had_lto && [[ $(code_of app main) != *side* ]]; }
    }
    under_each_lto check
}

# labels: plain
test_a_library_keeps_its_exports_versions_and_interposable_calls() {
    hot_files
    sed -i 's/int main/int work/' main.c
    sed -i 's/^/__attribute__((visibility("hidden"))) /' twice.c
    printf '%s\n' 'int hook(void) { return 1; }' 'int same_file(void) { return 100; }' 'int beside(void) { return same_file(); }' >hook.c
    echo 'int hook(void), beside(void), count(void); int side(void) { return hook() + beside() + count(); }' >side.c
    printf '%s\n' 'int answer_old(void) { return 1; }' '__asm__(".symver answer_old,answer@V1");' >old.c
    printf '%s\n' '#include <iostream>' 'inline int &counter() { static int value; return value; }' \
        'template <class T> __attribute__((noinline)) T next(T by) { return counter() += by; }' \
        'extern "C" int count() { return next(0); }' >inline.cpp
    cat >app.c <<'END'
int work(int, char **);
int hook(void) { return 2; }
int same_file(void) { return 200; }
int main(int c, char **v) { work(c, v); }
END
    echo 'V1 { global: *; local: answer_old; };' >lib.map
    printf '%s\n' '$CC -O2 -fPIC -c main.c twice.c hook.c side.c old.c' '$CXX -O2 -fPIC -c inline.cpp' \
        '$CXX -shared main.o twice.o hook.o side.o old.o inline.o -Wl,--version-script=lib.map -o libwork.so' \
        '$CC app.c -L. -lwork -Wl,-rpath,. -o app' >build.sh
    check() {
        # Clang inlines an exported function within its file, and GCC does not.
        assert_output_words "2 $([[ $CC == gcc ]] && echo 202 || echo 102)" ./app
        { nm -D --with-symbol-versions libwork.so | cut -c 18- && readelf -d libwork.so | grep NEEDED; } >"$1"
        [[ $1 == plain ]] && return
        assert_same plain tuned
        grep -q 'T answer@V1' tuned
        [[ $(code_of libwork.so work) != *twice* ]]
    }
    under_each_lto check
}

test_a_library_that_only_dead_code_uses_is_still_needed() {
    hot_files
    echo 'int puts(const char *); __attribute__((constructor)) static void hello(void) { puts("loaded"); } void used(void) {}' >noisy.c
    echo 'void used(void); void dead(void) { used(); } int side(void) { return 5; }' >side.c
    gcc -shared -fPIC noisy.c -o libnoisy.so
    printf '%s\n' '$CC -O2 -c main.c twice.c side.c' '$CC main.o twice.o side.o -Wl,--as-needed,-rpath,. -L. -lnoisy -o app' >build.sh
    check() {
        assert_output_words 'loaded 2 5' ./app
        [[ $1 == plain || $(nm app) != *dead* ]]
    }
    under_each_lto check
}

test_a_linker_script_still_places_a_file_and_a_function() {
    hot_files
    echo 'int erase(int x) { return x + 1; }' >flash.c
    echo 'int program(int x) { return x + 2; }' >other.c
    echo 'int erase(int), program(int); int side(void) { return erase(program(0)); }' >side.c
    echo 'SECTIONS { .ramcode : { *flash.o(.text*) *(.text.program) } } INSERT BEFORE .text;' >ram.ld
    printf '%s\n' '$CC -O2 -ffunction-sections -c flash.c other.c side.c main.c twice.c' \
        '$CC flash.o other.o side.o main.o twice.o -T ram.ld -o app' >build.sh
    check() {
        side_is 3 "$1" 'flash.c is kept out of LTO.*\*flash.o'
        [[ $(objdump -t app | grep -cE '\.ramcode.* (erase|program)$') == 2 ]]
    }
    under_each_lto check
}

test_the_users_flags_hold_under_lto() {
    [[ $(uname -m) == x86_64 ]] || skip "the flags are for x86-64"
    hot_files
    echo 'int wipe(void) { return 4; }' >wipe.c
    echo '__attribute__((noinline)) int secret(int x) { __asm__ volatile("" : "+r"(x)); return x * x; }' >secret.c
    echo 'int wipe(void), secret(int); int side(void) { return wipe() + secret(3); }' >side.c
    printf '%s\n' 'hard="-O2 -fzero-call-used-regs=all -fcf-protection"' '$CC $hard -fno-lto -c wipe.c' \
        '$CC $hard -c secret.c side.c main.c twice.c' '$CC wipe.o secret.o side.o main.o twice.o -o app' >build.sh
    check() {
        side_is 13 "$1" 'wipe.c is kept out of LTO.*-fno-lto'
        grep -qE '(call|jmp).*<wipe>' <(objdump -d app)
        (($(code_of app 'secret.*' | grep -c xor) > 8))
    }
    under_each_lto check
}

# labels: plain
test_a_wrap_that_comes_after_the_tuning_is_honoured_and_told_of_once() {
    local family
    for family in gcc clang; do
        rm -rf .honecc honecc-recipe
        with_compiler $family
        copy_counter
        echo 'int tool(void) { return 0; }' >apart.c
        printf '%s\n' '$CC -O2 -c main.c work.c step.c' '$CC -O2 -fno-lto -c apart.c' '$CC main.o work.o step.o apart.o $MORE -o app' >build.sh
        expect 0 honecc tune --build 'sh -e build.sh' --run "$RUN" --strategy local --evals 1
        assert_stdout '^  apart.c is kept out of LTO: it is compiled with -fno-lto'
        assert_shipped_was_measured
        expect 0 honecc explain --json
        assert_json '.excluded == [{file: "apart.c", from: "lto", reason: "it is compiled with -fno-lto"}]'
        expect 0 honecc report -o -
        assert_stdout 'apart.c</code><td>is kept out of LTO'
        build_with_recipe
        assert_stderr_lacks .
        echo 'long __wrap_step(long count) { return count + 1; }' | gcc -x c -c - -o "$TOP/wrap.o"
        MORE="$TOP/wrap.o -Wl,--wrap=step" build_with_recipe
        assert_one_warning
        assert_stderr 'step.c is kept out of LTO.*--wrap=step'
        assert_output_words 5 ./app 5
    done
}

test_a_candidate_that_is_another_program_is_rejected() {
    # At -Os nothing asks for the member, and its constructor goes with it.
    printf '%s\n' 'void registered(void);' 'int main(int count, char **words) {' '#ifndef __OPTIMIZE_SIZE__' \
        'if (count > 5) registered();' '#endif' '}' >main.c
    echo 'volatile int seen; void registered(void) {} __attribute__((constructor)) static void enrol(void) { seen = 1; }' >member.c
    gcc -O2 -c member.c
    ar rcs libmember.a member.o
    rm member.o
    local family
    for family in gcc clang; do
        with_compiler $family
        rm -rf .honecc honecc-recipe
        expect 0 honecc tune --build "$CC -O2 main.c libmember.a -o app" --goal size --run ./app --evals 12 --json
        assert_stderr 'rejected as another program: in app, the order of the functions in .init_array would change'
        grep -q enrol <(nm app)
    done
}
