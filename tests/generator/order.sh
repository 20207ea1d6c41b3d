# shellcheck shell=bash disable=SC2154,SC2034 # project.sh shares these
# Features that depend on where the linker puts things, and in which order. Nothing is printed before
# a probe has run, or the workload would show the order too. Counters are volatile, because clang runs
# a constructor at compile time if it can, and so ahead of all others.

feature_section_table() {
    local first second third reader source entry=0
    pick_sources first second third
    pick_sources reader
    for source in "$first" "$second" "$third" "$first"; do
        entry=$((entry + 1))
        put "$source" "static const int entry$entry __attribute__((used, section(\"entries\"))) = $entry;"
    done
    # The bounds are weak, because lld collects such a section.
    put "$reader" 'extern const int __start_entries[] __attribute__((weak)), __stop_entries[] __attribute__((weak));'
    probe "$reader" 'const int *volatile entry = __start_entries, *volatile end = __stop_entries;' \
        'for (; entry != end; entry++) printf("%d ", *entry);' 'puts("end");'
    if chance 50; then link_flag -Wl,--gc-sections; fi
}

# add_constructor FILE LETTER [PRIORITY]
add_constructor() {
    put "$1" 'void note_start(char), note_end(char);' \
        "__attribute__((constructor${3-})) static void start_$2(void) { note_start('$2'); }" \
        "__attribute__((destructor${3-})) static void end_$2(void) { note_end('$2'); }"
}

feature_constructors() {
    local first second third priority
    pick_sources first second third
    put "$first" 'static char started[16];' 'static volatile int start_count, shows_ends;' \
        'void note_start(char name) { started[start_count++] = name; }' \
        'void note_end(char name) { if (shows_ends) printf("%c\n", name); }' 'int starter(void);'
    add_constructor "$first" a
    add_constructor "$second" b
    add_constructor "$third" c
    choose priority '' '(200)'
    add_constructor "$second" d "$priority"
    choose priority '' '(200)' '(150)'
    add_constructor "$third" e "$priority"
    member starter.c 'int later_starter(void);' 'int starter(void) { return later_starter(); }'
    member later-starter.c 'int later_starter(void) { return 1; }'
    add_constructor starter.c f
    add_constructor later-starter.c g
    archive libstarters.a 'later-starter.o starter.o'
    link_with libstarters.a
    probe "$first" 'shows_ends = starter();' 'puts(started);'
}

feature_dynamic_initializers() {
    local name
    for name in one two three; do
        add_source "$name.cpp"
        put "$name.cpp" 'int next_ticket();' "int ticket_$name = next_ticket();"
    done
    put one.cpp 'static volatile int tickets;' 'int next_ticket() { int next = tickets + 1; tickets = next; return next; }'
    put two.cpp 'static volatile int origin = 21;' 'int copied = origin;'
    put three.cpp 'extern int ticket_one, ticket_two, copied;' 'static int doubled = copied * 2;'
    probe three.cpp 'printf("%d %d %d %d\n", ticket_one, ticket_two, ticket_three, doubled);'
}

# The two users may be in different targets, and must still share one variable.
feature_inline_statics() {
    local definition='inline int next_serial() { static int serial; return ++serial; }'
    add_source serial.cpp
    put serial.cpp "$definition" 'extern "C" int api_serial() { return next_serial(); }'
    target=app
    add_source serial-user.cpp
    put serial-user.cpp "$definition" 'extern "C" int api_serial();'
    probe serial-user.cpp 'int first = next_serial(), second = api_serial(), third = next_serial();' \
        'printf("%d %d %d\n", first, second, third);'
}

feature_exceptions() {
    local types='struct Fault { int code; }; struct Timeout : Fault {};'
    add_source thrower.cpp
    put thrower.cpp "$types" 'static void fail(int code) { throw Timeout{{code}}; }' \
        'static void (*volatile failing)(int) = fail;' 'struct Scope { ~Scope() { puts("unwound"); } };' \
        'extern "C" void api_throw(int code) { Scope scope; failing(code); }'
    target=app
    add_source catcher.cpp
    put catcher.cpp "$types" 'extern "C" void api_throw(int);'
    probe catcher.cpp 'try { api_throw(4); } catch (const Fault &fault) { printf("%d\n", fault.code); }'
}

feature_linker_script() {
    local caller
    pick_sources caller
    add_source resident.c
    put resident.c 'int resident_function(int x) { return x * 77 + 5; }'
    put "$caller" '#include <stdint.h>' 'int resident_function(int);' \
        'extern const char resident_start[] __attribute__((weak)), resident_end[] __attribute__((weak));'
    probe "$caller" 'int (*volatile function)(int) = resident_function;' \
        'volatile uintptr_t start = (uintptr_t)resident_start, end = (uintptr_t)resident_end;' \
        'printf("%d %d\n", function(1), (uintptr_t)function >= start && (uintptr_t)function < end);'
    # Gold has no INSERT.
    [[ $linker != gold ]] || return 0
    put resident.ld 'SECTIONS { .resident : {' 'HIDDEN(resident_start = .);' '*resident.o(.text .text.*)' \
        'HIDDEN(resident_end = .);' '} } INSERT AFTER .text;'
    link_flag -Wl,-T,resident.ld
}
