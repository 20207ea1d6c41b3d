#include "optimise/heap.h"

#include "elf/linked.h"

#include <string.h>

bool heap_is_available(const ProjectFacts *facts) {
    const char *target = facts->toolchain->compiler.target;
    return facts->links_program && text_starts(target, "x86_64-") && text_ends(target, "linux-gnu");
}

// Under -fno-plt, a call or a jump goes through the GOT, with the opcode ff 15 or ff 25.
static bool is_call(const Image *object, const ElfSection *code, Relocation relocation) {
    if (relocation.type == R_X86_64_PLT32)
        return true;
    if (relocation.type != R_X86_64_GOTPCRELX || relocation.offset < 2)
        return false;
    uint64_t opcode = image_number(object, code->offset + relocation.offset - 2, 2);
    return opcode == 0x15ff || opcode == 0x25ff;
}

static bool takes_address(const Image *object, const char *function) {
    EACH_SECTION (table, object) {
        int count = image_relocation_count(object, table);
        const ElfSection *code = count ? image_section(object, table->info) : NULL;
        for (int i = 0; code && code->flags & SHF_ALLOC && i < count; i++) {
            Relocation relocation = image_relocation(object, table, i);
            if (text_equal(relocation.symbol.name, function) && !is_call(object, code, relocation))
                return true;
        }
    }
    return false;
}

// A wrapped function would have one address in the program, and another in its libraries.
static bool can_wrap(const OwnLink *link, const char *function) {
    if (text_starts(function, "_Z") && !facts_value(link->facts, FACT_IMPORT, function))
        return false;
    for (int i = 0; i < link->object_count; i++)
        if (takes_address(link->objects[i], function))
            return false;
    return true;
}

// A sandbox may forbid the system calls that runtime/heap.c makes.
static char *refusal_reason(const OwnLink *link) {
    static const char *const called[] = {"madvise", "syscall", "sbrk", "malloc_usable_size", NULL};
    if (link->output->machine != EM_X86_64 || !link->output->wide)
        return text_copy("it is not a program for x86-64");
    for (int i = 0; i < link->wrapped->count; i++)
        if (text_among(link->wrapped->items[i], called) ||
            text_among(link->wrapped->items[i], LIST("malloc", "calloc", "realloc", "free", "_Z*")))
            return text_format("the link has --wrap=%.200s", link->wrapped->items[i]);
    const char *symbol = own_link_defines(link, called);
    if (symbol)
        return text_format("it defines %s itself", symbol);
    symbol = own_link_uses(link, LIST("brk", "sbrk", "mallopt", "mallinfo*", "mlockall", "mtrace"));
    if (symbol)
        return text_format("it manages its heap itself, with %.200s", symbol);
    symbol = own_link_uses(link, LIST("prctl", "seccomp*"));
    if (symbol)
        return text_format("it may restrict its own system calls, with %.200s", symbol);
    if (call_has_option(link->call, LIST("-nostdlib", "-nodefaultlibs", "-nolibc")))
        return text_copy("it is linked without the C library");
    return own_link_other_allocator(link);
}

static void wrap_allocators(const OwnLink *link, LinkAddition *addition) {
    static const char *const functions[] = {"malloc", "calloc", "realloc", "_Znwm", "_Znam", NULL};
    for (const char *const *function = functions; *function; function++) {
        if (!can_wrap(link, *function))
            continue;
        strings_adopt(&addition->macros, text_format("-DWRAP_%s", *function));
        strings_adopt(&addition->last, text_format("-Wl,--wrap=%s", *function));
    }
}

char *heap_add(const OwnLink *link, const char *macro, LinkAddition *addition) {
    char *reason = refusal_reason(link);
    if (reason)
        return reason;
    if (!addition->source)
        wrap_allocators(link, addition);
    addition->source = "heap.c";
    strings_add(&addition->macros, macro);
    return NULL;
}
