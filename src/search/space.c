#include "search/space.h"

#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static Hash key_of(const char *scope, const char *name) {
    return hash_text(hash_text(0, scope), name);
}

int space_find(const Space *space, const char *scope, const char *name) {
    return index_get(&space->by_name, key_of(scope, name));
}

Knob *space_knob(Space *space, const char *scope, const char *name) {
    int index = space_find(space, scope, name);
    if (index >= 0)
        return &space->knobs[index];
    index_put(&space->by_name, key_of(scope, name), space->count);
    Knob *knob = APPEND(space->knobs, space->count);
    *knob =
        (Knob){.scope = scope ? text_copy(scope) : NULL, .name = text_copy(name), .cost_share = 1};
    return knob;
}

int space_intern(const Space *space, int knob, const char *value) {
    enum { MOST_FORMULAS = 16384 };
    const Term *terms = space->knobs[knob].terms;
    Strings *values = &space->knobs[knob].values;
    int index = strings_find(values, value);
    if (index >= 0 || !terms || values->count == MOST_FORMULAS ||
        !formula_parse(value, terms, &(Formula){0}))
        return index;
    // The array is allocated whole, so that it never moves.
    if (!values->items)
        values->items = (char **)memory_new(MOST_FORMULAS + 1, sizeof(char *));
    values->items[values->count] = text_copy(value);
    return values->count++;
}

void space_release(Space *space) {
    for (int i = 0; i < space->count; i++) {
        free(space->knobs[i].scope);
        free(space->knobs[i].name);
        free(space->knobs[i].role);
        strings_release(&space->knobs[i].values);
    }
    free(space->knobs);
    index_release(&space->by_name);
    *space = (Space){0};
}

int point_get(const Point *point, int knob) {
    for (int i = 0; i < point->count; i++)
        if (point->choices[i].knob == knob)
            return point->choices[i].value;
    return UNSET;
}

// Removes the point's choice for this knob, and with `keep` puts `choice` in its place.
static void put(Point *point, Choice choice, bool keep) {
    int at = 0;
    while (at < point->count && point->choices[at].knob < choice.knob)
        at++;
    int removed = at < point->count && point->choices[at].knob == choice.knob ? 1 : 0;
    int added = keep ? 1 : 0;
    if (point->count - removed + added > MOST_CHOICES)
        return;
    memmove(point->choices + at + added, point->choices + at + removed,
            (size_t)(point->count - at - removed) * sizeof choice);
    point->count += added - removed;
    if (keep)
        point->choices[at] = choice;
}

void point_set(Point *point, int knob, int value) {
    put(point, (Choice){.knob = knob, .value = value}, value != UNSET);
}

bool point_equal(const Point *a, const Point *b) {
    return a->count == b->count && point_includes(a, b);
}

Hash point_hash(const Point *point) {
    return hash_bytes(0, point->choices, (size_t)point->count * sizeof(Choice));
}

bool point_includes(const Point *point, const Point *part) {
    for (int i = 0; i < part->count; i++)
        if (point_get(point, part->choices[i].knob) != part->choices[i].value)
            return false;
    return true;
}

Point point_change(const Point *from, const Point *to) {
    Point change = {0};
    for (int i = 0; i < from->count; i++)
        if (point_get(to, from->choices[i].knob) == UNSET)
            put(&change, (Choice){.knob = from->choices[i].knob, .value = UNSET}, true);
    for (int i = 0; i < to->count; i++)
        if (point_get(from, to->choices[i].knob) != to->choices[i].value)
            put(&change, to->choices[i], true);
    return change;
}

void point_apply(Point *point, const Point *change) {
    for (int i = 0; i < change->count; i++)
        point_set(point, change->choices[i].knob, change->choices[i].value);
}

static const char *value_name(const Space *space, Choice choice) {
    return choice.value == UNSET ? "-" : space->knobs[choice.knob].values.items[choice.value];
}

char *point_print(const Space *space, const Point *point) {
    Buffer text = {0};
    for (int i = 0; i < point->count; i++) {
        const Knob *knob = &space->knobs[point->choices[i].knob];
        buffer_format(&text, "%s\t%s\t%s\n", knob->name, value_name(space, point->choices[i]),
                      knob->scope ? knob->scope : "");
    }
    return buffer_take(&text);
}

static bool parse_choice(const Space *space, const char *line, Point *point) {
    Strings fields = {0};
    strings_split(&fields, line, "\t");
    int knob = fields.count < 2 ? -1 : space_find(space, fields.items[2], fields.items[0]);
    int value = knob < 0 ? UNSET : space_intern(space, knob, fields.items[1]);
    bool known = knob >= 0 && (value != UNSET || text_equal(fields.items[1], "-"));
    if (known)
        put(point, (Choice){.knob = knob, .value = value}, true);
    strings_release(&fields);
    return known;
}

bool point_parse(const Space *space, const char *text, Point *point) {
    *point = (Point){0};
    Strings lines = {0};
    strings_split(&lines, text, "\n");
    bool known = true;
    for (int i = 0; known && i < lines.count; i++)
        known = parse_choice(space, lines.items[i], point);
    strings_release(&lines);
    return known;
}

// A value longer than `most_length` is cut short.
static void describe_choice(const Space *space, Choice choice, int most_length, Buffer *text) {
    const Knob *knob = &space->knobs[choice.knob];
    const char *value = value_name(space, choice);
    if (knob->scope)
        buffer_format(text, "%s:", knob->scope);
    buffer_add(text, knob->name);
    if (text_equal(value, "on"))
        return;
    buffer_format(text, "=%.*s", most_length, value);
    if (strlen(value) > (size_t)most_length)
        buffer_add(text, "…");
}

char *point_describe(const Space *space, const Point *point) {
    Buffer text = {0};
    for (int i = 0; i < point->count; i++) {
        if (i)
            buffer_add(&text, ", ");
        describe_choice(space, point->choices[i], INT_MAX, &text);
    }
    return buffer_take(&text);
}

static bool matters_more(const Knob *a, const Knob *b) {
    if (a->is_base != b->is_base)
        return a->is_base;
    return a->priority > b->priority;
}

// Drops the choices that matter least, until at most `most` remain.
static void keep_most_important(const Space *space, Point *change, int most) {
    while (change->count > most) {
        int least = change->choices[0].knob;
        for (int i = 1; i < change->count; i++)
            if (!matters_more(&space->knobs[change->choices[i].knob], &space->knobs[least]))
                least = change->choices[i].knob;
        point_set(change, least, UNSET);
    }
}

char *point_describe_change(const Space *space, const Point *from, const Point *to) {
    enum { MOST_SHOWN = 4, MOST_VALUE_LENGTH = 24 };
    Point change = point_change(from, to);
    int omitted = change.count - MOST_SHOWN;
    keep_most_important(space, &change, MOST_SHOWN);

    Buffer text = {0};
    for (int i = 0; i < change.count; i++) {
        if (change.choices[i].value == UNSET)
            continue;
        buffer_add(&text, text.size ? ", " : "with ");
        describe_choice(space, change.choices[i], MOST_VALUE_LENGTH, &text);
    }
    for (int i = 0; i < change.count; i++) {
        int knob = change.choices[i].knob;
        if (change.choices[i].value != UNSET)
            continue;
        Choice dropped = {.knob = knob, .value = point_get(from, knob)};
        buffer_add(&text, text.size ? ", without " : "without ");
        describe_choice(space, dropped, MOST_VALUE_LENGTH, &text);
    }
    if (omitted > 0)
        buffer_format(&text, ", and %d more", omitted);
    return buffer_take(&text);
}

Point point_part(const Space *space, const Point *point, int part) {
    Point own = {0};
    for (int i = 0; i < point->count; i++)
        if (space->knobs[point->choices[i].knob].part == part)
            own.choices[own.count++] = point->choices[i];
    return own;
}

bool point_is_same_base(const Space *space, const Point *a, const Point *b) {
    Point change = point_change(a, b);
    for (int i = 0; i < change.count; i++)
        if (space->knobs[change.choices[i].knob].is_base)
            return false;
    return true;
}
