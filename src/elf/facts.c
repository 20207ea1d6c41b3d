#include "elf/facts.h"

#include "elf/constructors.h"
#include "util/memory.h"

#include <stdlib.h>

static Fact *find(const Facts *facts, const char *topic, const char *subject) {
    int at = index_get(&facts->by_key, hash_text(hash_text(0, topic), subject));
    return at < 0 ? NULL : &facts->items[at];
}

void facts_add(Facts *facts, const char *topic, const char *subject, char *value,
               FactTolerance tolerance) {
    Fact *known = find(facts, topic, subject);
    if (known && !text_equal(known->value, value)) {
        free(known->value);
        known->value = NULL;
    }
    if (known) {
        free(value);
        return;
    }
    index_put(&facts->by_key, hash_text(hash_text(0, topic), subject), facts->count);
    *APPEND(facts->items, facts->count) = (Fact){
        .topic = topic, .subject = text_copy(subject), .value = value, .tolerance = tolerance};
}

const char *facts_value(const Facts *facts, const char *topic, const char *subject) {
    const Fact *fact = find(facts, topic, subject);
    return fact ? fact->value : NULL;
}

void facts_release(Facts *facts) {
    for (int i = 0; i < facts->count; i++) {
        free(facts->items[i].subject);
        free(facts->items[i].value);
    }
    free(facts->items);
    index_release(&facts->by_key);
    *facts = (Facts){0};
}

char *facts_describe_symbol(const ImageSymbol *symbol) {
    bool has_size = symbol->type == STT_OBJECT || symbol->type == STT_TLS;
    return text_format("%u %u %u %" PRIu64, symbol->type, symbol->binding, symbol->visibility,
                       has_size ? symbol->size : 0);
}

// An object may have several sections of one name.
static void add_order(const Facts *facts, const Image *image, const char *name, Buffer *order) {
    Strings functions = {0};
    EACH_SECTION (section, image)
        if (text_equal(section->name, name))
            constructors_list(image, section, &functions);
    for (int i = 0; i < functions.count; i++) {
        const char *function = functions.items[i];
        bool name_differs = facts->of_two_compilers && constructor_is_generated(function);
        buffer_format(order, "%s ", name_differs ? "" : function);
    }
    strings_release(&functions);
}

void facts_add_constructors(Facts *facts, const Image *image) {
    static const char topic[] = "the order of the functions in";
    EACH_SECTION (section, image) {
        if (!constructors_are_in(section) || find(facts, topic, section->name))
            continue;
        Buffer order = {0};
        add_order(facts, image, section->name, &order);
        facts_add(facts, topic, section->name, buffer_take(&order), FACT_FIXED);
    }
}

// The note has a header of 16 bytes, and then for each property its type, its size and its value.
void facts_add_properties(Facts *facts, const Image *image) {
    const ElfSection *note = image_section_named(image, ".note.gnu.property");
    uint64_t wanted = image->machine == EM_AARCH64 ? GNU_PROPERTY_AARCH64_FEATURE_1_AND
                                                   : GNU_PROPERTY_X86_FEATURE_1_AND;
    uint64_t features = 0;
    for (uint64_t at = 16; at + 12 <= image_content(image, note).size; at += 4)
        if (image_number(image, note->offset + at, 4) == wanted)
            features = image_number(image, note->offset + at + 8, 4);
    facts_add(facts, FACT_CONTROL_FLOW, "", text_format("%" PRIu64, features), FACT_FIXED);
}

static void note_difference(const Fact *fact, const char *what, char **first, Strings *subjects) {
    if (!*first)
        *first = text_format("%s%s%.200s would %s", fact->topic, *fact->subject ? " " : "",
                             fact->subject, what);
    if (subjects)
        strings_add(subjects, fact->subject);
}

static bool is_waived(const Facts *before, const Fact *fact) {
    for (FactWaiver *const *waiver = before->waivers; waiver && *waiver; waiver++)
        if ((*waiver)(fact))
            return true;
    return false;
}

char *facts_compare(const Facts *before, const Facts *after, Strings *subjects) {
    char *first = NULL;
    for (int i = 0; i < before->count; i++) {
        const Fact *old = &before->items[i];
        if (is_waived(before, old))
            continue;
        const Fact *new = find(after, old->topic, old->subject);
        if (!new && !(old->tolerance & FACT_MAY_VANISH))
            note_difference(old, "be lost", &first, subjects);
        if (new && old->value && new->value && !text_equal(old->value, new->value))
            note_difference(old, "change", &first, subjects);
    }
    for (int i = 0; i < after->count; i++) {
        const Fact *new = &after->items[i];
        if (is_waived(before, new))
            continue;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with a count has items
        if (!(new->tolerance & FACT_MAY_APPEAR) && !find(before, new->topic, new->subject))
            note_difference(new, "be added", &first, subjects);
    }
    return first;
}
