#include "experience/record.h"

#include "search/space.h"
#include "util/memory.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT = 4096 };
static const double largest_number = 1000, largest_gain = 1e12;

bool record_refuse(Error *error, const char *key, const char *wanted) {
    return error_set(error, ERROR_USAGE, "\"%s\" is not %s", key, wanted);
}

bool record_is_plain(const char *text) {
    if (!text)
        return false;
    for (const char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\177' || at - text == LONGEST_TEXT)
            return false;
    return true;
}

bool record_is_decision(const char *text) {
    return record_is_plain(text) && strchr(text, '=');
}

static bool read_number(const json_t *entry, double *number) {
    *number = json_number_value(entry);
    return json_is_number(entry) && fabs(*number) <= largest_number;
}

static bool read_features(const json_t *list, double *numbers) {
    if (json_array_size(list) != PROGRAM_FEATURE_COUNT)
        return false;
    for (size_t i = 0; i < PROGRAM_FEATURE_COUNT; i++)
        if (!read_number(json_array_get(list, i), &numbers[i]))
            return false;
    return true;
}

static bool read_decisions(const json_t *list, Strings *decisions) {
    if (!json_is_array(list) || json_array_size(list) > MOST_CHOICES)
        return false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *decision = json_string_value(json_array_get(list, i));
        if (!record_is_decision(decision))
            return false;
        strings_add(decisions, decision);
    }
    return true;
}

static bool read_winners(const json_t *lists, PastTuning *tuning) {
    if (!json_is_array(lists) || json_array_size(lists) > MOST_WINNERS)
        return false;
    for (size_t i = 0; i < json_array_size(lists); i++) {
        tuning->winner_count++;
        if (!read_decisions(json_array_get(lists, i), &tuning->winners[i]))
            return false;
    }
    return true;
}

static bool read_effects(json_t *effects, PastTuning *tuning) {
    if (!json_is_object(effects) || json_object_size(effects) > MOST_EFFECTS)
        return false;
    tuning->effects = memory_new(json_object_size(effects), sizeof(double));
    const char *decision;
    json_t *effect;
    json_object_foreach (effects, decision, effect) {
        if (!record_is_decision(decision) ||
            !read_number(effect, &tuning->effects[tuning->tried.count]))
            return false;
        strings_add(&tuning->tried, decision);
    }
    return true;
}

bool past_tuning_read(json_t *object, PastTuning *tuning, Error *error) {
    const char *id, *program, *goal, *compiler, *level;
    json_t *whole, *hot = NULL, *winners, *effects;
    json_error_t problem;
    *tuning = (PastTuning){0};
    if (json_unpack_ex(object, &problem, JSON_STRICT, "{s:s,s:s,s:s,s:s,s:s,s:F,s:o,s?o,s:o,s:o}",
                       "id", &id, "program", &program, "goal", &goal, "compiler", &compiler,
                       "level", &level, "gain", &tuning->gain, "whole", &whole, "hot", &hot,
                       "winners", &winners, "effects", &effects) != 0)
        return error_set(error, ERROR_USAGE, "%s", problem.text);

    tuning->program = text_copy(program);
    tuning->goal = goal_named(goal);
    tuning->compiler_kind = compiler_kind_of(compiler);
    tuning->level = *level;
    if (!hash_parse(id, &tuning->id))
        return record_refuse(error, "id", "16 hexadecimal digits");
    if (tuning->gain < 0 || tuning->gain > largest_gain)
        return record_refuse(error, "gain", "a gain");
    if (!record_is_plain(program))
        return record_refuse(error, "program", "a short, plain text");
    if (!tuning->goal)
        return record_refuse(error, "goal", "a goal");
    if (!text_equal(compiler, compiler_kind_name(tuning->compiler_kind)))
        return record_refuse(error, "compiler", "clang or gcc");
    if (strlen(level) != 1 || !strchr("0123szgf", *level))
        return record_refuse(error, "level", "a level of optimisation");
    if (!read_features(whole, tuning->traits.whole))
        return record_refuse(error, "whole", "a list of all traits");
    if (hot && !read_features(hot, tuning->traits.hot))
        return record_refuse(error, "hot", "a list of all traits");
    if (!read_winners(winners, tuning))
        return record_refuse(error, "winners", "a few lists of decisions");
    if (!read_effects(effects, tuning))
        return record_refuse(error, "effects", "decisions with a log gain for each");
    return true;
}

static json_t *rounded(double number, double scale) {
    return json_real(round(number * scale) / scale);
}

static json_t *features_to_json(const double *numbers) {
    json_t *list = json_array();
    for (int i = 0; i < PROGRAM_FEATURE_COUNT; i++)
        json_array_append_new(list, rounded(numbers[i], 1e3));
    return list;
}

static json_t *winners_to_json(const PastTuning *tuning) {
    json_t *winners = json_array();
    for (int i = 0; i < tuning->winner_count; i++) {
        json_t *decisions = json_array();
        for (int k = 0; k < tuning->winners[i].count; k++)
            json_array_append_new(decisions, json_string(tuning->winners[i].items[k]));
        json_array_append_new(winners, decisions);
    }
    return winners;
}

static json_t *effects_to_json(const PastTuning *tuning) {
    json_t *effects = json_object();
    for (int i = 0; i < tuning->tried.count; i++)
        json_object_set_new(effects, tuning->tried.items[i], rounded(tuning->effects[i], 1e4));
    return effects;
}

// json_string fails for a name that is not UTF-8.
json_t *record_program_to_json(const char *program) {
    json_t *name = record_is_plain(program) ? json_string(program) : NULL;
    return name ? name : json_string("");
}

char *past_tuning_print(const PastTuning *tuning) {
    json_t *program = record_program_to_json(tuning->program);
    json_t *hot = NULL;
    if (program_features_exist(tuning->traits.hot))
        hot = features_to_json(tuning->traits.hot);
    json_t *object = json_pack("{s:o,s:o,s:s,s:s,s:s#,s:o,s:o,s:o,s:o,s:o*}", "id",
                               json_sprintf(HASH_FORMAT, tuning->id), "program", program, "goal",
                               tuning->goal->name, "compiler",
                               compiler_kind_name(tuning->compiler_kind), "level", &tuning->level,
                               1, "gain", rounded(fmin(tuning->gain, largest_gain), 1e4), "winners",
                               winners_to_json(tuning), "effects", effects_to_json(tuning), "whole",
                               features_to_json(tuning->traits.whole), "hot", hot);
    char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(8));
    json_decref(object);
    return text;
}

void past_tuning_release(PastTuning *tuning) {
    for (int i = 0; i < tuning->winner_count; i++)
        strings_release(&tuning->winners[i]);
    strings_release(&tuning->tried);
    free(tuning->effects);
    free(tuning->program);
    *tuning = (PastTuning){0};
}

void past_tunings_release(PastTunings *tunings) {
    for (int i = 0; i < tunings->count; i++)
        past_tuning_release(&tunings->items[i]);
    free(tunings->items);
    *tunings = (PastTunings){0};
}
