#include "search/candidate.h"

#include "search/bandit.h"
#include "search/fallback.h"
#include "util/budget.h"
#include "util/cancel.h"

#include <limits.h>

// The search gives up on finding a new point after MOST_ATTEMPTS. Until CHEAP_ATTEMPTS it passes
// over expensive points.
enum { MOST_ATTEMPTS = 500, CHEAP_ATTEMPTS = 100 };

// The first presets are always tried. The likely ones, and then the others, are tried until their
// shares of the search's time have passed (util/budget.h).
enum { SURE_PRESETS = 2, LIKELY_PRESETS = 8 };

// Normalises the point, and returns whether it is in the space and untried.
static bool is_new(const Search *search, Point *point) {
    fallback_avoid(&search->history, point);
    if (!subject_normalise(search->subject, point))
        return false;
    return history_find(&search->history, point) < 0;
}

static bool ask_proposer(Search *search, const Proposer *proposer, Point *point) {
    ProposerContext context = {.subject = search->subject,
                               .history = &search->history,
                               .surrogate = &search->surrogate,
                               .noise = noise_deviation(search->noise),
                               .random = &search->random};
    if (!proposer->propose(&context, point))
        return false;
    return is_new(search, point);
}

// Where builds are expensive, the less likely presets would leave no time for anything else.
static bool has_time_for_presets(const Search *search) {
    int proposed = search->proposed - __builtin_popcount(search->additions_taken);
    if (proposed < SURE_PRESETS || search->presets_taken < search->subject->sure_presets)
        return true;
    double share =
        proposed < LIKELY_PRESETS ? budget_shares.likely_presets : budget_shares.other_presets;
    return clock_now() - search->started < share * search_seconds(search);
}

// A cost-aware proposer has weighed the cost, but not whether the trial can still end in time.
static bool is_too_expensive(const Search *search, const Proposer *proposer, double seconds) {
    if (!search_is_expensive(search, seconds))
        return false;
    return !proposer->cost_aware || clock_now() + seconds > cancel_deadline();
}

static int add_fixed(Search *search, const Point *point, const char *origin) {
    int trial = history_add(&search->history, point, search->history.incumbent);
    search->history.trials[trial].origin = origin;
    return trial;
}

static const Point *incumbent_of(const Search *search) {
    return &search->history.trials[search->history.incumbent].point;
}

// Sets `point` to the incumbent with the next addition that waits for at most this many presets.
static bool take_addition(Search *search, int presets, Point *point) {
    const Subject *subject = search->subject;
    for (int i = 0; i < subject->addition_count; i++) {
        const PresetAddition *addition = &subject->additions[i];
        if (search->additions_taken & 1U << i || addition->after_presets > presets)
            continue;
        search->additions_taken |= 1U << i;
        *point = *incumbent_of(search);
        point_set(point, addition->choice.knob, addition->choice.value);
        return true;
    }
    return false;
}

// Without the incumbent's additions, a preset would lose to it even if its own choices were better.
static Point take_preset(Search *search) {
    const Subject *subject = search->subject;
    Point preset = subject->presets[search->presets_taken++];
    for (int i = 0; i < subject->addition_count; i++) {
        int knob = subject->additions[i].choice.knob;
        int value = point_get(incumbent_of(search), knob);
        if (value != UNSET)
            point_set(&preset, knob, value);
    }
    return preset;
}

static bool take_preset_or_addition(Search *search, Point *point) {
    if (search->presets_taken >= search->subject->preset_count || !has_time_for_presets(search))
        return take_addition(search, INT_MAX, point);
    if (!take_addition(search, search->presets_taken, point))
        *point = take_preset(search);
    return true;
}

// Tries the sources that go before the bandit. Returns the new trial, or -1.
static int propose_fixed(Search *search) {
    const Subject *subject = search->subject;
    const Strategy *strategy = search->options.strategy;
    if (subject->earlier && history_find(&search->history, subject->earlier) < 0)
        return add_fixed(search, subject->earlier, "earlier");
    Point resumed = subject->resumed ? *subject->resumed : (Point){0};
    if (resumed.count && is_new(search, &resumed))
        return add_fixed(search, &resumed, "resumed");
    Point fallback;
    while (fallback_next(&search->history, &fallback))
        if (is_new(search, &fallback))
            return add_fixed(search, &fallback, "fallback");
    Point preset;
    while (strategy->presets_first && take_preset_or_addition(search, &preset))
        if (is_new(search, &preset))
            return add_fixed(search, &preset, "stock");
    for (const Proposer *proposer = strategy->proposers; proposer->propose; proposer++) {
        Point point;
        bool is_asked = random_unit(&search->random) < proposer->chance;
        if (is_asked && ask_proposer(search, proposer, &point))
            return add_fixed(search, &point, proposer->name ? proposer->name : "");
    }
    return -1;
}

// Asks the proposers that share the budget until one has a new point. Returns its trial, or -1.
// Unless `ignore_cost` is set, only a cost-aware proposer may offer an expensive point.
static int propose_by_bandit(Search *search, bool ignore_cost) {
    const Strategy *strategy = search->options.strategy;
    History *history = &search->history;
    bool asked[MOST_PROPOSERS] = {0};
    for (;;) {
        int chosen = bandit_choose(strategy, history, asked, &search->random);
        if (chosen < 0)
            return -1;
        asked[chosen] = true;
        const Proposer *proposer = &strategy->proposers[chosen];
        Point point;
        if (!ask_proposer(search, proposer, &point))
            continue;
        int opponent = history_best_in_class(history, &point);
        double seconds =
            subject_expected_seconds(search->subject, &history->trials[opponent].point, &point);
        if (!ignore_cost && is_too_expensive(search, proposer, seconds))
            continue;
        int trial = history_add(history, &point, opponent);
        history->trials[trial].proposer = chosen;
        history->trials[trial].origin = proposer->name;
        history->trials[trial].expected_seconds = seconds;
        return trial;
    }
}

int search_next(Search *search) {
    pthread_mutex_lock(&search->lock);
    int trial = -1;
    bool wanted =
        !search->over && (!search->options.evals || search->proposed < search->options.evals);
    for (int attempt = 0; wanted && trial < 0 && attempt < MOST_ATTEMPTS; attempt++) {
        trial = propose_fixed(search);
        if (trial < 0)
            trial = propose_by_bandit(search, attempt >= CHEAP_ATTEMPTS);
    }
    if (trial >= 0)
        search->proposed++;
    pthread_mutex_unlock(&search->lock);
    return trial;
}
