// The OpenMP directives of a source, read from its tokens: libclang hides the code that they
// govern.
#pragma once

#include "ast/lexer.h"
#include "ir/probes.h"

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
    bool odd;   // its clause has a modifier, such as `always`; or it is no plain section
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
    int probe;     // its number; its items have those after it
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
// Whether it has a condition, a device, or clauses that give the device's addresses to the host.
bool directive_is_irregular(const Directive *directive);
// Whether what it governs may still run when the code after it does.
bool directive_is_deferred(const Directive *directive);
const char *map_type_name(MapType type);
