#include "llvm/points_to_graph.h"

#include "util/memory.h"

#include <stdlib.h>

enum { MOST_LOCATIONS = 1024, GREATEST_OFFSET = 1 << 20, POINTER_SIZE = 8 };

void points_to_init(PointsToGraph *graph) {
    *graph = (PointsToGraph){0};
    points_to_object(graph, hash_text(0, "the outside"), STORAGE_OTHER, -1, "")->escaped = true;
    points_to_object(graph, hash_text(0, "no object"), STORAGE_OTHER, -1, "");
}

void points_to_release(PointsToGraph *graph) {
    for (int i = 0; i < graph->count; i++) {
        for (int k = 0; k < graph->objects[i]->cell_count; k++)
            free(graph->objects[i]->cells[k].targets.items);
        free(graph->objects[i]->cells);
        free(graph->objects[i]->start.items);
        free(graph->objects[i]);
    }
    free((void *)graph->objects);
    free(graph->locations);
    index_release(&graph->by_key);
    index_release(&graph->locations_by_key);
}

static bool has_cells(const PointsToObject *object) {
    return object->storage != STORAGE_OTHER && object->storage != STORAGE_CODE;
}

static int location_in(PointsToGraph *graph, PointsToObject *object, long long offset) {
    if (!has_cells(object) || offset < 0 || offset > GREATEST_OFFSET)
        offset = ANY_OFFSET;
    Hash key = hash_number((Hash)object->number, (uint64_t)offset);
    int known = index_get(&graph->locations_by_key, key);
    if (known >= 0)
        return known;
    if (offset != ANY_OFFSET) {
        if (object->location_count >= MOST_LOCATIONS)
            return location_in(graph, object, ANY_OFFSET);
        object->location_count++;
    }
    index_put(&graph->locations_by_key, key, graph->location_count);
    *APPEND(graph->locations, graph->location_count) =
        (PointsToLocation){.object = object->number, .offset = (int)offset};
    return graph->location_count - 1;
}

PointsToObject *points_to_object(PointsToGraph *graph, Hash key, Storage storage, int frame,
                                 const char *name) {
    int index = index_get(&graph->by_key, key);
    if (index >= 0 && graph->objects)
        return graph->objects[index];
    PointsToObject *object = memory_new(1, sizeof *object);
    *object =
        (PointsToObject){.number = graph->count, .storage = storage, .frame = frame, .name = name};
    int_set_put(&object->start, location_in(graph, object, 0));
    index_put(&graph->by_key, key, graph->count);
    *APPEND(graph->objects, graph->count) = object;
    return object;
}

void points_to_objects_of(const PointsToGraph *graph, const IntSet *locations, IntSet *objects) {
    for (int i = 0; i < locations->count; i++)
        int_set_put(objects, graph->locations[locations->items[i]].object);
}

void points_to_join(PointsToGraph *graph, IntSet *set, const IntSet *more) {
    graph->grown |= int_set_add(set, more);
}

void points_to_shift(PointsToGraph *graph, const IntSet *locations, long long bytes,
                     IntSet *result) {
    for (int i = 0; i < locations->count; i++) {
        PointsToLocation from = graph->locations[locations->items[i]];
        bool known = bytes != ANY_OFFSET && from.offset != ANY_OFFSET;
        int_set_put(result, location_in(graph, graph->objects[from.object],
                                        known ? from.offset + bytes : ANY_OFFSET));
    }
}

void points_to_escape(PointsToGraph *graph, const IntSet *locations) {
    for (int i = 0; i < locations->count; i++) {
        PointsToObject *object = graph->objects[graph->locations[locations->items[i]].object];
        if (object->escaped || object->number == OBJECT_NULL)
            continue;
        object->escaped = true;
        graph->grown = true;
        for (int k = 0; k < object->cell_count; k++)
            points_to_escape(graph, &object->cells[k].targets);
    }
}

void points_to_load(const PointsToGraph *graph, const IntSet *addresses, FieldId member,
                    IntSet *result) {
    for (int i = 0; i < addresses->count; i++) {
        PointsToLocation from = graph->locations[addresses->items[i]];
        const PointsToObject *object = graph->objects[from.object];
        if (object->escaped)
            int_set_put(result, OBJECT_OUTSIDE);
        for (const PointsToCell *cell = object->cells; cell < object->cells + object->cell_count;
             cell++)
            if (field_ids_overlap(cell->member, member) &&
                (from.offset == ANY_OFFSET || cell->offset == ANY_OFFSET ||
                 abs(from.offset - cell->offset) < POINTER_SIZE))
                int_set_add(result, &cell->targets);
    }
}

static void store_one(PointsToGraph *graph, PointsToLocation to, FieldId member,
                      const IntSet *value) {
    PointsToObject *object = graph->objects[to.object];
    if (object->escaped)
        points_to_escape(graph, value);
    if (!has_cells(object))
        return;
    PointsToCell *cell = object->cells, *end = cell + object->cell_count;
    while (cell < end && (cell->offset != to.offset || cell->member.record != member.record ||
                          cell->member.field != member.field))
        cell++;
    if (cell == end) {
        cell = APPEND(object->cells, object->cell_count);
        *cell = (PointsToCell){.offset = to.offset, .member = member};
    }
    points_to_join(graph, &cell->targets, value);
}

void points_to_store(PointsToGraph *graph, const IntSet *addresses, FieldId member,
                     const IntSet *value) {
    for (int i = 0; value->count && i < addresses->count; i++)
        store_one(graph, graph->locations[addresses->items[i]], member, value);
}

// The store may move or grow the cell itself, so its contents are copied first.
static void copy_cell(PointsToGraph *graph, const IntSet *to, long long offset,
                      const PointsToCell *cell) {
    IntSet addresses = {0}, targets = {0};
    FieldId member = cell->member;
    points_to_shift(graph, to, offset, &addresses);
    int_set_add(&targets, &cell->targets);
    points_to_store(graph, &addresses, member, &targets);
    free(targets.items);
    free(addresses.items);
}

void points_to_copy(PointsToGraph *graph, const IntSet *to, const IntSet *from, long long size) {
    for (int i = 0; i < from->count; i++) {
        PointsToLocation start = graph->locations[from->items[i]];
        const PointsToObject *object = graph->objects[start.object];
        if (object->escaped)
            copy_cell(graph, to, ANY_OFFSET,
                      &(PointsToCell){.targets = graph->objects[OBJECT_OUTSIDE]->start});
        for (int k = 0; k < object->cell_count; k++) {
            const PointsToCell *cell = &object->cells[k];
            int offset = cell->offset - start.offset;
            if (size == ANY_OFFSET || start.offset == ANY_OFFSET || cell->offset == ANY_OFFSET)
                copy_cell(graph, to, ANY_OFFSET, cell);
            else if (offset >= 0 && offset < size)
                copy_cell(graph, to, offset, cell);
        }
    }
}
