#include "opencl/cache.h"

#include "util/file.h"
#include "util/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COSTS_LIMIT = 200, MOST_DOUBLINGS = 16 };

// A variant may take at most this share of the original's time. If the original has been timed only
// once, the machine may have been busy just then.
static const double most_share = 0.9, most_share_of_one_sample = 0.67;

void cache_add_binary(Buffer *content, const void *binary, size_t size) {
    Hash hash = hash_bytes(0, binary, size);
    buffer_append(content, &(char){CACHED_BINARY}, 1);
    buffer_append(content, binary, size);
    buffer_append(content, &hash, sizeof hash);
}

const unsigned char *cache_find_binary(const Buffer *content, size_t *size) {
    Hash hash;
    if (content->size <= 1 + sizeof hash || *content->data != CACHED_BINARY)
        return NULL;
    const unsigned char *binary = (const unsigned char *)content->data + 1;
    *size = content->size - 1 - sizeof hash;
    memcpy(&hash, binary + *size, sizeof hash);
    return hash == hash_bytes(0, binary, *size) ? binary : NULL;
}

char *cache_request_path(const char *binary, int waiter) {
    return text_format("%s.%d.request", binary, waiter);
}

// The file is one line of integers, which are the same in every locale. Times are in femtoseconds.
LaunchCosts costs_read(const char *path) {
    LaunchCosts costs = {0};
    Buffer text = {0};
    if (file_read(path, COSTS_LIMIT, &text, &(Error){0}) && text_ends(buffer_text(&text), "\n")) {
        char *at = text.data;
        for (int form = 0; form < FORM_COUNT; form++) {
            costs.nanoseconds[form] = 1e-6 * (double)strtoull(at, &at, 10);
            costs.samples[form] = (unsigned char)strtoul(at, &at, 10);
        }
        costs.items = (double)strtoull(at, &at, 10);
        costs.dry_runs = (unsigned short)strtoul(at, &at, 10);
        costs.next_dry_run = (double)strtoull(at, NULL, 10);
    }
    buffer_release(&text);
    return costs;
}

void costs_write(const LaunchCosts *costs, const char *path) {
    Buffer text = {0};
    for (int form = 0; form < FORM_COUNT; form++)
        buffer_format(&text, "%.0f %d ", ceil(1e6 * costs->nanoseconds[form]),
                      costs->samples[form]);
    buffer_format(&text, "%.0f %d %.0f\n", costs->items, costs->dry_runs, costs->next_dry_run);
    file_write(path, text.data, text.size, &(Error){0});
    buffer_release(&text);
}

// A first sample may include a driver's setting up. An original that has become quicker is believed
// at once, since the variant may then lose. One that has become slower says nothing without the
// variant's time.
void costs_add_sample(LaunchCosts *costs, KernelForm form, double nanoseconds, bool is_paired) {
    double *known = &costs->nanoseconds[form];
    bool is_original = form == FORM_ORIGINAL;
    bool is_first = !costs->samples[form] || *known <= 0;
    if (is_first || (nanoseconds < *known && (is_original || costs->samples[form] == 1)))
        *known = nanoseconds;
    else if (is_paired || !is_original)
        *known = sqrt(*known * nanoseconds);
    costs->samples[form] += costs->samples[form] < ENOUGH_SAMPLES;
}

// A dry run has the lowest priority, and so can be too slow but not too fast. It is repeated after
// 4 seconds, then 16, and so on up to 18 hours.
void costs_add_dry_run(LaunchCosts *costs, KernelForm form, double nanoseconds) {
    double *known = &costs->nanoseconds[form];
    if (nanoseconds > 0 && (*known <= 0 || nanoseconds < *known))
        *known = nanoseconds;
    costs->dry_runs++;
    costs->next_dry_run = (double)time(NULL) + exp2(fmin(2 * costs->dry_runs, MOST_DOUBLINGS));
}

static bool is_within(const LaunchCosts *costs, KernelForm form, double share) {
    double original = costs->nanoseconds[FORM_ORIGINAL], variant = costs->nanoseconds[form];
    return variant > 0 && variant < share * original &&
           (original - variant) * costs->items > LOAD_NANOSECONDS;
}

bool costs_favour(const LaunchCosts *costs, KernelForm form) {
    return is_within(costs, form,
                     costs->samples[FORM_ORIGINAL] > 1 ? most_share : most_share_of_one_sample);
}

bool costs_rule_out(const LaunchCosts *costs, KernelForm form) {
    return costs->samples[FORM_ORIGINAL] && costs->nanoseconds[form] > 0 &&
           !is_within(costs, form, most_share);
}

bool costs_need_dry_run(const LaunchCosts *costs, KernelForm form) {
    return costs->samples[FORM_ORIGINAL] && !costs->samples[form] &&
           !is_within(costs, form, most_share) && (double)time(NULL) >= costs->next_dry_run;
}
