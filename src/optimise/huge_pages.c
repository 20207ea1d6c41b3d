// Puts a program's heap on transparent huge pages, which saves page faults and misses of the TLB.
// The link compiles runtime/heap.c into the program, and sends its allocations there.
#include "optimise/optimisation.h"

#include "elf/linked.h"

// Each value includes the ones before it. A large block from calloc is often used only in places,
// and would then take far more memory.
static const char *const levels[] = {"heap", "blocks", "all", NULL};

static const KnobSpec knob = {
    .name = "huge-pages",
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 9,
    .values = VALUES("blocks", "all", "heap"),
    .about = "put the heap on huge pages",
    .effects = KNOB_EFFECT_MEMORY,
};

// A smaller program has no block that fills a huge page.
static const double least_peak_bytes = 4 << 20;

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    const char *target = facts->toolchain->compiler.target;
    return facts->links_program && text_starts(target, "x86_64-") &&
           text_ends(target, "linux-gnu") && facts->peak_bytes >= least_peak_bytes;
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

static char *change_link(const OwnLink *link, const char *value, LinkAddition *addition) {
    char *reason = refusal_reason(link);
    if (reason)
        return reason;
    int level = 0;
    while (!text_equal(levels[level], value))
        level++;
    wrap_allocators(link, addition);
    addition->source = "heap.c";
    strings_adopt(&addition->macros, text_format("-DHUGE_LEVEL=%d", level + 1));
    return NULL;
}

const Optimisation optimise_huge_pages = {
    .knob = &knob,
    .excludes = WITH_ALLOCATOR,
    .lowers = LOWERS_KERNEL | LOWERS_ALLOCATOR,

    .is_available = is_available,
    .change_link = change_link,
};
