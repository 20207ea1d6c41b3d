// Fuzzes the readers of models, of experience, and of what comes from other machines.
#include "fuzz.h"

#include "cluster/envelope.h"
#include "experience/record.h"
#include "experience/site_record.h"
#include "policy/policy.h"

#include <jansson.h>
#include <string.h>

bool fuzz_tensors(const Buffer *input) {
    Tensors tensors, again = {0};
    Buffer printed = {0};
    bool read = tensors_parse(input, &tensors);
    if (read) {
        float numbers[6];
        bool found = tensors_get(&tensors, "weights", numbers, 2, 3);
        HOLD(!found || tensors_rows(&tensors, "weights") == 2);
        HOLD(tensors_number(&tensors, "version", 9) <= 9);
        tensors_print(&tensors, &printed);
        HOLD(tensors_parse(&printed, &again) &&
             tensors_get(&again, "weights", numbers, 2, 3) == found);
        HOLD(tensors_checksum_matches(&again) || !tensors_text(&again, "checksum"));
    }
    buffer_release(&printed);
    tensors_release(&again);
    tensors_release(&tensors);
    return read;
}

// The input is a model's header. It gets numbers and a checksum that fits, or nothing further would
// ever be read.
bool fuzz_model(const Buffer *input) {
    static const char numbers[40 << 10];
    Buffer file = {0};
    buffer_append(&file, &(uint64_t){input->size}, sizeof(uint64_t));
    buffer_append(&file, buffer_text(input), input->size);
    buffer_append(&file, numbers, sizeof numbers);
    Tensors tensors, written = {0};
    Policy policy = {0}, again = {0};
    Error error = {0};
    bool read = tensors_parse(&file, &tensors);
    if (read) {
        tensors_print(&tensors, &file);
        read = fuzz_outcome(policy_get(&tensors, "model", &policy, &error), &error);
    }
    if (read) {
        policy_put(&policy, &written);
        tensors_print(&written, &file);
        HOLD(policy_get(&written, "model", &again, &error));
        HOLD(hash_strings(0, &again.actions) == hash_strings(0, &policy.actions) &&
             again.network.count == policy.network.count);
    }
    policy_release(&again);
    policy_release(&policy);
    tensors_release(&written);
    tensors_release(&tensors);
    buffer_release(&file);
    return read;
}

bool fuzz_vocabulary(const Buffer *input) {
    Vocabulary vocabulary = {0};
    Error error = {0};
    bool read = vocabulary_read(fuzz_file("vocabulary.json", input), &vocabulary, &error);
    HOLD(!read || (vocabulary.dimensions >= 1 && vocabulary.dimensions <= MOST_DIMENSIONS));
    if (read)
        part_values(PART_SYMBOLIC, &vocabulary, &(Features){0}, true, (double[MOST_DIMENSIONS]){0});
    free(vocabulary.vectors);
    return fuzz_outcome(read, &error);
}

// Whatever an import accepts must be readable from the store, or it would make all experience
// unusable.
static void check_past_tuning(const PastTuning *past_tuning) {
    char *printed = past_tuning_print(past_tuning);
    json_t *object = json_loads(printed, 0, NULL);
    PastTuning again;
    HOLD(past_tuning_read(object, &again, &(Error){0}));
    HOLD(again.id == past_tuning->id && again.winner_count == past_tuning->winner_count &&
         hash_strings(0, &again.tried) == hash_strings(0, &past_tuning->tried));
    past_tuning_release(&again);
    json_decref(object);
    free(printed);
}

static void check_site_record(const SiteRecord *record) {
    char *printed = site_record_print(record);
    json_t *object = json_loads(printed, 0, NULL);
    SiteRecord again;
    HOLD(site_record_read(object, &again, &(Error){0}));
    HOLD(site_record_effect_count(&again) == site_record_effect_count(record));
    site_record_release(&again);
    json_decref(object);
    free(printed);
}

bool fuzz_sites(const Buffer *input) {
    json_t *object = json_loadb(buffer_text(input), input->size, 0, NULL);
    SiteRecord record;
    Error error = {0};
    bool read = site_record_read(object, &record, &error);
    if (read)
        check_site_record(&record);
    site_record_release(&record);
    json_decref(object);
    return fuzz_outcome(read, &error);
}

bool fuzz_experience(const Buffer *input) {
    json_t *root = json_loadb(buffer_text(input), input->size, 0, NULL);
    PastTuning past_tuning;
    Error error = {0};
    bool read =
        past_tuning_read(json_array_get(json_object_get(root, "tunings"), 0), &past_tuning, &error);
    if (read)
        check_past_tuning(&past_tuning);
    past_tuning_release(&past_tuning);
    json_decref(root);
    return fuzz_outcome(read, &error);
}

// The input is tried as an envelope, and as the content of one.
bool fuzz_envelope(const Buffer *input) {
    Envelope envelope, again;
    Buffer printed = {0};
    Error error = {0};
    bool read = envelope_parse(input, &envelope, &error);
    envelope_print(ENVELOPE_ANSWER, 7, input, &printed);
    HOLD(envelope_parse(&printed, &again, &(Error){0}) && again.body.size == input->size &&
         memcmp(buffer_text(&again.body), buffer_text(input), input->size) == 0);
    buffer_release(&printed);
    envelope_release(&again);
    envelope_release(&envelope);
    return fuzz_outcome(read, &error);
}
