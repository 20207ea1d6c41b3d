#include "optimise/link_change.h"

#include "elf/linked.h"
#include "elf/symbols.h"

void link_addition_release(LinkAddition *addition) {
    strings_release(&addition->first);
    strings_release(&addition->last);
    strings_release(&addition->macros);
    *addition = (LinkAddition){0};
}

const char *own_link_defines(const OwnLink *link, const char *const *patterns) {
    for (int i = 0; i < link->object_count; i++)
        EACH_SYMBOL (symbol, link->objects[i])
            if (symbol_is_global_definition(symbol) && text_among(symbol->name, patterns))
                return symbol->name;
    return NULL;
}

const char *own_link_uses(const OwnLink *link, const char *const *patterns) {
    for (int i = 0; i < link->object_count; i++)
        EACH_SYMBOL (symbol, link->objects[i])
            if (symbol->undefined && text_among(symbol->name, patterns))
                return symbol->name;
    return NULL;
}

// An import that another library than glibc satisfies has that library's version, or none.
char *own_link_other_allocator(const OwnLink *link) {
    static const char *const functions[] = {"malloc", "calloc", "realloc", "free",
                                            "_Znwm",  "_Znam",  NULL};
    const char *defined = own_link_defines(link, functions);
    if (defined)
        return text_format("it defines %s itself", defined);
    for (const char *const *name = functions; *name; name++) {
        const char *version = facts_value(link->facts, FACT_IMPORT, *name);
        if (version && !text_starts(version, "GLIBC"))
            return text_format("it takes %s from another library than the system's", *name);
    }
    return NULL;
}
