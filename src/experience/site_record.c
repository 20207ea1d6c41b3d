#include "experience/site_record.h"

#include "experience/record.h"
#include "util/memory.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

static const double largest_feature = 1e18, largest_effect = 100;

static MeasuredSite *find_site(const SiteRecord *record, Hash key) {
    for (int i = 0; i < record->site_count; i++)
        if (record->sites[i].key == key)
            return &record->sites[i];
    return NULL;
}

static SiteEffect *find_effect(const MeasuredSite *site, const char *decision) {
    for (int i = 0; site && i < site->effect_count; i++)
        if (text_equal(site->effects[i].decision, decision))
            return &site->effects[i];
    return NULL;
}

const SiteEffect *site_record_find(const SiteRecord *record, Hash key, const char *decision) {
    return find_effect(find_site(record, key), decision);
}

MeasuredSite *site_record_add_site(SiteRecord *record, Hash key, const SiteFeatures *features) {
    MeasuredSite *site = find_site(record, key);
    if (site || record->site_count == MOST_RECORDED_SITES)
        return site;
    site = APPEND(record->sites, record->site_count);
    *site = (MeasuredSite){.key = key, .features = *features};
    return site;
}

void site_record_add(SiteRecord *record, Hash key, const SiteFeatures *features,
                     SiteEffect effect) {
    MeasuredSite *site = site_record_add_site(record, key, features);
    if (!site)
        return;
    SiteEffect *kept = find_effect(site, effect.decision);
    if (kept ? kept->error <= effect.error : site->effect_count == MOST_SITE_EFFECTS)
        return;
    if (!kept) {
        kept = APPEND(site->effects, site->effect_count);
        kept->decision = text_copy(effect.decision);
    }
    kept->gain = fmax(-largest_effect, fmin(effect.gain, largest_effect));
    kept->error = fmin(effect.error, largest_effect);
}

int site_record_effect_count(const SiteRecord *record) {
    int count = 0;
    for (int i = 0; i < record->site_count; i++)
        count += record->sites[i].effect_count;
    return count;
}

static bool read_features(const json_t *list, SiteFeatures *features) {
    if (json_array_size(list) != SITE_FEATURE_COUNT)
        return false;
    for (size_t i = 0; i < SITE_FEATURE_COUNT; i++) {
        const json_t *number = json_array_get(list, i);
        if (!json_is_number(number) || fabs(json_number_value(number)) > largest_feature)
            return false;
        features->values[i] = (float)json_number_value(number);
    }
    return true;
}

static bool read_effects(json_t *effects, MeasuredSite *site) {
    if (!json_is_object(effects) || json_object_size(effects) > MOST_SITE_EFFECTS)
        return false;
    const char *decision;
    json_t *pair;
    json_object_foreach (effects, decision, pair) {
        SiteEffect effect = {0};
        if (!record_is_decision(decision) ||
            json_unpack(pair, "[FF!]", &effect.gain, &effect.error) != 0 ||
            fabs(effect.gain) > largest_effect || effect.error < 0 || effect.error > largest_effect)
            return false;
        effect.decision = text_copy(decision);
        *APPEND(site->effects, site->effect_count) = effect;
    }
    return true;
}

static bool read_site(json_t *object, MeasuredSite *site, Error *error) {
    const char *key;
    json_t *features, *effects;
    json_error_t problem;
    if (json_unpack_ex(object, &problem, JSON_STRICT, "{s:s,s:o,s:o}", "key", &key, "features",
                       &features, "effects", &effects) != 0)
        return error_set(error, ERROR_USAGE, "%s", problem.text);
    if (!hash_parse(key, &site->key))
        return record_refuse(error, "key", "16 hexadecimal digits");
    if (!read_features(features, &site->features))
        return record_refuse(error, "features", "a list of all features");
    if (!read_effects(effects, site))
        return record_refuse(error, "effects", "decisions with a gain and an error for each");
    return true;
}

bool site_record_read(json_t *object, SiteRecord *record, Error *error) {
    const char *id, *program;
    json_t *sites;
    json_error_t problem;
    *record = (SiteRecord){0};
    if (json_unpack_ex(object, &problem, JSON_STRICT, "{s:s,s:s,s:o}", "id", &id, "program",
                       &program, "sites", &sites) != 0)
        return error_set(error, ERROR_USAGE, "%s", problem.text);
    record->program = text_copy(program);
    if (!hash_parse(id, &record->id))
        return record_refuse(error, "id", "16 hexadecimal digits");
    if (!record_is_plain(program))
        return record_refuse(error, "program", "a short, plain text");
    if (!json_is_array(sites) || json_array_size(sites) > MOST_RECORDED_SITES)
        return record_refuse(error, "sites", "a list of up to 1,000");
    for (size_t i = 0; i < json_array_size(sites); i++)
        if (!read_site(json_array_get(sites, i), APPEND(record->sites, record->site_count), error))
            return false;
    return true;
}

static json_t *number_to_json(double number, double scale) {
    double rounded = round(number * scale) / scale;
    return rounded == 0 ? json_integer(0) : json_real(rounded);
}

static json_t *site_to_json(const MeasuredSite *site) {
    json_t *features = json_array(), *effects = json_object();
    for (int i = 0; i < SITE_FEATURE_COUNT; i++)
        json_array_append_new(features, number_to_json(site->features.values[i], 1e4));
    for (const SiteEffect *effect = site->effects; effect < site->effects + site->effect_count;
         effect++) {
        // An error that rounds to 0 would say that the code is unchanged.
        double error = effect->error > 0 ? fmax(effect->error, 1e-3) : 0;
        json_object_set_new(
            effects, effect->decision,
            json_pack("[oo]", number_to_json(effect->gain, 1e3), number_to_json(error, 1e3)));
    }
    return json_pack("{s:o,s:o,s:o}", "key", json_sprintf(HASH_FORMAT, site->key), "features",
                     features, "effects", effects);
}

char *site_record_print(const SiteRecord *record) {
    json_t *sites = json_array();
    for (int i = 0; i < record->site_count; i++)
        json_array_append_new(sites, site_to_json(&record->sites[i]));
    json_t *object = json_pack("{s:o,s:o,s:o}", "id", json_sprintf(HASH_FORMAT, record->id),
                               "program", record_program_to_json(record->program), "sites", sites);
    char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(4));
    json_decref(object);
    return text;
}

void site_record_release(SiteRecord *record) {
    for (MeasuredSite *site = record->sites; site < record->sites + record->site_count; site++) {
        for (int i = 0; i < site->effect_count; i++)
            free(site->effects[i].decision);
        free(site->effects);
    }
    free(record->sites);
    free(record->program);
    *record = (SiteRecord){0};
}

void site_records_release(SiteRecords *records) {
    for (int i = 0; i < records->count; i++)
        site_record_release(&records->items[i]);
    free(records->items);
    *records = (SiteRecords){0};
}
