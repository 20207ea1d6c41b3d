#include "base/progress.h"
#include "base/stop.h"
#include "cli/course.h"
#include "cli/output.h"
#include "cli/words.h"
#include "report/learning.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TRIES = 10000 };

// Options of a training say what the model must be, where they can, and else have no meaning.
static bool check_course(const Settings *settings, const Course *course, const Policy *policy,
                         const char *path, Error *error) {
    static const char *const idle[] = {"reward", "without", "episodes", "steps", "width", NULL};
    for (const char *const *name = idle; *name; name++)
        if (settings_get(settings, *name))
            return error_set(error, ERROR_USAGE,
                             "--%s is for a training; add --leave-one-out, or take it away", *name);
    if (settings_get(settings, "actions") && course->space != policy->space)
        return error_set(error, ERROR_USAGE,
                         "the model %s is for the action space %s, and not %s; train one with that",
                         path, space_names[policy->space], space_names[course->space]);
    return !settings_get(settings, "observation") || course->parts == policy->observer.parts ||
           error_set(error, ERROR_USAGE,
                     "the model %s has learned from another --observation; train one with this",
                     path);
}

static bool score_model(const Settings *settings, Setup setup, const Course *course, Lab *lab,
                        Corpus *corpus, Evaluation *evaluation, Error *error) {
    char *path = policy_path(settings_get(settings, "model"), setup.cost);
    Policy policy;
    bool done =
        policy_load(path, &policy, error) && check_course(settings, course, &policy, path, error);
    setup.cost = settings_get(settings, "cost") ? setup.cost : policy.cost;
    done = done && lab_open(lab, setup, error) && policy_suit(&policy, path, lab, error) &&
           evaluate_policy(lab, corpus, &policy, evaluation, error);
    policy_release(&policy);
    free(path);
    return done;
}

static bool score(const Settings *settings, Lab *lab, Corpus *corpus, Evaluation *evaluation,
                  Error *error) {
    Setup setup = {COST_INSTRUCTIONS};
    Course course;
    long tries = 0;
    if (!course_setup(settings, &setup, error) || !course_read(settings, &course, error) ||
        !words_whole(settings, "random", 0, MOST_TRIES, &tries, error) ||
        !output_check(settings, "csv", error))
        return false;
    *evaluation = (Evaluation){.tries = (int)tries, .seed = course.seed};
    progress_start(INFINITY);
    if (!settings_is_on(settings, "leave-one-out"))
        return score_model(settings, setup, &course, lab, corpus, evaluation, error);
    if (settings_get(settings, "model"))
        return error_set(error, ERROR_USAGE,
                         "--leave-one-out trains its own models; take --model away");
    return lab_open(lab, setup, error) &&
           evaluate_leaving_out(lab, corpus, &course, evaluation, error);
}

static bool run(Invocation *invocation, Error *error) {
    const char *folder;
    Corpus corpus = {0};
    Lab lab = {0};
    Evaluation evaluation = {0};
    Buffer table = {0};
    stop_catch_signals();
    bool done =
        course_word(invocation, "folder of programs", "honecc eval programs/", &folder, error) &&
        corpus_read(folder, &corpus, error) &&
        score(&invocation->settings, &lab, &corpus, &evaluation, error);
    if (done) {
        (settings_is_on(&invocation->settings, "json")
             ? report_evaluation_json
             : report_evaluation)(&evaluation, &invocation->output);
        report_evaluation_csv(&evaluation, &table);
    }
    done = done && output_table(invocation, &table, error);
    buffer_release(&table);
    evaluation_release(&evaluation);
    lab_close(&lab);
    corpus_release(&corpus);
    return done;
}

const Command eval_command = {
    .name = "eval",
    .summary = "score a model on a folder of programs",
    .usage = "  honecc eval DIR [--model MODEL] [OPTIONS]\n",
    .examples = "DIR is as for train. Each gain is over clang -O3, or for size over -Oz.\n\n"
                "Examples:\n"
                "  honecc eval programs/ --model team.safetensors --csv scores.csv\n"
                "  honecc eval src/ --cost size --random 20\n"
                "  honecc eval programs/ --leave-one-out --episodes 500\n",
    .scope = FOR_EVAL,
    .takes_words = true,
    .run = run,
};
