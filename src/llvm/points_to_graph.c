#include "llvm/points_to_graph.h"

#include "util/memory.h"

#include <stdlib.h>

enum { MOST_LOCATIONS = 1024, GREATEST_OFFSET = 1 << 20, POINTER_SIZE = 8 };

void points_to_init(PointsToGraph *heap) {
    *heap = (PointsToGraph){0};
    points_to_object(heap, hash_text(0, "the outside"), STORAGE_OTHER, -1, "")->escaped = true;
    points_to_object(heap, hash_text(0, "no object"), STORAGE_OTHER, -1, "");
}

void points_to_release(PointsToGraph *heap) {
    for (int i = 0; i < heap->count; i++) {
        for (int k = 0; k < heap->objects[i]->cell_count; k++)
            free(heap->objects[i]->cells[k].targets.items);
        free(heap->objects[i]->cells);
        free(heap->objects[i]->start.items);
        free(heap->objects[i]);
    }
    free((void *)heap->objects);
    free(heap->locations);
    index_release(&heap->by_key);
    index_release(&heap->locations_by_key);
}

static bool has_cells(const Object *object) {
    return object->storage != STORAGE_OTHER && object->storage != STORAGE_CODE;
}

static int location_in(PointsToGraph *heap, Object *object, long long offset) {
    if (!has_cells(object) || offset < 0 || offset > GREATEST_OFFSET)
        offset = ANY_OFFSET;
    Hash key = hash_number((Hash)object->number, (uint64_t)offset);
    int known = index_get(&heap->locations_by_key, key);
    if (known >= 0)
        return known;
    if (offset != ANY_OFFSET && object->location_count++ >= MOST_LOCATIONS)
        return location_in(heap, object, ANY_OFFSET);
    index_put(&heap->locations_by_key, key, heap->location_count);
    *APPEND(heap->locations, heap->location_count) = (Location){object->number, (int)offset};
    return heap->location_count - 1;
}

Object *points_to_object(PointsToGraph *heap, Hash key, Storage storage, int frame,
                         const char *name) {
    int index = index_get(&heap->by_key, key);
    if (index >= 0 && heap->objects)
        return heap->objects[index];
    Object *object = memory_new(1, sizeof *object);
    *object = (Object){.number = heap->count, .storage = storage, .frame = frame, .name = name};
    int_set_put(&object->start, location_in(heap, object, 0));
    index_put(&heap->by_key, key, heap->count);
    return *APPEND(heap->objects, heap->count) = object;
}

void points_to_objects_of(const PointsToGraph *heap, const IntSet *locations, IntSet *objects) {
    for (int i = 0; i < locations->count; i++)
        int_set_put(objects, heap->locations[locations->items[i]].object);
}

void points_to_join(PointsToGraph *heap, IntSet *set, const IntSet *more) {
    heap->grown |= int_set_add(set, more);
}

void points_to_shift(PointsToGraph *heap, const IntSet *locations, long long bytes,
                     IntSet *result) {
    for (int i = 0; i < locations->count; i++) {
        Location from = heap->locations[locations->items[i]];
        bool known = bytes != ANY_OFFSET && from.offset != ANY_OFFSET;
        int_set_put(result, location_in(heap, heap->objects[from.object],
                                        known ? from.offset + bytes : ANY_OFFSET));
    }
}

void points_to_escape(PointsToGraph *heap, const IntSet *locations) {
    for (int i = 0; i < locations->count; i++) {
        Object *object = heap->objects[heap->locations[locations->items[i]].object];
        if (object->escaped || object->number == OBJECT_NULL)
            continue;
        heap->grown = object->escaped = true;
        for (int k = 0; k < object->cell_count; k++)
            points_to_escape(heap, &object->cells[k].targets);
    }
}

void points_to_load(const PointsToGraph *heap, const IntSet *addresses, FieldId tag,
                    IntSet *result) {
    for (int i = 0; i < addresses->count; i++) {
        Location from = heap->locations[addresses->items[i]];
        const Object *object = heap->objects[from.object];
        if (object->escaped)
            int_set_put(result, OBJECT_OUTSIDE);
        for (const Cell *cell = object->cells; cell < object->cells + object->cell_count; cell++)
            if (field_ids_overlap(cell->tag, tag) &&
                (from.offset == ANY_OFFSET || cell->offset == ANY_OFFSET ||
                 abs(from.offset - cell->offset) < POINTER_SIZE))
                int_set_add(result, &cell->targets);
    }
}

static void store_one(PointsToGraph *heap, Location to, FieldId tag, const IntSet *value) {
    Object *object = heap->objects[to.object];
    if (object->escaped)
        points_to_escape(heap, value);
    if (!has_cells(object))
        return;
    Cell *cell = object->cells, *end = cell + object->cell_count;
    while (cell < end && (cell->offset != to.offset || cell->tag.record != tag.record ||
                          cell->tag.field != tag.field))
        cell++;
    if (cell == end) {
        cell = APPEND(object->cells, object->cell_count);
        *cell = (Cell){.offset = to.offset, .tag = tag};
    }
    points_to_join(heap, &cell->targets, value);
}

void points_to_store(PointsToGraph *heap, const IntSet *addresses, FieldId tag,
                     const IntSet *value) {
    for (int i = 0; value->count && i < addresses->count; i++)
        store_one(heap, heap->locations[addresses->items[i]], tag, value);
}

static void copy_cell(PointsToGraph *heap, const IntSet *to, long long offset, const Cell *cell) {
    IntSet addresses = {0}, targets = {0};
    FieldId tag = cell->tag;
    points_to_shift(heap, to, offset, &addresses);
    int_set_add(&targets, &cell->targets);
    points_to_store(heap, &addresses, tag, &targets);
    free(targets.items);
    free(addresses.items);
}

void points_to_copy(PointsToGraph *heap, const IntSet *to, const IntSet *from, long long size) {
    for (int i = 0; i < from->count; i++) {
        Location start = heap->locations[from->items[i]];
        const Object *object = heap->objects[start.object];
        if (object->escaped)
            copy_cell(heap, to, ANY_OFFSET,
                      &(Cell){.targets = heap->objects[OBJECT_OUTSIDE]->start});
        for (int k = 0; k < object->cell_count; k++) {
            const Cell *cell = &object->cells[k];
            int offset = cell->offset - start.offset;
            if (size == ANY_OFFSET || start.offset == ANY_OFFSET || cell->offset == ANY_OFFSET)
                copy_cell(heap, to, ANY_OFFSET, cell);
            else if (offset >= 0 && offset < size)
                copy_cell(heap, to, offset, cell);
        }
    }
}
