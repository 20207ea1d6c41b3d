// The results of `train` and `eval`, as text, JSON and CSV.
#pragma once

#include "train/evaluate.h"
#include "train/train.h"

typedef struct {
    const char *model; // the model's file
    const Policy *policy;
    const Corpus *corpus;
    const TrainLog *record;
} Trained;

void report_training(const Trained *trained, Buffer *text);
struct json_t *report_training_json(const Trained *trained);
void report_curve_csv(const TrainLog *train_log, Buffer *table);

void report_evaluation(const Evaluation *evaluation, Buffer *text);
void report_evaluation_json(const Evaluation *evaluation, Buffer *text);
void report_evaluation_csv(const Evaluation *evaluation, Buffer *table);
