#include "policy/train.h"

#include "base/file.h"
#include "base/progress.h"
#include "base/stop.h"
#include "cli/course.h"
#include "cli/output.h"
#include "cli/results.h"
#include "cli/words.h"
#include "report/learning.h"

#include <math.h>
#include <stdlib.h>

#define EXAMPLE "honecc train programs/ -o team.safetensors"

static bool train(Invocation *invocation, Lab *lab, Corpus *corpus, const Course *course,
                  const char *model, Error *error) {
    char *checkpoint = text_format("%s" CHECKPOINT_EXTENSION, model);
    Policy policy;
    Record record;
    Buffer table = {0};
    bool done = train_policy(lab, corpus, course, NULL, checkpoint, &policy, &record, error) &&
                policy_save(&policy, model, error);
    if (done) {
        file_remove(checkpoint);
        Trained trained = {model, &policy, corpus, &record};
        results_deliver(invocation, KIND_TRAIN, model, report_training_json(&trained), NULL);
        if (!settings_is_on(&invocation->settings, "json"))
            report_training(&trained, &invocation->output);
        report_curve_csv(&record, &table);
    }
    done = done && output_table(invocation, &table, error);
    buffer_release(&table);
    policy_release(&policy);
    free(checkpoint);
    return done;
}

static bool read_cluster(const Settings *settings, ClusterOptions *cluster, Course *course,
                         Error *error) {
    static const char *const allowances[] = {"other-machines", NULL};
    unsigned lenient = 0;
    bool read = words_some(settings, "allow", allowances, &lenient, error) &&
                words_cluster(settings, lenient, cluster, error) && engine_check(cluster, error);
    course->cluster = cluster->wanted ? cluster : NULL;
    return read;
}

static bool run(Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    const char *folder, *model = settings_get(settings, "out");
    if (!course_word(invocation, "folder of programs", EXAMPLE, &folder, error))
        return false;
    if (!model) {
        error_set(error, ERROR_USAGE, "train needs -o, the file that the model goes to");
        return error_note(error, "As in: " EXAMPLE);
    }
    Setup setup = {COST_INSTRUCTIONS};
    Course course;
    Corpus corpus = {0};
    Lab lab = {0};
    ClusterOptions cluster = {0};
    stop_catch_signals();
    bool done = course_setup(settings, &setup, error) && course_read(settings, &course, error) &&
                read_cluster(settings, &cluster, &course, error) &&
                output_check(settings, "out", error) && output_check(settings, "csv", error) &&
                policy_may_replace(model, error) && corpus_read(folder, &corpus, error) &&
                lab_open(&lab, setup, error);
    if (done)
        progress_start(INFINITY);
    done = done && train(invocation, &lab, &corpus, &course, model, error);
    cluster_options_release(&cluster);
    lab_close(&lab);
    corpus_release(&corpus);
    return done;
}

const Command train_command = {
    .name = "train",
    .summary = "learn orders of passes from a folder of programs",
    .usage = "  honecc train DIR -o MODEL [OPTIONS]\n",
    .examples =
        "Each source file in DIR is one program. For --cost size and mca it needs no main().\n"
        "Ctrl-C keeps the work, and the same command goes on from there.\n\n"
        "Examples:\n"
        "  " EXAMPLE " --args 1000\n"
        "  honecc train src/ -o small.safetensors --cost size --flags '-Iinclude' --episodes "
        "20000\n",
    .scope = FOR_TRAIN,
    .takes_words = true,
    .run = run,
};
