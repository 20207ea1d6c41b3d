#include "measure/time_split.h"

#include <math.h>

// A page fault takes less than this even in a virtual machine. The rest of the kernel's time must
// be system calls, which are the same in every build.
static const double most_fault_seconds = 5e-6;

static const double least_shown_share = 0.005;

static const struct {
    const char *key, *label;
    const char *place, *remedy; // for a part that can be out of reach
} parts[TIME_PART_COUNT] = {
    [TIME_PROGRAM] = {.key = "program", .label = "your code"},
    [TIME_ALLOCATOR] = {.key = "allocator", .label = "the allocator"},
    [TIME_LIBRARIES] = {.key = "libraries",
                        .label = "other libraries",
                        .place = "code that honecc does not compile",
                        .remedy = "To have a library tuned, compile it as a part of --build."},
    [TIME_OTHER_PROGRAMS] = {.key = "other_programs",
                             .label = "other programs",
                             .place = "other programs",
                             .remedy = "Leave them out of --run, or move them to --prepare."},
    [TIME_KERNEL] = {.key = "kernel",
                     .label = "the kernel",
                     .place = "system calls",
                     .remedy = "Choose a workload that computes more, or make fewer calls."},
    [TIME_WAITING] = {.key = "waiting",
                      .label = "waiting",
                      .place = "waiting",
                      .remedy = "Choose a workload that keeps the processor busy."},
};

const char *time_part_key(TimePart part) {
    return parts[part].key;
}

const char *time_part_label(TimePart part, bool sampled) {
    return part == TIME_PROGRAM && !sampled ? "your code and its libraries" : parts[part].label;
}

bool time_part_needs_samples(TimePart part) {
    return part == TIME_ALLOCATOR || part == TIME_LIBRARIES || part == TIME_OTHER_PROGRAMS;
}

static double fault_share(const TimeSplit *split) {
    if (split->cpu_seconds <= 0)
        return 0;
    double of_cpu = (double)split->page_faults * most_fault_seconds / split->cpu_seconds;
    return fmin(split->shares[TIME_KERNEL], of_cpu * (1 - split->shares[TIME_WAITING]));
}

double time_split_share(const TimeSplit *split, unsigned wanted) {
    double share = 0;
    for (TimePart part = 0; part < TIME_PART_COUNT; part++)
        if (wanted & 1U << part)
            share += part == TIME_KERNEL ? fault_share(split) : split->shares[part];
    return share;
}

static double out_of_reach_in(const TimeSplit *split, TimePart part) {
    if (part == TIME_KERNEL)
        return split->shares[part] - fault_share(split);
    return parts[part].place ? split->shares[part] : 0;
}

double time_split_out_of_reach(const TimeSplit *split) {
    double share = 0;
    for (TimePart part = 0; part < TIME_PART_COUNT; part++)
        share += out_of_reach_in(split, part);
    return share;
}

static void add_libraries(const TimeSplit *split, Buffer *text) {
    for (int i = 0; i < split->library_count; i++)
        buffer_format(text, "%s%s %.0f%%", i ? ", " : " (", split->libraries[i].name,
                      100 * split->libraries[i].share);
    if (split->library_count)
        buffer_add(text, ")");
}

void time_split_describe(const TimeSplit *split, Buffer *text) {
    const char *separator = "";
    for (TimePart part = 0; part < TIME_PART_COUNT; part++) {
        if (part != TIME_PROGRAM && split->shares[part] < least_shown_share)
            continue;
        buffer_format(text, "%s%.0f%% %s", separator, 100 * split->shares[part],
                      time_part_label(part, split->sampled));
        separator = ", ";
        if (part == TIME_LIBRARIES)
            add_libraries(split, text);
        if (part == TIME_KERNEL)
            buffer_format(text, " (%ld page faults)", split->page_faults);
    }
}

char *time_split_warning(const TimeSplit *split) {
    double share = time_split_out_of_reach(split);
    if (share <= 0.5)
        return NULL;
    TimePart largest = TIME_PROGRAM;
    for (TimePart part = 0; part < TIME_PART_COUNT; part++)
        if (out_of_reach_in(split, part) > out_of_reach_in(split, largest))
            largest = part;
    return text_format(
        "%.0f%% of the time is out of honecc's reach. The largest part goes to %s. %s", 100 * share,
        parts[largest].place, parts[largest].remedy);
}
