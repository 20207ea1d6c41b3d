#include "offload/trace/trace.h"

#include "ast/lexer.h"
#include "offload/events.h"
#include "util/memory.h"
#include "util/progress.h"

#include <stdlib.h>

static Hash key_of(const char *file, int line, const char *name) {
    return hash_text(hash_number(hash_text(0, file), (uint64_t)line), name);
}

int trace_site(Trace *trace, const char *file, int line, const char *name) {
    char *tight = tokens_tight(name);
    Hash key = key_of(file, line, tight);
    if (index_get(&trace->by_place, key) < 0) {
        index_put(&trace->by_place, key, trace->count);
        *APPEND(trace->sites, trace->count) =
            (TraceSite){.file = text_copy(file), .line = line, .name = text_copy(tight)};
    }
    free(tight);
    return index_get(&trace->by_place, key);
}

const TraceSite *trace_find(const Trace *trace, const char *file, int line, const char *name) {
    char *tight = tokens_tight(name);
    int index = index_get(&trace->by_place, key_of(file, line, tight));
    free(tight);
    return index < 0 ? NULL : &trace->sites[index];
}

void trace_release(Trace *trace) {
    for (TraceSite *site = trace->sites; site < trace->sites + trace->count; site++) {
        free(site->file);
        free(site->name);
        for (int kind = 0; kind < WASTE_COUNT; kind++)
            free(site->advice[kind]);
    }
    free(trace->sites);
    index_release(&trace->by_place);
    strings_release(&trace->devices);
    strings_release(&trace->modules);
    *trace = (Trace){0};
}

void totals_add(Totals *totals, Totals more) {
    totals->count += more.count;
    totals->bytes += more.bytes;
    totals->seconds += more.seconds;
}

Totals site_copies(const TraceSite *site) {
    Totals all = site->to;
    totals_add(&all, site->from);
    totals_add(&all, site->across);
    return all;
}

static int by_cost(const void *one, const void *other) {
    const Waste *a = one, *b = other;
    double first = a->site->wastes[a->kind].seconds, second = b->site->wastes[b->kind].seconds;
    if ((a->kind >= WASTE_ELEMENT) != (b->kind >= WASTE_ELEMENT))
        return a->kind >= WASTE_ELEMENT ? -1 : 1;
    if (first != second)
        return first > second ? -1 : 1;
    return a->site->line - b->site->line;
}

Waste *trace_wastes(const Trace *trace, int *count) {
    Waste *wastes = NULL;
    *count = 0;
    for (const TraceSite *site = trace->sites; site < trace->sites + trace->count; site++)
        for (int kind = 0; kind < WASTE_COUNT; kind++)
            if (site->wastes[kind].count)
                *APPEND(wastes, *count) = (Waste){.site = site, .kind = (WasteKind)kind};
    if (wastes)
        qsort(wastes, (size_t)*count, sizeof *wastes, by_cost);
    return wastes;
}

const char *waste_name(WasteKind kind) {
    static const char *const names[WASTE_COUNT] = {
        "duplicate-copy",    "round-trip",     "repeated-allocation", "unused-copy",
        "unused-allocation", "whole-for-part", "element-for-section", "missing-map"};
    return names[kind];
}

bool trace_is_on_host(const Trace *trace) {
    return strings_find(&trace->devices, HOST_DEVICE) >= 0;
}

bool trace_check(const Trace *trace, const char *command, Error *error) {
    if (!trace->devices.count && trace->fallbacks) {
        error_set(error, ERROR_PROJECT, "every target region fell back to the host: %s", command);
        return error_note(error, "See that OMP_TARGET_OFFLOAD is not `disabled`, and that "
                                 "-fopenmp-targets names a device of this machine.");
    }
    if (!trace->devices.count) {
        error_set(error, ERROR_PROJECT, "the program never offloads: %s", command);
        return error_note(error, "It must reach a target region, and be built by clang with "
                                 "-fopenmp -fopenmp-targets=TARGET,\n"
                                 "  such as x86_64-pc-linux-gnu. Without that flag, or with GCC, "
                                 "no tool sees its regions.");
    }
    bool placed = true;
    for (int i = 0; i < trace->count; i++)
        placed &= trace->sites[i].line > 0 ||
                  !(site_copies(&trace->sites[i]).count + trace->sites[i].kernels.count);
    if (!placed)
        progress_warn("some lines and variables are unknown; build the program with -g");
    if (trace->fallbacks)
        progress_warn("%lld runs of target regions fell back to the host, and are not in the trace",
                      trace->fallbacks);
    if (trace->cut_short)
        progress_warn("the trace is cut short; see that $TMPDIR has room for 64 bytes an event");
    return true;
}
