#include "llvm/omitted.h"

#include "ir/probes.h"

#include <stdlib.h>
#include <string.h>

// C++ puts the length before a name, and C the function before that of a static variable.
void omitted_find_globals(const PointsToGraph *heap, const char *name, Storage storage,
                          IntSet *locations) {
    char *mangled = text_format("%zu%s", strlen(name), name), *local = text_format(".%s", name);
    for (int i = 0; *name && i < heap->count; i++) {
        const Object *object = heap->objects[i];
        if (object->storage == storage &&
            (text_equal(object->name, name) || text_ends(object->name, local) ||
             (text_starts(object->name, "_Z") && strstr(object->name, mangled))))
            int_set_add(locations, &object->start);
    }
    free(local);
    free(mangled);
}

static bool add_pointees(PointsToGraph *heap, const IntSet *locations, IntSet *pointees) {
    IntSet anywhere = {0}, found = {0};
    points_to_shift(heap, locations, ANY_OFFSET, &anywhere);
    points_to_load(heap, &anywhere, (FieldId){0}, &found);
    free(anywhere.items);
    anywhere = (IntSet){0};
    points_to_shift(heap, &found, ANY_OFFSET, &anywhere);
    bool grown = int_set_add(pointees, &anywhere);
    free(anywhere.items);
    free(found.items);
    return grown;
}

// An array or a struct holds elements of its own.
static void add_targets(PointsToGraph *heap, const IntSet *variables, IntSet *targets) {
    for (int i = 0; i < variables->count; i++)
        if (!heap->objects[heap->locations[variables->items[i]].object]->is_pointer)
            points_to_shift(heap, &(IntSet){&variables->items[i], 1}, ANY_OFFSET, targets);
    add_pointees(heap, variables, targets);
    while (add_pointees(heap, targets, targets))
        continue;
}

void omitted_apply(PointsToGraph *heap, const IntSet *variables, unsigned effects, IntSet *read,
                   IntSet *written) {
    IntSet targets = {0}, pointees = {0};
    add_targets(heap, variables, &targets);
    add_pointees(heap, variables, &pointees);
    int_set_add(read, variables);
    if (effects & OMITTED_READS_POINTEE)
        int_set_add(read, &pointees);
    if (effects & (OMITTED_READS_ALL | OMITTED_LEAKS_VARIABLE | OMITTED_LEAKS_TARGETS))
        int_set_add(read, &targets);
    if (effects & OMITTED_WRITES_VARIABLE)
        points_to_shift(heap, variables, ANY_OFFSET, written);
    if (effects & OMITTED_WRITES_TARGETS)
        int_set_add(written, &targets);
    if (!(effects & OMITTED_KEEPS_NOTHING)) {
        // Any pointer that omitted code stores has leaked where it was taken.
        points_to_store(heap, written, (FieldId){0}, &heap->objects[OBJECT_OUTSIDE]->start);
        if (effects & OMITTED_LEAKS_VARIABLE)
            points_to_escape(heap, variables);
        if (effects & OMITTED_LEAKS_TARGETS)
            points_to_escape(heap, &pointees);
    }
    free(pointees.items);
    free(targets.items);
}
