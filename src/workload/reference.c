#include "workload/reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *kept_path(const Reference *reference, int output) {
    return text_format("%s/%d", reference->folder, output - STANDARD_OUTPUT);
}

static bool keep_output(const Reference *reference, const Run *run, int output, Error *error) {
    char *written = run_written_output(run, output);
    if (!written)
        return true;
    char *copy = kept_path(reference, output);
    bool kept = file_copy(written, copy, error);
    free(copy);
    free(written);
    return kept;
}

bool reference_keep(Reference *reference, const Run *run, Error *error) {
    reference->status = run->outcome.status;
    if (run->workloads->metric.text)
        reference->metric_reading = run_metric(run);
    file_remove(reference->folder);
    if (!folder_make(reference->folder, error))
        return false;
    for (int i = STANDARD_OUTPUT; i < run->workloads->outputs.count; i++)
        if (!keep_output(reference, run, i, error))
            return false;
    return true;
}

bool reference_has_output(const Reference *reference, int output) {
    char *path = kept_path(reference, output);
    bool exists = file_exists(path);
    free(path);
    return exists;
}

bool reference_is_blank(const Reference *reference, const Workloads *workloads) {
    bool blank = true;
    for (int i = STANDARD_OUTPUT; blank && i < workloads->outputs.count; i++) {
        char *path = kept_path(reference, i);
        Mapping kept;
        file_map(path, &kept, &(Error){0});
        blank = output_match_is_blank(&workloads->output_match, kept);
        mapping_release(&kept);
        free(path);
    }
    return blank;
}

Hash reference_hash(const Reference *reference, const Workloads *workloads) {
    Hash hash = 0;
    for (int i = STANDARD_OUTPUT; i < workloads->outputs.count; i++) {
        char *path = kept_path(reference, i);
        hash = hash_number(hash, hash_file(path));
        free(path);
    }
    return hash;
}

Hash workloads_hash(Hash hash, const Workloads *workloads, const Reference *references) {
    const OutputMatch *rules = &workloads->output_match;
    if (workloads->kind)
        hash = hash_text(hash_text(hash, workloads->kind), workloads->serve);
    hash = hash_strings(hash, &workloads->commands);
    hash = hash_strings(hash, &workloads->outputs);
    hash = hash_text(hash, workloads->prepare);
    hash = hash_number(hash, rules->patterns);
    hash = hash_bytes(hash, &rules->tolerance, sizeof rules->tolerance);
    if (!output_match_is_exact(rules))
        return hash;
    for (int i = 0; i < workloads->commands.count; i++)
        hash = hash_number(hash, reference_hash(&references[i], workloads));
    return hash;
}

// Returns whether the two lines differ only in their numbers, and have some.
static bool differ_in_numbers(const char *a, const char *b) {
    static const char numeric[] = "0123456789., ";
    bool has_digits = strpbrk(a, "0123456789") && strpbrk(b, "0123456789");
    while (has_digits) {
        a += strspn(a, numeric);
        b += strspn(b, numeric);
        if (!*a || *a != *b)
            break;
        a++;
        b++;
    }
    return has_digits && *a == *b;
}

void fault_describe_difference(Fault *fault, const char *name, const Difference *difference) {
    const char *pattern = *difference->pattern ? difference->pattern : "REGEX";
    char advice[200] = "";
    if (differ_in_numbers(difference->expected, difference->found))
        snprintf(
            advice, sizeof advice,
            "\n  If the number says how fast the program is, as in a benchmark that runs for a "
            "fixed time: --metric '%s'",
            pattern);
    snprintf(fault->detail, sizeof fault->detail,
             "%.100s differs\n  line %ld, first run:  %s\n  line %ld, this run:   %s\n"
             "  To leave such lines out of the comparison: --ignore '%s'; for numbers that may "
             "differ a little: --tolerance 1e-6%s",
             name, difference->line, difference->expected, difference->line, difference->found,
             pattern, advice);
}

static void reject(Fault *fault, Rejection rejection, const char *detail) {
    *fault = (Fault){.rejection = rejection};
    snprintf(fault->detail, sizeof fault->detail, "%s", detail);
}

static void judge_ending(const Run *run, const Reference *reference, Fault *fault) {
    const Outcome *outcome = &run->outcome;
    const ProcessLimits *limits = &run->job.limits;
    if (outcome->ending == ENDED_TIME) {
        reject(fault, REJECTED_TIME, "it takes many times as long, or hangs");
    } else if (limits->memory && outcome->memory > limits->memory) {
        reject(fault, REJECTED_MEMORY, "it takes many times as much memory");
    } else if (limits->written && outcome->written > limits->written) {
        reject(fault, REJECTED_OUTPUT_LIMIT, "it writes many times as much");
    } else if (outcome->status != reference->status || run->preparation.status != 0) {
        fault->rejection = REJECTED_STATUS;
        snprintf(fault->detail, sizeof fault->detail, "the exit status is %d instead of %d",
                 outcome->status, reference->status);
    }
}

static void judge_output(const Run *run, const Reference *reference, int output, Fault *fault) {
    const char *name =
        output == STANDARD_OUTPUT ? "the standard output" : run->workloads->outputs.items[output];
    char *written = run_written_output(run, output);
    char *kept = kept_path(reference, output);
    Mapping expected = {0}, found = {0};
    Error ignored;
    bool was_written = file_map(kept, &expected, &ignored);
    bool is_written = written && file_map(written, &found, &ignored);
    Difference difference;
    if (was_written != is_written) {
        fault->rejection = REJECTED_OUTPUT;
        snprintf(fault->detail, sizeof fault->detail,
                 "%.200s is written by one run and not by the other", name);
    } else if (is_written &&
               !output_match_holds(&run->workloads->output_match, expected, found, &difference)) {
        fault->rejection = REJECTED_OUTPUT;
        fault_describe_difference(fault, name, &difference);
    }
    mapping_release(&expected);
    mapping_release(&found);
    free(written);
    free(kept);
}

static void judge_metric(const Run *run, const Reference *reference, Fault *fault) {
    MetricReading reading = run_metric(run);
    if (reading.value == 0)
        reject(fault, REJECTED_OUTPUT, "it prints no number above 0 for --metric");
    else if (!metric_is_comparable(&reading, &reference->metric_reading))
        reject(fault, REJECTED_OUTPUT,
               "--metric matches other lines or units than in the first run\n"
               "  Have it match each benchmark's line, whatever unit is printed there, "
               "and have numbers printed without commas.");
}

void run_judge(const Run *run, const Reference *reference, Fault *fault) {
    judge_ending(run, reference, fault);
    for (int i = STANDARD_OUTPUT; !fault->rejection && i < run->workloads->outputs.count; i++)
        judge_output(run, reference, i, fault);
    if (fault->rejection)
        return;
    if (run->metered && run->joules <= 0)
        reject(fault, REJECTED_OUTPUT, "the meter did not advance during it");
    else if (run->workloads->metric.text)
        judge_metric(run, reference, fault);
}
