#include "offload/ompt/interpose.h"

#include "offload/ompt/content_hash.h"
#include "offload/ompt/event_log.h"
#include "util/export.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_AWAITED = 128 };
enum { MAP_PRIVATE = 0x80, MAP_LITERAL = 0x100, MAP_IMPLICIT = 0x200, MAP_ATTACH = 0x4000 };

// These are the runtime's ident_t, and the start of its KernelArgsTy.
typedef struct {
    int32_t reserved[4];
    const char *source;
} Ident;

typedef struct {
    uint32_t version, count;
    void **bases, **starts;
    int64_t *sizes, *types;
    const char **names; // NULL without -g
    void **mappers;
    uint64_t trips;
} MapLists;

typedef struct Construct {
    struct Construct *outer;
    uint32_t site;
    MapLists lists;
    bool nowait;
    int awaited_count;
    Event awaited[MOST_AWAITED];
} Construct;

static _Thread_local Construct *current;

// A plug-in may have loaded the runtime privately, so the caller's own module is searched too.
static void *find_in_runtime(void **cache, const char *name, const void *caller) {
    void *found = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
    if (!found)
        found = dlsym(RTLD_NEXT, name);
    Dl_info info;
    if (!found && dladdr(caller, &info)) {
        void *module = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
        if (module)
            found = dlsym(module, name);
    }
    if (!found) {
        fprintf(stderr, "honecc: the offload runtime has no %s\n", name);
        abort();
    }
    __atomic_store_n(cache, found, __ATOMIC_RELEASE);
    return found;
}

static bool is_storage(const MapLists *lists, uint32_t i) {
    return !(lists->types[i] & (MAP_LITERAL | MAP_ATTACH));
}

// Returns the smallest list item that holds the range, or -1.
static int item_at(const MapLists *lists, uint64_t host, uint64_t bytes) {
    int best = -1;
    for (uint32_t i = 0; i < lists->count; i++) {
        uint64_t start = (uintptr_t)lists->starts[i], size = (uint64_t)lists->sizes[i];
        if (is_storage(lists, i) && size && host >= start && host + bytes <= start + size &&
            (best < 0 || lists->sizes[i] <= lists->sizes[best]))
            best = (int)i;
    }
    return best;
}

void interpose_describe(Event *event, const void *caller) {
    event->site = current ? current->site : event_log_site(caller, NULL);
    if (!current || !current->lists.names)
        return;
    const MapLists *lists = &current->lists;
    int item = item_at(lists, event->host, event->bytes);
    // The runtime may pad an allocation in front.
    if (item < 0 && event->kind == EVENT_ALLOCATION)
        item = item_at(lists, event->host, 1);
    if (item >= 0)
        event->name = event_log_text(lists->names[item]);
}

uint64_t interpose_trips(void) {
    return current ? current->lists.trips : 0;
}

void interpose_await(const Event *copy, bool arrived) {
    if (current && (arrived || !current->nowait) && current->awaited_count < MOST_AWAITED)
        current->awaited[current->awaited_count++] = *copy;
}

// An API routine has no `ident`. The runtime builds some routines from others, and a nested one
// keeps the outer site.
static void begin(Construct *construct, const void *caller, const Ident *ident, MapLists lists) {
    construct->outer = current;
    if (current && !ident)
        construct->site = current->site;
    else if (event_log_is_wanted())
        construct->site = event_log_site(caller, ident ? ident->source : NULL);
    else
        construct->site = 0;
    construct->nowait = false;
    construct->lists = lists;
    construct->awaited_count = 0;
    current = construct;
}

static void end(Construct *construct) {
    for (Event *copy = construct->awaited; copy < construct->awaited + construct->awaited_count;
         copy++) {
        copy->kind = EVENT_ARRIVAL;
        copy->content = content_hash(copy->host, copy->bytes);
        event_log_add(*copy);
    }
    current = construct->outer;
}

// A pointer that a kernel uses without a map clause is listed as a zero-length section. A pointer
// just past the end of a mapped array is valid.
static void log_unmapped_pointers(const Construct *construct, int device, const void *caller) {
    static void *cache[2];
    int (*is_present)(const void *, int) =
        (int (*)(const void *, int))find_in_runtime(&cache[0], "omp_target_is_present", caller);
    const MapLists *lists = &construct->lists;
    for (uint32_t i = 0; i < lists->count; i++) {
        const char *pointer = lists->starts[i];
        if (lists->sizes[i] || !pointer || !is_storage(lists, i) || lists->types[i] & MAP_PRIVATE ||
            !(lists->types[i] & MAP_IMPLICIT) || item_at(lists, (uintptr_t)pointer, 0) >= 0)
            continue;
        if (device < 0)
            device =
                ((int (*)(void))find_in_runtime(&cache[1], "omp_get_default_device", caller))();
        if (!is_present(pointer, device) && !is_present(pointer - 1, device))
            event_log_add((Event){.kind = EVENT_UNMAPPED_POINTER,
                                  .device = (int16_t)device,
                                  .site = construct->site,
                                  .name = event_log_text(lists->names ? lists->names[i] : NULL),
                                  .host = (uintptr_t)pointer});
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's own names

typedef int Launch(const Ident *, int64_t, int32_t, int32_t, void *, const MapLists *);
EXPORTED Launch __tgt_target_kernel;

int __tgt_target_kernel(const Ident *ident, int64_t device, int32_t teams, int32_t threads,
                        void *entry, const MapLists *lists) {
    static void *cache;
    const void *caller = __builtin_return_address(0);
    Construct construct;
    begin(&construct, caller, ident, *lists);
    int failed = ((Launch *)find_in_runtime(&cache, __func__, caller))(ident, device, teams,
                                                                       threads, entry, lists);
    if (construct.site && failed)
        event_log_add((Event){.kind = EVENT_FALLBACK, .site = construct.site});
    else if (construct.site)
        log_unmapped_pointers(&construct, (int)device, caller);
    end(&construct);
    return failed;
}

// Only the `nowait` entries take the last four arguments; the others ignore them.
typedef void Move(const Ident *, int64_t, int32_t, void **, void **, int64_t *, int64_t *,
                  const char **, void **, int32_t, void *, int32_t, void *);

#define WRAP_MOVE(name, is_nowait)                                                                 \
    EXPORTED Move name;                                                                            \
    void name(const Ident *ident, int64_t device, int32_t count, void **bases, void **starts,      \
              int64_t *sizes, int64_t *types, const char **names, void **mappers, int32_t a,       \
              void *b, int32_t c, void *d) {                                                       \
        static void *cache;                                                                        \
        const void *caller = __builtin_return_address(0);                                          \
        Construct construct;                                                                       \
        begin(&construct, caller, ident,                                                           \
              (MapLists){.count = (uint32_t)count,                                                 \
                         .bases = bases,                                                           \
                         .starts = starts,                                                         \
                         .sizes = sizes,                                                           \
                         .types = types,                                                           \
                         .names = names});                                                         \
        construct.nowait = is_nowait;                                                              \
        ((Move *)find_in_runtime(&cache, __func__, caller))(                                       \
            ident, device, count, bases, starts, sizes, types, names, mappers, a, b, c, d);        \
        end(&construct);                                                                           \
    }

WRAP_MOVE(__tgt_target_data_begin_mapper, false)
WRAP_MOVE(__tgt_target_data_end_mapper, false)
WRAP_MOVE(__tgt_target_data_update_mapper, false)
WRAP_MOVE(__tgt_target_data_begin_nowait_mapper, true)
WRAP_MOVE(__tgt_target_data_end_nowait_mapper, true)
WRAP_MOVE(__tgt_target_data_update_nowait_mapper, true)

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// Between two devices the runtime may go through a buffer of its own, which it has freed by now.
static void end_routine(Construct *construct, const void *destination) {
    if (construct->awaited_count != 1 || construct->awaited->host != (uintptr_t)destination)
        construct->awaited_count = 0;
    end(construct);
}

typedef int Copy(void *, const void *, size_t, size_t, size_t, int, int);
EXPORTED Copy omp_target_memcpy;

int omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset,
                      size_t from_offset, int to_device, int from_device) {
    static void *cache;
    const void *caller = __builtin_return_address(0);
    Construct construct;
    begin(&construct, caller, NULL, (MapLists){0});
    int status = ((Copy *)find_in_runtime(&cache, __func__, caller))(
        to, from, bytes, to_offset, from_offset, to_device, from_device);
    end_routine(&construct, to ? (char *)to + to_offset : NULL);
    return status;
}

typedef int CopyRectangle(void *, const void *, size_t, int, const size_t *, const size_t *,
                          const size_t *, const size_t *, const size_t *, int, int);
EXPORTED CopyRectangle omp_target_memcpy_rect;

int omp_target_memcpy_rect(void *to, const void *from, size_t element, int dimensions,
                           const size_t *volume, const size_t *to_offsets,
                           const size_t *from_offsets, const size_t *to_sides,
                           const size_t *from_sides, int to_device, int from_device) {
    static void *cache;
    const void *caller = __builtin_return_address(0);
    Construct construct;
    begin(&construct, caller, NULL, (MapLists){0});
    int status = ((CopyRectangle *)find_in_runtime(&cache, __func__, caller))(
        to, from, element, dimensions, volume, to_offsets, from_offsets, to_sides, from_sides,
        to_device, from_device);
    end_routine(&construct, NULL);
    return status;
}

typedef void *Fill(void *, int, size_t, int);
EXPORTED Fill omp_target_memset;

void *omp_target_memset(void *to, int value, size_t bytes, int device) {
    static void *cache;
    const void *caller = __builtin_return_address(0);
    Construct construct;
    begin(&construct, caller, NULL, (MapLists){0});
    void *filled = ((Fill *)find_in_runtime(&cache, __func__, caller))(to, value, bytes, device);
    end_routine(&construct, NULL);
    return filled;
}
