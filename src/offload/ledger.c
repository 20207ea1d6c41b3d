#include "offload/ledger.h"

#include "base/memory.h"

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
    int flow;
    uint64_t address;
    Load load;
} Charge;

typedef struct {
    int device;
    uint64_t address, bytes;
    Charge allocation;
    long long born, filled;     // the device's kernels at its allocation, and at its latest copy
    bool passed_on;             // to another device
    Charge unread[MOST_UNREAD]; // copies since `filled`
    int unread_count;
    Hash key; // of its range
} Block;

struct Ledger {
    Trace *trace;
    void *blocks; // a tree
    long long kernels[MOST_DEVICES], allocated[MOST_DEVICES];
    HostRange ranges[REMEMBERED];
};

Ledger *ledger_new(Trace *trace) {
    Ledger *ledger = memory_new(1, sizeof *ledger);
    ledger->trace = trace;
    return ledger;
}

// Blocks that overlap are equal.
static int by_address(const void *one, const void *other) {
    const Block *a = one, *b = other;
    return a->device != b->device
               ? a->device - b->device
               : (a->address >= b->address + b->bytes) - (b->address >= a->address + a->bytes);
}

static Block *block_at(Ledger *ledger, int device, uint64_t address) {
    Block **found = (Block **)tfind(&(Block){device, address, 1}, &ledger->blocks, by_address);
    return found ? *found : NULL;
}

static long long kernels_on(const Ledger *ledger, int device) {
    return ledger->kernels[(unsigned)device % MOST_DEVICES];
}

static void book(Ledger *ledger, Charge charge, WasteKind kind) {
    load_add(&ledger->trace->flows[charge.flow].wastes[kind], charge.load);
}

// Memory from omp_target_alloc has no place on the host, so its site stands for one.
static HostRange *range_of(Ledger *ledger, const Event *event) {
    Hash key = hash_number(hash_number(event->host ? event->host : event->site, event->bytes),
                           (uint64_t)event->device);
    HostRange *range = &ledger->ranges[key % REMEMBERED];
    if (range->key != key)
        *range = (HostRange){key};
    return range;
}

static void take_content(Ledger *ledger, const Event *event, Charge charge) {
    HostRange *range = range_of(ledger, event);
    bool same = range->last && range->content == event->content;
    if (same)
        book(ledger, charge,
             range->last == event->kind || (event->kind == EVENT_TO && range->sent)
                 ? WASTE_DUPLICATE
                 : WASTE_ROUND_TRIP);
    range->sent = event->kind == EVENT_TO || (same && range->sent);
    range->last = event->kind;
    range->content = event->content;
}

static void fill(Ledger *ledger, Block *block, Charge charge) {
    if (block->filled != kernels_on(ledger, block->device))
        block->unread_count = 0;
    block->filled = kernels_on(ledger, block->device);
    int kept = 0;
    for (const Charge *earlier = block->unread; earlier < block->unread + block->unread_count;
         earlier++) {
        if (earlier->address >= charge.address &&
            earlier->address + (uint64_t)earlier->load.bytes <=
                charge.address + (uint64_t)charge.load.bytes)
            book(ledger, *earlier, WASTE_UNUSED_COPY);
        else
            block->unread[kept++] = *earlier;
    }
    if (kept < MOST_UNREAD)
        block->unread[kept++] = charge;
    block->unread_count = kept;
}

static void release(Ledger *ledger, Block *block) {
    long long kernels = kernels_on(ledger, block->device);
    for (int i = 0; block->filled == kernels && i < block->unread_count; i++)
        book(ledger, block->unread[i], WASTE_UNUSED_COPY);
    if (block->born == kernels && !block->passed_on)
        book(ledger, block->allocation, WASTE_UNUSED_ALLOCATION);
    HostRange *range = &ledger->ranges[block->key % REMEMBERED];
    range->released |= range->key == block->key;
    ledger->allocated[(unsigned)block->device % MOST_DEVICES] -= block->allocation.load.bytes;
    tdelete(block, &ledger->blocks, by_address);
    free(block);
}

static void allocate(Ledger *ledger, const Event *event, Charge charge) {
    HostRange *range = range_of(ledger, event);
    if (range->released)
        book(ledger, charge, WASTE_REALLOCATION);
    Block *block = memory_new(1, sizeof *block), **kept;
    long long kernels = kernels_on(ledger, event->device);
    *block =
        (Block){event->device, event->address,   event->bytes ? event->bytes : 1, charge, kernels,
                kernels,       .key = range->key};
    // One thread may report a release after another has been given the address.
    while ((kept = (Block **)tsearch(block, &ledger->blocks, by_address)) && *kept != block)
        release(ledger, *kept);
    if (!kept) {
        free(block);
        return;
    }
    long long *allocated = &ledger->allocated[(unsigned)event->device % MOST_DEVICES];
    *allocated += charge.load.bytes;
    if (*allocated > ledger->trace->sum.peak)
        ledger->trace->sum.peak = *allocated;
}

static Load *total_of(Flow *flow, EventKind kind) {
    switch (kind) {
    case EVENT_TO:
        return &flow->to;
    case EVENT_FROM:
        return &flow->from;
    case EVENT_ACROSS:
        return &flow->across;
    case EVENT_ALLOCATION:
        return &flow->allocations;
    case EVENT_KERNEL:
        return &flow->kernels;
    default:
        return NULL;
    }
}

void ledger_take(Ledger *ledger, const Event *event, int flow) {
    Flow *own = &ledger->trace->flows[flow];
    Charge charge = {flow,
                     event->address,
                     {1, event->kind == EVENT_KERNEL ? 0 : (long long)event->bytes,
                      1e-9 * (double)(event->end - event->start)}};
    Load *total = total_of(own, event->kind), *sum = total_of(&ledger->trace->sum, event->kind);
    if (total && sum) {
        load_add(total, charge.load);
        load_add(sum, charge.load);
    }
    Block *block =
        block_at(ledger, event->device, event->kind == EVENT_STRAY ? event->host : event->address);
    Block *source =
        event->kind == EVENT_ACROSS ? block_at(ledger, (int)event->content, event->host) : NULL;
    if (source) {
        source->passed_on = true;
        source->unread_count = 0;
    }
    if (event->kind == EVENT_TO || event->kind == EVENT_ARRIVAL)
        take_content(ledger, event, charge);
    if (event->kind == EVENT_KERNEL && own) {
        ledger->kernels[(unsigned)event->device % MOST_DEVICES]++;
        own->trips = own->trips > (long long)event->bytes ? own->trips : (long long)event->bytes;
    } else if (event->kind == EVENT_ALLOCATION) {
        allocate(ledger, event, charge);
    } else if (event->kind == EVENT_STRAY && !block) {
        book(ledger, charge, WASTE_MISSING_MAP);
    } else if (block && (event->kind == EVENT_TO || event->kind == EVENT_ACROSS)) {
        fill(ledger, block, charge);
    } else if (block && event->kind == EVENT_RELEASE) {
        release(ledger, block);
    }
}

void ledger_close(Ledger *ledger) {
    while (ledger->blocks)
        release(ledger, *(Block **)ledger->blocks);
    free(ledger);
}
