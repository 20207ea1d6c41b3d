#include "program/anchors.h"

#include "base/image.h"

#include <string.h>

static bool is_custom(const Section *section) {
    static const char *const usual[] = {
        ".text*",     ".data*",    ".rodata*",     ".bss*",        ".tdata*",
        ".tbss*",     ".sdata*",   ".sbss*",       ".srodata*",    ".ldata*",
        ".lbss*",     ".lrodata*", ".init_array*", ".fini_array*", ".gcc_except_table*",
        ".eh_frame*", ".ARM.*",    ".note*",       ".rel*",        NULL};
    return section && section->flags & SHF_ALLOC && section->size &&
           !text_among(section->name, usual);
}

// A linker script often puts the table of vectors at the start of the code, and its section's name
// is then gone.
static bool leads_code(const ImageSymbol *symbol) {
    return symbol->type == STT_OBJECT && symbol->home->flags & SHF_EXECINSTR &&
           symbol->value == symbol->home->address;
}

// LTO adds a dot and more to the name of a static.
static void add_names(const char *path, bool custom_only, Strings *names) {
    Image image;
    image_open(path, &image);
    image_read_symbols(&image);
    for (const ImageSymbol *at = image.symbols; at < image.symbols + image.symbol_count; at++)
        if (at->home && !strchr("$.", *at->name) &&
            (!custom_only || is_custom(at->home) || leads_code(at)))
            strings_adopt(names, text_slice(at->name, strcspn(at->name, ".")));
    for (int i = 0; i < image.section_count; i++)
        if (is_custom(&image.sections[i]))
            strings_add(names, image.sections[i].name);
    image_release(&image);
}

static void add_linked_names(const Contender *contender, Strings *names) {
    for (int i = 0; i < contender->swap_count; i++)
        add_names(contender->swaps[i].with, false, names);
}

static bool is_freestanding(const Recording *recording) {
    static const char *const signs[] = {"-T*",       "-Wl,-T*",       "-Wl,--script*",
                                        "-nostdlib", "-nostartfiles", NULL};
    bool found = false;
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        for (int i = 0; node->call.links && i < node->call.arguments.count; i++)
            found |= text_among(node->call.arguments.items[i], signs);
    return found;
}

// A build that compiles and links in one call leaves no object. What it has linked serves instead,
// where that has none of a hosted program's many sections.
void anchors_in_objects(Factory *factory, Strings *names) {
    const Recording *recording = &factory->baseline->recording;
    for (int i = 0;
         !factory->replays && i < recording->artifact_count && is_freestanding(recording); i++)
        add_names(recording->artifacts[i].path, true, names);
    for (int i = 0; i < recording->count; i++) {
        const Node *node = &recording->nodes[i];
        const char *object =
            factory->replays ? replay_baseline_output(&factory->replay, i) : node->step.output;
        if (node->live && node->call.source && object)
            add_names(object, true, names);
    }
    strings_sort(names);
}

void anchors_find(Factory *factory, Strings *anchors) {
    Strings custom = {0}, linked = {0};
    anchors_in_objects(factory, &custom);
    add_linked_names(&factory->baseline->contender, &linked);
    for (int i = 0; i < custom.count; i++)
        if (strings_find(&linked, custom.items[i]) >= 0)
            strings_add(anchors, custom.items[i]);
    strings_release(&custom);
    strings_release(&linked);
}

bool anchors_are_kept(const Strings *anchors, const Contender *contender) {
    Strings linked = {0};
    if (anchors->count)
        add_linked_names(contender, &linked);
    int kept = 0;
    while (kept < anchors->count && strings_find(&linked, anchors->items[kept]) >= 0)
        kept++;
    strings_release(&linked);
    return kept == anchors->count;
}
