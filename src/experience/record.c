#include "experience/record.h"

#include "search/space.h"
#include "util/memory.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT = 4096 };
static const double largest_number = 1000, largest_gain = 1e12;

static bool lacks(Error *error, const char *key, const char *wanted) {
    return error_set(error, ERROR_USAGE, "\"%s\" is not %s", key, wanted);
}

static bool is_plain(const char *text) {
    for (const char *at = text; at && *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\177' || at - text == LONGEST_TEXT)
            return false;
    return text != NULL;
}

static bool is_decision(const char *text) {
    return is_plain(text) && strchr(text, '=');
}

static bool read_number(const json_t *entry, double *number) {
    *number = json_number_value(entry);
    return json_is_number(entry) && fabs(*number) <= largest_number;
}

static bool read_traits(const json_t *list, double *numbers) {
    bool read = json_array_size(list) == TRAITS;
    for (size_t i = 0; read && i < TRAITS; i++)
        read = read_number(json_array_get(list, i), &numbers[i]);
    return read;
}

static bool read_winners(const json_t *lists, PastTuning *past_tuning) {
    bool read = json_is_array(lists) && json_array_size(lists) <= MOST_WINNERS;
    for (size_t i = 0; read && i < json_array_size(lists); i++) {
        const json_t *list = json_array_get(lists, i);
        Strings *winner = &past_tuning->winners[past_tuning->winner_count++];
        read = json_is_array(list) && json_array_size(list) <= MOST_CHOICES;
        for (size_t k = 0; read && k < json_array_size(list); k++) {
            const char *decision = json_string_value(json_array_get(list, k));
            read = is_decision(decision);
            strings_add(winner, read ? decision : "");
        }
    }
    return read;
}

static bool read_effects(json_t *effects, PastTuning *past_tuning) {
    bool read = json_is_object(effects) && json_object_size(effects) <= MOST_EFFECTS;
    const char *decision;
    json_t *effect;
    past_tuning->effects = memory_new(json_object_size(effects), sizeof(double));
    json_object_foreach (effects, decision, effect) {
        read = read && is_decision(decision) &&
               read_number(effect, &past_tuning->effects[past_tuning->tried.count]);
        strings_add(&past_tuning->tried, decision);
    }
    return read;
}

bool past_tuning_read(json_t *object, PastTuning *past_tuning, Error *error) {
    const char *id, *program, *goal, *compiler, *level;
    json_t *whole, *hot = NULL, *winners, *effects;
    json_error_t problem;
    *past_tuning = (PastTuning){0};
    if (json_unpack_ex(object, &problem, JSON_STRICT, "{s:s,s:s,s:s,s:s,s:s,s:F,s:o,s?o,s:o,s:o}",
                       "id", &id, "program", &program, "goal", &goal, "compiler", &compiler,
                       "level", &level, "gain", &past_tuning->gain, "whole", &whole, "hot", &hot,
                       "winners", &winners, "effects", &effects) != 0)
        return error_set(error, ERROR_USAGE, "%s", problem.text);

    past_tuning->program = text_copy(program);
    past_tuning->goal = (Goal)text_index(goal, goal_names);
    past_tuning->compiler_kind = compiler_kind_of(compiler);
    past_tuning->level = *level;
    return (hash_parse(id, &past_tuning->id) || lacks(error, "id", "16 hexadecimal digits")) &&
           ((past_tuning->gain >= 0 && past_tuning->gain <= largest_gain) ||
            lacks(error, "gain", "a gain")) &&
           (is_plain(program) || lacks(error, "program", "a short, plain text")) &&
           (text_index(goal, goal_names) >= 0 || lacks(error, "goal", "a goal")) &&
           (text_equal(compiler, compiler_kind_name(past_tuning->compiler_kind)) ||
            lacks(error, "compiler", "clang or gcc")) &&
           ((strlen(level) == 1 && strchr("0123szgf", *level)) ||
            lacks(error, "level", "a level of optimisation")) &&
           (read_traits(whole, past_tuning->traits.whole) ||
            lacks(error, "whole", "a list of all traits")) &&
           (!hot || read_traits(hot, past_tuning->traits.hot) ||
            lacks(error, "hot", "a list of all traits")) &&
           (read_winners(winners, past_tuning) ||
            lacks(error, "winners", "a few lists of decisions")) &&
           (read_effects(effects, past_tuning) ||
            lacks(error, "effects", "decisions with a log gain for each"));
}

static json_t *rounded(double number, double scale) {
    return json_real(round(number * scale) / scale);
}

static json_t *traits_list(const double *numbers) {
    json_t *list = json_array();
    for (int i = 0; i < TRAITS; i++)
        json_array_append_new(list, rounded(numbers[i], 1e3));
    return list;
}

char *past_tuning_print(const PastTuning *past_tuning) {
    json_t *winners = json_array(), *effects = json_object();
    for (int i = 0; i < past_tuning->winner_count; i++) {
        json_array_append_new(winners, json_array());
        for (int k = 0; k < past_tuning->winners[i].count; k++)
            json_array_append_new(json_array_get(winners, (size_t)i),
                                  json_string(past_tuning->winners[i].items[k]));
    }
    for (int i = 0; i < past_tuning->tried.count; i++)
        json_object_set_new(effects, past_tuning->tried.items[i],
                            rounded(past_tuning->effects[i], 1e4));

    json_t *program = is_plain(past_tuning->program) ? json_string(past_tuning->program) : NULL;
    json_t *object = json_pack(
        "{s:o,s:o,s:s,s:s,s:s#,s:o,s:o,s:o,s:o,s:o*}", "id",
        json_sprintf(HASH_FORMAT, past_tuning->id), "program", program ? program : json_string(""),
        "goal", goal_names[past_tuning->goal], "compiler",
        compiler_kind_name(past_tuning->compiler_kind), "level", &past_tuning->level, 1, "gain",
        rounded(fmin(past_tuning->gain, largest_gain), 1e4), "winners", winners, "effects", effects,
        "whole", traits_list(past_tuning->traits.whole), "hot",
        program_features_exist(past_tuning->traits.hot) ? traits_list(past_tuning->traits.hot)
                                                        : NULL);
    char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(8));
    json_decref(object);
    return text;
}

void past_tuning_release(PastTuning *past_tuning) {
    for (int i = 0; i < past_tuning->winner_count; i++)
        strings_release(&past_tuning->winners[i]);
    strings_release(&past_tuning->tried);
    free(past_tuning->effects);
    free(past_tuning->program);
    *past_tuning = (PastTuning){0};
}

void past_tunings_release(PastTunings *past_tunings) {
    for (int i = 0; i < past_tunings->count; i++)
        past_tuning_release(&past_tunings->items[i]);
    free(past_tunings->items);
    *past_tunings = (PastTunings){0};
}
