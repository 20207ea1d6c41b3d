#include "llvm/omitted.h"

#include "ir/probes.h"

#include <stdlib.h>
#include <string.h>

// C++ mangling puts a name's length before it. In C, a static variable's symbol is FUNCTION.NAME.
void omitted_find_globals(const PointsToGraph *graph, const char *name, Storage storage,
                          IntSet *locations) {
    char *mangled = text_format("%zu%s", strlen(name), name), *local = text_format(".%s", name);
    for (int i = 0; *name && i < graph->count; i++) {
        const PointsToObject *object = graph->objects[i];
        if (object->storage == storage &&
            (text_equal(object->name, name) || text_ends(object->name, local) ||
             (text_starts(object->name, "_Z") && strstr(object->name, mangled))))
            int_set_add(locations, &object->start);
    }
    free(local);
    free(mangled);
}

static bool add_pointees(PointsToGraph *graph, const IntSet *locations, IntSet *pointees) {
    IntSet anywhere = {0}, found = {0};
    points_to_shift(graph, locations, ANY_OFFSET, &anywhere);
    points_to_load(graph, &anywhere, (FieldId){0}, &found);
    free(anywhere.items);
    anywhere = (IntSet){0};
    points_to_shift(graph, &found, ANY_OFFSET, &anywhere);
    bool grown = int_set_add(pointees, &anywhere);
    free(anywhere.items);
    free(found.items);
    return grown;
}

// Adds all memory that the variables lead to. An array or a struct counts as its own target.
static void add_targets(PointsToGraph *graph, const IntSet *variables, IntSet *targets) {
    for (int i = 0; i < variables->count; i++)
        if (!graph->objects[graph->locations[variables->items[i]].object]->is_pointer)
            points_to_shift(graph, &(IntSet){&variables->items[i], 1}, ANY_OFFSET, targets);
    add_pointees(graph, variables, targets);
    while (add_pointees(graph, targets, targets))
        continue;
}

void omitted_apply(PointsToGraph *graph, const IntSet *variables, unsigned effects, IntSet *read,
                   IntSet *written) {
    IntSet targets = {0}, pointees = {0};
    add_targets(graph, variables, &targets);
    add_pointees(graph, variables, &pointees);
    int_set_add(read, variables);
    if (effects & OMITTED_READS_POINTEE)
        int_set_add(read, &pointees);
    if (effects & (OMITTED_READS_ALL | OMITTED_LEAKS_VARIABLE | OMITTED_LEAKS_TARGETS))
        int_set_add(read, &targets);
    if (effects & OMITTED_WRITES_VARIABLE)
        points_to_shift(graph, variables, ANY_OFFSET, written);
    if (effects & OMITTED_WRITES_TARGETS)
        int_set_add(written, &targets);
    if (!(effects & OMITTED_KEEPS_NOTHING)) {
        // Any pointer that omitted code stores has escaped where the code took it, so the outside
        // stands for that pointer.
        points_to_store(graph, written, (FieldId){0}, &graph->objects[OBJECT_OUTSIDE]->start);
        if (effects & OMITTED_LEAKS_VARIABLE)
            points_to_escape(graph, variables);
        if (effects & OMITTED_LEAKS_TARGETS)
            points_to_escape(graph, &pointees);
    }
    free(pointees.items);
    free(targets.items);
}
