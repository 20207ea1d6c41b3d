#include "ir/heap.h"

#include "base/memory.h"

#include <stdlib.h>

void heap_init(Heap *heap) {
    *heap = (Heap){0};
    heap_object(heap, hash_text(0, "the outside"), STORAGE_OTHER, -1, "")->escaped = true;
    heap_object(heap, hash_text(0, "no object"), STORAGE_OTHER, -1, "");
}

void heap_release(Heap *heap) {
    for (int i = 0; i < heap->count; i++) {
        for (int k = 0; k < heap->objects[i]->cell_count; k++)
            free(heap->objects[i]->cells[k].targets.items);
        free(heap->objects[i]->cells);
        free(heap->objects[i]->itself.items);
        free(heap->objects[i]);
    }
    free((void *)heap->objects);
    index_release(&heap->by_key);
}

Object *heap_object(Heap *heap, Hash key, Storage storage, int frame, const char *name) {
    int index = index_get(&heap->by_key, key);
    if (index >= 0 && heap->objects)
        return heap->objects[index];
    Object *object = memory_new(1, sizeof *object);
    *object = (Object){storage, frame, name};
    set_add(&object->itself, &(Set){&heap->count, 1});
    index_put(&heap->by_key, key, heap->count);
    return *APPEND(heap->objects, heap->count) = object;
}

void heap_join(Heap *heap, Set *set, const Set *more) {
    heap->grown |= set_add(set, more);
}

void heap_escape(Heap *heap, const Set *objects) {
    for (int i = 0; i < objects->count; i++) {
        Object *object = heap->objects[objects->items[i]];
        if (object->escaped || objects->items[i] == OBJECT_NULL)
            continue;
        heap->grown = object->escaped = true;
        for (int k = 0; k < object->cell_count; k++)
            heap_escape(heap, &object->cells[k].targets);
    }
}

void heap_load(Heap *heap, const Set *addresses, Tag tag, Set *result) {
    Set found = {0};
    for (int i = 0; i < addresses->count; i++) {
        const Object *object = heap->objects[addresses->items[i]];
        if (object->escaped)
            set_add(&found, &heap->objects[OBJECT_OUTSIDE]->itself);
        for (int k = 0; k < object->cell_count; k++)
            if (tags_overlap(object->cells[k].tag, tag))
                set_add(&found, &object->cells[k].targets);
    }
    heap_join(heap, result, &found);
    free(found.items);
}

static void store_one(Heap *heap, int index, Tag tag, const Set *value) {
    Object *object = heap->objects[index];
    if (object->escaped)
        heap_escape(heap, value);
    if (index == OBJECT_OUTSIDE || index == OBJECT_NULL || object->storage == STORAGE_CODE)
        return;
    int cell = 0;
    while (cell < object->cell_count && (object->cells[cell].tag.record != tag.record ||
                                         object->cells[cell].tag.field != tag.field))
        cell++;
    if (cell == object->cell_count)
        APPEND(object->cells, object->cell_count)->tag = tag;
    heap_join(heap, &object->cells[cell].targets, value);
}

void heap_store(Heap *heap, const Set *addresses, Tag tag, const Set *value) {
    for (int i = 0; value->count && i < addresses->count; i++)
        store_one(heap, addresses->items[i], tag, value);
}

void heap_copy(Heap *heap, const Set *to, const Set *from) {
    for (int i = 0; i < from->count; i++) {
        const Object *object = heap->objects[from->items[i]];
        if (object->escaped)
            heap_store(heap, to, (Tag){0}, &heap->objects[OBJECT_OUTSIDE]->itself);
        for (int k = 0; k < object->cell_count; k++) {
            Cell cell = object->cells[k];
            heap_store(heap, to, cell.tag, &cell.targets);
        }
    }
}
