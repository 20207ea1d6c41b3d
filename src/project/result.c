#include "project/result.h"

#include <math.h>
#include <stdlib.h>

bool verdict_is_good(Verdict verdict) {
    return verdict == VERDICT_GAIN || verdict == VERDICT_FITS;
}

double peak_memory_greatest(const double peaks[MOST_WORKLOADS]) {
    double most = 0;
    for (int i = 0; i < MOST_WORKLOADS; i++)
        most = fmax(most, peaks[i]);
    return most;
}

void result_set_mismatch(Result *result) {
    result->verdict = VERDICT_MISMATCH;
    result->interval = (Interval){0};
    result->wall = (Interval){0};
}

void result_release(Result *result) {
    exclusions_release(&result->exclusions);
    free(result->front);
    search_summary_release(&result->search);
    for (int i = 0; i < result->hot_count; i++) {
        free(result->hot[i].file);
        free(result->hot[i].function);
    }
    free(result->hot);
    strings_release(&result->stale_decisions);
    strings_release(&result->misfits);
    compared_release(&result->compared);
}

void result_describe_recipe(Result *result, Recipe *recipe) {
    recipe->unchecked = result->unchecked;
    recipe->gain = result->interval.gain;
    recipe->low = result->interval.low;
    recipe->high = result->interval.high;
    result->decisions = recipe->decision_count;
    exclusions_add_all(&result->exclusions, &recipe->exclusions);
}
