#include "recipe/pass_order.h"

#include "util/text.h"

#include <string.h>

enum { MOST_ORDER_STEPS = 16, MOST_RUNS = 64, LONGEST_NAME = 47 };

// Each gives what follows the thing that starts at `at`, or NULL if there is none.
static const char *past_place(const char *at) {
    size_t name = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (!name || name > LONGEST_NAME || at[name] != '.')
        return NULL;
    size_t digits = strspn(at + name + 1, "0123456789");
    return digits == 1 || digits == 2 ? at + name + 1 + digits : NULL;
}

static const char *past_run(const char *at) {
    at = past_place(at);
    return at && text_starts(at, ORDER_THROUGH) ? past_place(at + strlen(ORDER_THROUGH)) : at;
}

static const char *past_list(const char *at, const char *(*past)(const char *), char separator,
                             int most) {
    for (at = past(at); at && *at == separator;)
        at = --most ? past(at + 1) : NULL;
    return at;
}

static const char *past_step(const char *at) {
    if (text_starts(at, ORDER_ALL) && strchr(" ", at[strlen(ORDER_ALL)]))
        return at + strlen(ORDER_ALL);
    return past_list(at, past_run, ',', MOST_RUNS);
}

bool order_is_valid(const char *order) {
    const char *end = past_list(order, past_step, ' ', MOST_ORDER_STEPS);
    return end && !*end;
}
