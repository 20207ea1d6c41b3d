#include "analysis/size_marks.h"

#include "measure/symbols.h"
#include "util/memory.h"

#include <stdlib.h>

// The search adds functions and decisions of its own.
enum { MOST_MARKED_FUNCTIONS = MOST_FUNCTIONS - 32, MOST_MARKS = MOST_DECISIONS / 2 };

void size_marks_recipe(const MarkSearch *search, Recipe *recipe) {
    builder_empty_recipe(search->builder, COMPILER_CLANG, recipe);
    recipe_copy_decisions(recipe, search->base);
    recipe_copy_decisions(recipe, search->marks);
}

void size_marks_decide(const Site *site, const char *value, Recipe *recipe) {
    if (recipe->function_count >= MOST_MARKED_FUNCTIONS || recipe->decision_count >= MOST_MARKS)
        return;
    char *knob = text_equal(site->name, FUNCTION_SITE) ? text_copy(KNOB_LATE_ORDER)
                                                       : text_format("%s.inline", site->name);
    recipe_decide_in(
        recipe, &(Function){.file = site->file, .symbol = site->symbol, .checksum = site->checksum},
        knob, value);
    free(knob);
}

void size_marks_print(const Site *site, const char *value, Buffer *decided) {
    Site copy = *site;
    copy.target = (char *)value;
    site_print(&copy, decided);
}

double *size_marks_read_bytes(const Executable *executable, const Index *by_symbol, int count,
                              double overhead) {
    double *bytes = memory_new((size_t)count, sizeof *bytes);
    for (int i = 0; i < executable->overlay_count; i++) {
        Symbols symbols;
        symbols_read(executable->overlays[i].with, &symbols);
        for (const Symbol *symbol = symbols.items; symbol < symbols.items + symbols.count;
             symbol++) {
            int function = index_get(by_symbol, hash_text(0, symbol->name));
            if (function >= 0)
                bytes[function] += (double)symbol->size + overhead;
        }
        symbols_release(&symbols);
    }
    return bytes;
}

bool size_marks_find(const MarkSearch *search, const char *name, MarkFinder *find, void *context,
                     Error *error) {
    const Baseline *baseline = search->builder->baseline;
    Hash identity = hash_number(search->identity, recipe_hash(search->base));
    char *list =
        text_format("%s of " HASH_FORMAT " in %.0f s", name,
                    hash_number(identity, recipe_hash(search->marks)), baseline->request->budget);
    Strings kept = {0};
    bool done = store_get_list(baseline->project->store, list, &kept, error);
    if (done && !kept.count) {
        Buffer decided = {0};
        done = find(search, context, &decided, error) || error->kind == ERROR_DEADLINE;
        strings_adopt(&kept, buffer_take(&decided));
        if (done)
            done = store_put_list(baseline->project->store, list, &kept, error);
    }
    Sites sites = {0};
    sites_parse(kept.count ? kept.items[0] : "", &sites);
    for (int i = 0; i < sites.count; i++)
        size_marks_decide(&sites.items[i], sites.items[i].target, search->marks);
    sites_release(&sites);
    strings_release(&kept);
    free(list);
    return done;
}
