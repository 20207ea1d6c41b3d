#include "report/format.h"
#include "report/learning.h"

#include <math.h>

// A training of few episodes fills only some points of its curve.
#define EACH_CURVE_POINT(name, train_log)                                                          \
    for (const CurvePoint *(name) = (train_log)->curve;                                            \
         (name) < (train_log)->curve + CURVE_POINTS; (name)++)                                     \
        if ((name)->episodes > 0)

static long failures_of(const TrainLog *train_log) {
    long failures = 0;
    EACH_CURVE_POINT (point, train_log)
        failures += (long)point->failures;
    return failures;
}

void report_training(const Trained *trained, Buffer *text) {
    const Policy *policy = trained->policy;
    buffer_format(text, "episodes  greedy order over -O%c  beats it   loss\n",
                  cost_level(policy->cost));
    EACH_CURVE_POINT (point, trained->record)
        if (point->greedy > 0)
            buffer_format(text, "%8.0f  %20.3f×  %7.0f%%  %5.2f\n", point->episodes,
                          curve_point_gain(point), 100 * point->wins / point->greedy,
                          fmax(0, curve_point_loss(point)));
    long failures = failures_of(trained->record);
    buffer_format(text,
                  "Learned to lower %s from %ld episode%s on %ld program%s; %d skipped, %ld "
                  "episode%s failed.\n",
                  cost_names[policy->cost], policy->episodes, format_plural(policy->episodes),
                  policy->programs, format_plural(policy->programs),
                  corpus_unusable(trained->corpus), failures, format_plural(failures));
    buffer_add(text, "To score it on other programs: honecc eval DIR --model");
    buffer_add_word(text, trained->model);
    buffer_add(text, "\n");
}

json_t *report_training_json(const Trained *trained) {
    const Policy *policy = trained->policy;
    json_t *curve = json_array(), *actions = json_array();
    EACH_CURVE_POINT (point, trained->record)
        json_array_append_new(curve, json_pack("{s:i,s:o,s:o}", "episodes", (int)point->episodes,
                                               "gain", format_figure(curve_point_gain(point)),
                                               "loss", format_figure(curve_point_loss(point))));
    for (int i = 1; i < policy->actions.count; i++)
        json_array_append_new(actions, json_string(policy->actions.items[i]));
    return json_pack("{s:o,s:s,s:s,s:o,s:i,s:i,s:i,s:i,s:i,s:o}", "model",
                     format_string(trained->model), "cost", cost_names[policy->cost],
                     "action_space", space_names[policy->space], "actions", actions, "episodes",
                     (int)policy->episodes, "resumed", (int)trained->record->resumed, "programs",
                     (int)policy->programs, "skipped", corpus_unusable(trained->corpus), "failures",
                     (int)failures_of(trained->record), "curve", curve);
}

static void add_number(Buffer *table, double number) {
    buffer_add(table, ",");
    if (!isnan(number))
        buffer_format(table, "%.6g", number);
}

void report_curve_csv(const TrainLog *train_log, Buffer *table) {
    buffer_add(table, "episodes,gain,loss,failures\n");
    EACH_CURVE_POINT (point, train_log) {
        buffer_format(table, "%.0f", point->episodes);
        add_number(table, curve_point_gain(point));
        add_number(table, curve_point_loss(point));
        buffer_format(table, ",%.0f\n", point->failures);
    }
}
