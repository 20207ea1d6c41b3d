#include "search/state.h"

#include "util/cancel.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

// A trial is expensive if the whole search has no room for this many like it.
static const double least_trials = 24;

void search_init(Search *search, const Subject *subject, const SearchOptions *options) {
    *search = (Search){
        .subject = subject, .options = *options, .random = {options->seed}, .started = clock_now()};
    history_init(&search->history, subject->space, &subject->baseline);
    surrogate_init(&search->surrogate, &search->history);
    pthread_mutex_init(&search->lock, NULL);
    pthread_rwlockattr_t fair;
    pthread_rwlockattr_init(&fair);
    pthread_rwlockattr_setkind_np(&fair, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&search->machine, &fair);
    pthread_rwlockattr_destroy(&fair);
}

void search_release(Search *search) {
    surrogate_release(&search->surrogate);
    free(search->improvements.items);
    history_release(&search->history);
    pthread_mutex_destroy(&search->lock);
    pthread_rwlock_destroy(&search->machine);
}

double search_confirmation_start(const Search *search, int trial) {
    const Subject *subject = search->subject;
    if (!subject->finalists_seconds)
        return search->options.deadline;
    return search->options.deadline -
           subject->finalists_seconds(subject->self, &search->history.trials[trial].built);
}

double search_seconds(const Search *search) {
    return search_confirmation_start(search, BASELINE) - search->started;
}

bool search_is_expensive(const Search *search, double seconds) {
    return search->subject->price && !search->options.executor &&
           seconds * least_trials > search->options.workers * search_seconds(search);
}

double search_incumbent_gain(const Search *search) {
    const Trial *incumbent = &search->history.trials[search->history.incumbent];
    return exp(incumbent->gain - search->subject->feasibility_offset);
}

static Improvements copy_improvements(const Search *search, double since) {
    Improvements copy = {0};
    for (int i = 0; i < search->improvements.count; i++) {
        Improvement *improvement = APPEND(copy.items, copy.count);
        *improvement = search->improvements.items[i];
        improvement->time -= since;
    }
    return copy;
}

SearchSummary search_summary(const Search *search, double since) {
    return (SearchSummary){.stats = history_search_stats(&search->history),
                           .improvements = copy_improvements(search, since),
                           .building = search->building,
                           .racing = search->racing};
}

void search_summary_release(SearchSummary *summary) {
    free(summary->improvements.items);
    *summary = (SearchSummary){0};
}
