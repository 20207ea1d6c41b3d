#include "analysis/time_split.h"

#include "measure/allocator_code.h"
#include "measure/symbols.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <stdio.h>
#include <stdlib.h>

// The kernel looks at a running process only every 1 to 10 ms, to see whose time it is.
static const double least_seconds = 0.1;

static const double least_library_share = 0.005;

// Maps the name of each function that the tuning compiles. It stays empty unless all are known.
static void index_own_functions(Builder *builder, Index *own) {
    const Recording *recording = &builder->baseline->recording;
    for (int node = 0; node < recording->count; node++) {
        const char *object = builder_object(builder, node);
        if (!object)
            continue;
        if (recording->nodes[node].call.own_lto || !file_exists(object)) {
            index_release(own);
            return;
        }
        Symbols symbols;
        symbols_read(object, &symbols);
        for (int i = 0; i < symbols.count; i++)
            index_put(own, hash_text(0, symbols.items[i].name), node);
        symbols_release(&symbols);
    }
}

// What tells the parts of one file's code apart.
typedef struct {
    bool is_tuned;
    Symbols symbols; // only of a tuned file
    const Index *own;
    AllocatorCode allocator;
} FileCode;

// A tuned file may also hold assembly, and libraries that are linked statically. Code without a
// name is taken for the program's.
static TimePart part_at(const FileCode *code, uint64_t offset) {
    int symbol = code->own->count ? symbols_at(&code->symbols, offset) : -1;
    if (symbol >= 0 && index_get(code->own, hash_text(0, code->symbols.items[symbol].name)) >= 0)
        return TIME_PROGRAM;
    if (allocator_code_has(&code->allocator, offset))
        return TIME_ALLOCATOR;
    return code->is_tuned && symbol < 0 ? TIME_PROGRAM : TIME_LIBRARIES;
}

// Keeps the largest libraries, in order.
static void rank_library(TimeSplit *split, const SampledFile *file, double share) {
    if (share < least_library_share)
        return;
    LibraryShare library = {.share = share};
    snprintf(library.name, sizeof library.name, "%s%s", file->is_tuned ? "linked into " : "",
             path_base(file->path));
    for (int i = 0; i < split->library_count; i++)
        if (library.share > split->libraries[i].share)
            SWAP(library, split->libraries[i]);
    if (split->library_count < MOST_NAMED_LIBRARIES)
        split->libraries[split->library_count++] = library;
}

static void add_file(const SampledFile *file, const Index *own, double sample_share,
                     TimeSplit *split) {
    FileCode code = {.is_tuned = file->is_tuned, .own = own};
    if (file->is_tuned)
        symbols_read(file->content, &code.symbols);
    allocator_code_read(file->content, &code.allocator);
    double libraries_before = split->shares[TIME_LIBRARIES];
    for (int i = 0; i < file->count; i++)
        split->shares[part_at(&code, file->offsets[i])] += sample_share;
    rank_library(split, file, split->shares[TIME_LIBRARIES] - libraries_before);
    allocator_code_release(&code.allocator);
    symbols_release(&code.symbols);
}

static void divide_user_time(Builder *builder, const Samples *samples, double share,
                             TimeSplit *split) {
    double sample_share = share / samples->count;
    Index own = {0};
    index_own_functions(builder, &own);
    for (int i = 0; i < samples->file_count; i++)
        add_file(&samples->files[i], &own, sample_share, split);
    split->shares[TIME_OTHER_PROGRAMS] = sample_share * samples->in_other_programs;
    index_release(&own);
}

// Waiting counts only for a workload that is timed by wall time.
static double waiting_seconds(const Runner *runner) {
    double seconds = 0;
    for (int i = 0; runner->method == METHOD_ALTERNATING && i < runner->workloads->commands.count;
         i++)
        seconds += runner->references[i].waiting_seconds;
    return seconds;
}

static void announce(const TimeSplit *split) {
    Buffer text = {0};
    time_split_describe(split, &text);
    progress_note("the time goes to: %s", text.data);
    buffer_release(&text);
}

TimeSplit time_split_find(Builder *builder, const Samples *samples) {
    double waiting = waiting_seconds(&builder->baseline->runner);
    double seconds = samples->cpu_seconds + waiting;
    if (samples->cpu_seconds <= 0 || seconds < least_seconds)
        return (TimeSplit){0};
    TimeSplit split = {.known = true,
                       .sampled = samples->count > 0,
                       .shares = {[TIME_KERNEL] = samples->kernel_seconds / seconds,
                                  [TIME_WAITING] = waiting / seconds},
                       .cpu_seconds = samples->cpu_seconds,
                       .page_faults = samples->page_faults};
    double user_share = (samples->cpu_seconds - samples->kernel_seconds) / seconds;
    if (split.sampled)
        divide_user_time(builder, samples, user_share, &split);
    else
        split.shares[TIME_PROGRAM] = user_share;
    announce(&split);
    return split;
}
