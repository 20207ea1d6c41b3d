// Indexes the macros and functions that a project defines. The index is built from tokens, so it
// includes definitions that an #if leaves out.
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
    int next; // the index of the next definition of this name, or -1
} SourceDefinition;

// Starts as {0}.
typedef struct {
    SourceDefinition *items;
    int count;
    Index by_name;
} SourceDefinitions;

void definitions_add(SourceDefinitions *definitions, const SourceFile *source);
void definitions_release(SourceDefinitions *definitions);

// These iterate over the definitions of a name, and return NULL after the last.
const SourceDefinition *definitions_find(const SourceDefinitions *definitions, Token name);
const SourceDefinition *definitions_next(const SourceDefinitions *definitions,
                                         const SourceDefinition *definition);

// Whether a macro may expand to different code in another configuration. That is so for `assert`,
// and for a macro that has several definitions, ignores its arguments, or uses such a macro.
bool definitions_may_omit(const SourceDefinitions *definitions, Token name);

bool token_is_keyword(Token token);
// Returns the offset at which a token's line ends, including its continuation lines.
int token_line_end(Token token);
