#include "toolchain/gcda_alignment.h"

#include "toolchain/gcov.h"
#include "util/hash.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

// The words of a function's record. Only notes have the last.
enum { WORD_NUMBER, WORD_PLACE, WORD_GRAPH, WORD_NAME_SIZE };

// Larger sources are not aligned, since the table has an entry for each pair of functions.
enum { MOST_FUNCTIONS = 4096 };

typedef struct {
    Gcov record;
    uint32_t graph;
    bool has_run, is_matched;
} GcovFunction;

typedef struct {
    GcovFunction *items;
    int count;
} GcovFunctions;

static int by_number(const void *a, const void *b) {
    uint32_t first = gcov_word(&((const GcovFunction *)a)->record, WORD_NUMBER);
    uint32_t second = gcov_word(&((const GcovFunction *)b)->record, WORD_NUMBER);
    return (first > second) - (first < second);
}

// The record of an inline function is empty if the link has taken another file's copy.
static GcovFunctions read_functions(Mapping file, bool notes) {
    GcovFunctions functions = {0};
    GcovFunction *last = NULL;
    for (Gcov gcov = gcov_open(file, notes); gcov_next(&gcov);) {
        if (gcov.tag == GCOV_FUNCTION && gcov.size) {
            last = APPEND(functions.items, functions.count);
            *last = (GcovFunction){.record = gcov, .graph = gcov_word(&gcov, WORD_GRAPH)};
        } else if (gcov.tag == GCOV_COUNTS && last) {
            last->has_run = gcov_total(&gcov) > 0;
        }
    }
    if (functions.count)
        qsort(functions.items, (size_t)functions.count, sizeof(GcovFunction), by_number);
    return functions;
}

static bool has_mismatch(const GcovFunctions *old, const GcovFunctions *new) {
    for (int i = 0; new->count && i < old->count; i++) {
        const GcovFunction *same =
            bsearch(&old->items[i], new->items, (size_t)new->count, sizeof *same, by_number);
        if (same && same->graph != old->items[i].graph)
            return true;
    }
    return false;
}

static void set_word(const Gcov *record, size_t index, uint32_t word, Buffer *counts) {
    if ((index + 1) * sizeof word <= record->size)
        memcpy(counts->data + record->at + index * sizeof word, &word, sizeof word);
}

// Returns the lengths of the longest common subsequences of all pairs of tails.
static uint16_t *measure_tails(const GcovFunctions *old, const GcovFunctions *new) {
    int width = new->count + 1;
    uint16_t *lengths = memory_new((size_t)(old->count + 1) * (size_t)width, sizeof *lengths);
    for (int i = old->count - 1; i >= 0; i--) {
        for (int k = new->count - 1; k >= 0; k--) {
            uint16_t *here = &lengths[i * width + k];
            if (old->items[i].graph == new->items[k].graph)
                *here = (uint16_t)(here[width + 1] + 1);
            else
                *here = here[1] > here[width] ? here[1] : here[width];
        }
    }
    return lengths;
}

static void match_in_order(GcovFunctions *old, GcovFunctions *new, Buffer *counts) {
    uint16_t *lengths = measure_tails(old, new);
    int width = new->count + 1;
    for (int i = 0, k = 0; i < old->count && k < new->count;) {
        if (old->items[i].graph == new->items[k].graph) {
            for (size_t word = WORD_NUMBER; word <= WORD_PLACE; word++)
                set_word(&old->items[i].record, word, gcov_word(&new->items[k].record, word),
                         counts);
            old->items[i++].is_matched = true;
            new->items[k++].is_matched = true;
        } else if (lengths[i * width + k + 1] > lengths[(i + 1) * width + k]) {
            k++;
        } else {
            i++;
        }
    }
    free(lengths);
}

static char *name_in_notes(const Gcov *record) {
    size_t start = (WORD_NAME_SIZE + 1) * sizeof(uint32_t);
    if (record->size <= start)
        return text_copy("");
    const char *name = record->file.data + record->at + start;
    return text_slice(name, strnlen(name, record->size - start));
}

// A function without a match gets a number that no source has.
static bool drop_unmatched(const GcovFunctions *old, Buffer *counts) {
    bool lost = false;
    for (int i = 0; i < old->count; i++) {
        if (old->items[i].is_matched)
            continue;
        set_word(&old->items[i].record, WORD_NUMBER, (uint32_t)(INT32_MAX - i), counts);
        lost |= old->items[i].has_run;
    }
    return lost;
}

bool gcda_align(Mapping notes, Buffer *counts, Strings *changed) {
    GcovFunctions old = read_functions((Mapping){counts->data, counts->size}, false);
    GcovFunctions new = read_functions(notes, true);
    bool lost = false;
    if (old.count <= MOST_FUNCTIONS && new.count <= MOST_FUNCTIONS && has_mismatch(&old, &new)) {
        match_in_order(&old, &new, counts);
        lost = drop_unmatched(&old, counts);
    }
    for (int i = 0; lost && i < new.count; i++)
        if (!new.items[i].is_matched)
            strings_adopt(changed, name_in_notes(&new.items[i].record));
    free(old.items);
    free(new.items);
    return lost;
}

// The version is the header's second word, and its second lowest byte is the minor one's digit.
void gcda_set_minor_version(Buffer *counts, int minor) {
    Gcov header = {.file = {counts->data, counts->size}, .size = counts->size};
    uint32_t version = gcov_word(&header, 1);
    set_word(&header, 1, (version & ~0xff00U) | (uint32_t)('0' + minor) << 8, counts);
}
