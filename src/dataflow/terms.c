#include "dataflow/terms.h"

#include "util/memory.h"

#include <stdlib.h>

// A random number is almost never this small, so a small result means that the unknowns cancel.
static bool is_small(Hash value) {
    return value + (1ULL << 36) < 1ULL << 37;
}

static bool is_operation(const ValueTerm *term) {
    return term->kind >= TERM_ADD;
}

static bool holds(Relation relation, Hash a, Hash b) {
    bool less = relation & RELATION_UNSIGNED ? a < b : (int64_t)a < (int64_t)b;
    if (a == b)
        return relation & RELATION_EQUAL;
    return relation & (less ? RELATION_LESS : RELATION_GREATER);
}

static Hash evaluate(const Terms *terms, const ValueTerm *term) {
    Hash kind = hash_number(term->kind, (uint64_t)term->number);
    if (term->kind == TERM_CONSTANT)
        return (Hash)term->number;
    if (!is_operation(term))
        return hash_number(kind, (uint64_t)term->point) | 1;
    const ValueTerm *a = &terms->items[term->a], *b = &terms->items[term->b];
    bool constant = a->kind == TERM_CONSTANT && b->kind <= TERM_CONSTANT;
    if (term->kind == TERM_ADD)
        return a->value + b->value;
    if (term->kind == TERM_MULTIPLY)
        return a->value * b->value;
    if (constant && term->kind == TERM_COMPARE)
        return holds((Relation)term->number, a->value, b->value);
    // A cast has no `b`, whose value then counts as 0, so this folds casts of 0 and 1 as well.
    if (constant && (a->value | b->value) <= 1 && term->kind != TERM_OTHER)
        return a->value ^ b->value;
    return hash_number(hash_number(kind, a->value), b->value) | 1;
}

int term_make(Terms *terms, ValueTerm term) {
    if (!terms->count)
        (void)APPEND(terms->items, terms->count); // term 0
    if (is_operation(&term) && !term.a)
        return 0;
    term.value = evaluate(terms, &term);
    term.size = 1;
    if (is_operation(&term))
        term.size += terms->items[term.a].size + terms->items[term.b].size;
    if (is_small(term.value))
        term = (ValueTerm){
            .kind = TERM_CONSTANT, .number = (long long)term.value, .value = term.value, .size = 1};
    Hash key = hash_number(0, term.value);
    if (index_get(&terms->by_value, key) < 0) {
        index_put(&terms->by_value, key, terms->count);
        *APPEND(terms->items, terms->count) = term;
    }
    return index_get(&terms->by_value, key);
}

int term_constant(Terms *terms, long long number) {
    return term_make(terms, (ValueTerm){.kind = TERM_CONSTANT, .number = number});
}

int term_add(Terms *terms, int a, int b) {
    return b ? term_make(terms, (ValueTerm){.kind = TERM_ADD, .a = a, .b = b}) : 0;
}

int term_multiply(Terms *terms, int a, int b) {
    return b ? term_make(terms, (ValueTerm){.kind = TERM_MULTIPLY, .a = a, .b = b}) : 0;
}

void terms_release(Terms *terms) {
    free(terms->items);
    index_release(&terms->by_value);
}

bool term_is_constant(const Terms *terms, int term, long long *number) {
    *number = terms->items[term].number;
    return terms->items[term].kind == TERM_CONSTANT;
}

bool term_distance(const Terms *terms, int a, int b, long long *distance) {
    Hash difference = terms->items[a].value - terms->items[b].value;
    *distance = (long long)difference;
    return a && b && is_small(difference);
}

int term_base(const Terms *terms, int address) {
    while (terms->items[address].kind == TERM_ADD)
        address = terms->items[address].a;
    return address;
}

void term_points(const Terms *terms, int term, IntSet *points) {
    const ValueTerm *own = &terms->items[term];
    if (own->point)
        int_set_put(points, own->point);
    if (is_operation(own)) {
        term_points(terms, own->a, points);
        term_points(terms, own->b, points);
    }
}

int term_replace(Terms *terms, int term, Replacer *replace, void *context) {
    ValueTerm own = terms->items[term];
    if (own.kind <= TERM_CONSTANT)
        return term;
    if (!is_operation(&own))
        return replace(context, term);
    int a = term_replace(terms, own.a, replace, context);
    int b = term_replace(terms, own.b, replace, context);
    if (own.b && !b)
        return 0;
    if (a == own.a && b == own.b)
        return term;
    return term_make(terms, (ValueTerm){.kind = own.kind, .a = a, .b = b, .number = own.number});
}
