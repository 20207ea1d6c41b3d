// The macros and functions that a project defines, read from its tokens, so that those count too
// which an #if leaves out.
#pragma once

#include "offload/source/file.h"

typedef struct {
    const SourceFile *source;
    int from, to;
} TextRange;

typedef struct {
    char *name;
    bool is_macro;
    TextRange parameters; // empty for a macro without brackets
    TextRange body;
    int next; // of the same name, or -1
} Definition;

// Starts as {0}.
typedef struct {
    Definition *items;
    int count;
    Index by_name;
} Definitions;

void definitions_add(Definitions *definitions, const SourceFile *source);
void definitions_release(Definitions *definitions);

// The first of a name, and the one after another; NULL for none.
const Definition *definitions_find(const Definitions *definitions, Token name);
const Definition *definitions_next(const Definitions *definitions, const Definition *definition);

// Whether a macro may stand for other code under other macros: it is `assert`, has several
// definitions, does nothing with its arguments, or uses such a macro.
bool definitions_may_omit(const Definitions *definitions, Token name);

bool token_is_keyword(Token token);
// Where the line of a token ends, with its continuations.
int token_line_end(Token token);
