#include "offload/trace/waste.h"

#include "util/memory.h"

#include <search.h>
#include <stdlib.h>

enum { REMEMBERED = 1 << 16, MOST_DEVICES = 256, MOST_UNREAD = 8 };

// A stretch of the host's memory, and one device.
typedef struct {
    Hash key;
    EventKind last; // copy
    uint64_t content;
    bool sent;     // that content has been to the device
    bool released; // from the device, at some time
} HostRange;

typedef struct {
    int site;
    uint64_t address;
    Totals load;
} PendingCopy;

typedef struct {
    int device;
    uint64_t address, bytes;
    PendingCopy allocation;
    long long born, filled; // the device's kernels at its allocation, and at its latest copy
    bool passed_on;         // to another device
    PendingCopy unread[MOST_UNREAD]; // copies since `filled`
    int unread_count;
    Hash key; // of its range
} Block;

struct WasteDetector {
    Trace *trace;
    void *blocks; // a tree
    long long kernels[MOST_DEVICES], allocated[MOST_DEVICES];
    HostRange ranges[REMEMBERED];
};

WasteDetector *waste_detector_new(Trace *trace) {
    WasteDetector *waste_detector = memory_new(1, sizeof *waste_detector);
    waste_detector->trace = trace;
    return waste_detector;
}

// Blocks that overlap are equal.
static int by_address(const void *one, const void *other) {
    const Block *a = one, *b = other;
    return a->device != b->device
               ? a->device - b->device
               : (a->address >= b->address + b->bytes) - (b->address >= a->address + a->bytes);
}

static Block *block_at(WasteDetector *waste_detector, int device, uint64_t address) {
    Block **found =
        (Block **)tfind(&(Block){device, address, 1}, &waste_detector->blocks, by_address);
    return found ? *found : NULL;
}

static long long kernels_on(const WasteDetector *waste_detector, int device) {
    return waste_detector->kernels[(unsigned)device % MOST_DEVICES];
}

static void book(WasteDetector *waste_detector, PendingCopy charge, WasteKind kind) {
    totals_add(&waste_detector->trace->sites[charge.site].wastes[kind], charge.load);
}

// Memory from omp_target_alloc has no place on the host, so its site stands for one.
static HostRange *range_of(WasteDetector *waste_detector, const Event *event) {
    Hash key = hash_number(hash_number(event->host ? event->host : event->site, event->bytes),
                           (uint64_t)event->device);
    HostRange *range = &waste_detector->ranges[key % REMEMBERED];
    if (range->key != key)
        *range = (HostRange){key};
    return range;
}

static void take_content(WasteDetector *waste_detector, const Event *event, PendingCopy charge) {
    HostRange *range = range_of(waste_detector, event);
    bool same = range->last && range->content == event->content;
    if (same)
        book(waste_detector, charge,
             range->last == event->kind || (event->kind == EVENT_TO && range->sent)
                 ? WASTE_DUPLICATE
                 : WASTE_ROUND_TRIP);
    range->sent = event->kind == EVENT_TO || (same && range->sent);
    range->last = event->kind;
    range->content = event->content;
}

static void fill(WasteDetector *waste_detector, Block *block, PendingCopy charge) {
    if (block->filled != kernels_on(waste_detector, block->device))
        block->unread_count = 0;
    block->filled = kernels_on(waste_detector, block->device);
    int kept = 0;
    for (const PendingCopy *earlier = block->unread; earlier < block->unread + block->unread_count;
         earlier++) {
        if (earlier->address >= charge.address &&
            earlier->address + (uint64_t)earlier->load.bytes <=
                charge.address + (uint64_t)charge.load.bytes)
            book(waste_detector, *earlier, WASTE_UNUSED_COPY);
        else
            block->unread[kept++] = *earlier;
    }
    if (kept < MOST_UNREAD)
        block->unread[kept++] = charge;
    block->unread_count = kept;
}

static void release(WasteDetector *waste_detector, Block *block) {
    long long kernels = kernels_on(waste_detector, block->device);
    for (int i = 0; block->filled == kernels && i < block->unread_count; i++)
        book(waste_detector, block->unread[i], WASTE_UNUSED_COPY);
    if (block->born == kernels && !block->passed_on)
        book(waste_detector, block->allocation, WASTE_UNUSED_ALLOCATION);
    HostRange *range = &waste_detector->ranges[block->key % REMEMBERED];
    range->released |= range->key == block->key;
    waste_detector->allocated[(unsigned)block->device % MOST_DEVICES] -=
        block->allocation.load.bytes;
    tdelete(block, &waste_detector->blocks, by_address);
    free(block);
}

static void allocate(WasteDetector *waste_detector, const Event *event, PendingCopy charge) {
    HostRange *range = range_of(waste_detector, event);
    if (range->released)
        book(waste_detector, charge, WASTE_REALLOCATION);
    Block *block = memory_new(1, sizeof *block), **kept;
    long long kernels = kernels_on(waste_detector, event->device);
    *block =
        (Block){event->device, event->address,   event->bytes ? event->bytes : 1, charge, kernels,
                kernels,       .key = range->key};
    // One thread may report a release after another has been given the address.
    while ((kept = (Block **)tsearch(block, &waste_detector->blocks, by_address)) && *kept != block)
        release(waste_detector, *kept);
    if (!kept) {
        free(block);
        return;
    }
    long long *allocated = &waste_detector->allocated[(unsigned)event->device % MOST_DEVICES];
    *allocated += charge.load.bytes;
    if (*allocated > waste_detector->trace->sum.peak)
        waste_detector->trace->sum.peak = *allocated;
}

static Totals *total_of(TraceSite *site, EventKind kind) {
    switch (kind) {
    case EVENT_TO:
        return &site->to;
    case EVENT_FROM:
        return &site->from;
    case EVENT_ACROSS:
        return &site->across;
    case EVENT_ALLOCATION:
        return &site->allocations;
    case EVENT_KERNEL:
        return &site->kernels;
    default:
        return NULL;
    }
}

void waste_detector_take(WasteDetector *waste_detector, const Event *event, int site) {
    TraceSite *own = &waste_detector->trace->sites[site];
    PendingCopy charge = {site,
                          event->address,
                          {1, event->kind == EVENT_KERNEL ? 0 : (long long)event->bytes,
                           1e-9 * (double)(event->end - event->start)}};
    Totals *total = total_of(own, event->kind),
           *sum = total_of(&waste_detector->trace->sum, event->kind);
    if (total && sum) {
        totals_add(total, charge.load);
        totals_add(sum, charge.load);
    }
    Block *block = block_at(waste_detector, event->device,
                            event->kind == EVENT_UNMAPPED_POINTER ? event->host : event->address);
    Block *source = event->kind == EVENT_ACROSS
                        ? block_at(waste_detector, (int)event->content, event->host)
                        : NULL;
    if (source) {
        source->passed_on = true;
        source->unread_count = 0;
    }
    if (event->kind == EVENT_TO || event->kind == EVENT_ARRIVAL)
        take_content(waste_detector, event, charge);
    if (event->kind == EVENT_KERNEL && own) {
        waste_detector->kernels[(unsigned)event->device % MOST_DEVICES]++;
        own->trips = own->trips > (long long)event->bytes ? own->trips : (long long)event->bytes;
    } else if (event->kind == EVENT_ALLOCATION) {
        allocate(waste_detector, event, charge);
    } else if (event->kind == EVENT_UNMAPPED_POINTER && !block) {
        book(waste_detector, charge, WASTE_MISSING_MAP);
    } else if (block && (event->kind == EVENT_TO || event->kind == EVENT_ACROSS)) {
        fill(waste_detector, block, charge);
    } else if (block && event->kind == EVENT_RELEASE) {
        release(waste_detector, block);
    }
}

void waste_detector_close(WasteDetector *waste_detector) {
    while (waste_detector->blocks)
        release(waste_detector, *(Block **)waste_detector->blocks);
    free(waste_detector);
}
