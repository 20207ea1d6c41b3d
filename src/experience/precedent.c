#include "experience/precedent.h"

#include "base/memory.h"
#include "search/space.h"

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

static bool read_winners(const json_t *lists, Precedent *precedent) {
    bool read = json_is_array(lists) && json_array_size(lists) <= MOST_WINNERS;
    for (size_t i = 0; read && i < json_array_size(lists); i++) {
        const json_t *list = json_array_get(lists, i);
        Strings *winner = &precedent->winners[precedent->winner_count++];
        read = json_is_array(list) && json_array_size(list) <= MOST_CHOICES;
        for (size_t k = 0; read && k < json_array_size(list); k++) {
            const char *decision = json_string_value(json_array_get(list, k));
            read = is_decision(decision);
            strings_add(winner, read ? decision : "");
        }
    }
    return read;
}

static bool read_effects(json_t *effects, Precedent *precedent) {
    bool read = json_is_object(effects) && json_object_size(effects) <= MOST_EFFECTS;
    const char *decision;
    json_t *effect;
    precedent->effects = memory_new(json_object_size(effects), sizeof(double));
    json_object_foreach (effects, decision, effect) {
        read = read && is_decision(decision) &&
               read_number(effect, &precedent->effects[precedent->tried.count]);
        strings_add(&precedent->tried, decision);
    }
    return read;
}

bool precedent_read(json_t *object, Precedent *precedent, Error *error) {
    const char *id, *program, *goal, *compiler, *level;
    json_t *whole, *hot = NULL, *winners, *effects;
    json_error_t problem;
    *precedent = (Precedent){0};
    if (json_unpack_ex(object, &problem, JSON_STRICT, "{s:s,s:s,s:s,s:s,s:s,s:F,s:o,s?o,s:o,s:o}",
                       "id", &id, "program", &program, "goal", &goal, "compiler", &compiler,
                       "level", &level, "gain", &precedent->gain, "whole", &whole, "hot", &hot,
                       "winners", &winners, "effects", &effects) != 0)
        return error_set(error, ERROR_USAGE, "%s", problem.text);

    precedent->program = text_copy(program);
    precedent->goal = (Goal)text_index(goal, goal_names);
    precedent->family = family_of(compiler);
    precedent->level = *level;
    return (hash_parse(id, &precedent->id) || lacks(error, "id", "16 hexadecimal digits")) &&
           ((precedent->gain >= 0 && precedent->gain <= largest_gain) ||
            lacks(error, "gain", "a gain")) &&
           (is_plain(program) || lacks(error, "program", "a short, plain text")) &&
           (text_index(goal, goal_names) >= 0 || lacks(error, "goal", "a goal")) &&
           (text_equal(compiler, family_name(precedent->family)) ||
            lacks(error, "compiler", "clang or gcc")) &&
           ((strlen(level) == 1 && strchr("0123szgf", *level)) ||
            lacks(error, "level", "a level of optimisation")) &&
           (read_traits(whole, precedent->traits.whole) ||
            lacks(error, "whole", "a list of all traits")) &&
           (!hot || read_traits(hot, precedent->traits.hot) ||
            lacks(error, "hot", "a list of all traits")) &&
           (read_winners(winners, precedent) ||
            lacks(error, "winners", "a few lists of decisions")) &&
           (read_effects(effects, precedent) ||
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

char *precedent_print(const Precedent *precedent) {
    json_t *winners = json_array(), *effects = json_object();
    for (int i = 0; i < precedent->winner_count; i++) {
        json_array_append_new(winners, json_array());
        for (int k = 0; k < precedent->winners[i].count; k++)
            json_array_append_new(json_array_get(winners, (size_t)i),
                                  json_string(precedent->winners[i].items[k]));
    }
    for (int i = 0; i < precedent->tried.count; i++)
        json_object_set_new(effects, precedent->tried.items[i],
                            rounded(precedent->effects[i], 1e4));

    json_t *program = is_plain(precedent->program) ? json_string(precedent->program) : NULL;
    json_t *object = json_pack(
        "{s:o,s:o,s:s,s:s,s:s#,s:o,s:o,s:o,s:o,s:o*}", "id",
        json_sprintf(HASH_FORMAT, precedent->id), "program", program ? program : json_string(""),
        "goal", goal_names[precedent->goal], "compiler", family_name(precedent->family), "level",
        &precedent->level, 1, "gain", rounded(fmin(precedent->gain, largest_gain), 1e4), "winners",
        winners, "effects", effects, "whole", traits_list(precedent->traits.whole), "hot",
        traits_exist(precedent->traits.hot) ? traits_list(precedent->traits.hot) : NULL);
    char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(8));
    json_decref(object);
    return text;
}

void precedent_release(Precedent *precedent) {
    for (int i = 0; i < precedent->winner_count; i++)
        strings_release(&precedent->winners[i]);
    strings_release(&precedent->tried);
    free(precedent->effects);
    free(precedent->program);
    *precedent = (Precedent){0};
}

void precedents_release(Precedents *precedents) {
    for (int i = 0; i < precedents->count; i++)
        precedent_release(&precedents->items[i]);
    free(precedents->items);
    *precedents = (Precedents){0};
}
