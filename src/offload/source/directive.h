// Parses the OpenMP directives of a source file from its tokens. libclang is of no use here,
// because it hides the code that a directive governs.
#pragma once

#include "ast/lexer.h"
#include "ir/probes.h"

typedef struct {
    char *name;
    char *inside; // the text between the brackets, or NULL
    int start, end;
} Clause;

// A list item that is mapped or copied.
typedef struct {
    char *text;
    char *path;           // the text before the first array section, or all of the text
    char *lower, *length; // the bounds of that section, each perhaps ""; NULL without one
    MapType type;
    bool irregular; // the clause has a modifier, such as `always`, or the section is not plain
    int clause;     // an index, or -1 if the kernel maps the item implicitly
} Item;

typedef struct {
    DirectiveKind kind;
    int start, end; // from its # to its last token
    int line;
    Clause *clauses; // including the words of the directive's name
    Item *items;
    int clause_count, item_count;
    int statement; // the node that it governs, or -1
    int probe;     // the number of its probe, or -1; its items have the following numbers
    bool reached;  // the analysis found it in code that runs; only for those that offload
} Directive;

// Reads the directive, if the token opens one.
bool directive_read(Token hash, Directive *directive);
void directive_release(Directive *directive);
void directive_add_item(Directive *directive, const char *text, MapType type, int clause);

const Clause *directive_clause(const Directive *directive, const char *name);
// Whether a clause of any kind names this variable, other than within a section's bounds.
bool directive_lists(const Directive *directive, const char *name);
bool directive_offloads(const Directive *directive);
// Whether the directive has a condition, a device, or clauses that expose device addresses to the
// host.
bool directive_is_irregular(const Directive *directive);
// Whether the governed code may still be running when the code after it starts.
bool directive_is_deferred(const Directive *directive);
const char *map_type_name(MapType type);
