// The OpenMP directives of a source, read from its tokens: libclang hides the code that they
// govern.
#pragma once

#include "offload/tokens.h"

typedef enum {
    DIRECTIVE_KERNEL,
    DIRECTIVE_DATA,
    DIRECTIVE_ENTER,
    DIRECTIVE_EXIT,
    DIRECTIVE_UPDATE,
    DIRECTIVE_HOST,  // any other that governs a statement
    DIRECTIVE_ALONE, // any other that does not
} DirectiveKind;

typedef enum { MAP_ALLOC, MAP_TO, MAP_FROM, MAP_TOFROM } MapType; // bits

typedef struct {
    char *name;
    char *inside; // its brackets, or NULL
    int start, end;
} Clause;

// A list item that is mapped or copied.
typedef struct {
    char *text;
    char *path;           // before its first section; all of it if it has none
    char *lower, *length; // of that section, each perhaps ""; or NULL
    MapType type;
    bool odd;   // its clause has a modifier, such as `always`
    int clause; // -1 if the kernel maps it by only using it
} Item;

typedef struct {
    DirectiveKind kind;
    int start, end; // from its # to its last token
    int line;
    Clause *clauses; // the words of its name are among them
    Item *items;
    int clause_count, item_count;
    int statement; // the node that it governs, or -1
    bool reached;  // the analysis has met it; known only for those that offload
} Directive;

// Reads the directive, if the token opens one.
bool directive_read(Token hash, Directive *directive);
void directive_release(Directive *directive);
void directive_add_item(Directive *directive, const char *text, MapType type, int clause);

const Clause *directive_clause(const Directive *directive, const char *name);
// Whether a clause of any kind names this variable, other than within a section's bounds.
bool directive_lists(const Directive *directive, const char *name);
bool directive_offloads(const Directive *directive);
// Whether what it governs may still run when the code after it does.
bool directive_is_deferred(const Directive *directive);
const char *map_type_name(MapType type);
