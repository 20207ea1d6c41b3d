// A project's sources as a patch would leave them. They live in memory until the user applies it.
#pragma once

#include "offload/page.h"

typedef struct {
    char *path, *text;
    int *origins; // for each line, its number in the user's file
    int line_count;
} Draft;

// Starts as {0}.
typedef struct {
    Draft *items;
    int count;
} Drafts;

typedef struct {
    int page, start, end;
    char *text;
} Edit;

// Edits that are tried together. Those at one place take effect in the order of their making.
typedef struct {
    Edit *edits;
    int count;
    char *summary;
    double promise; // the higher, the sooner it is tried
    bool for_speed; // it moves no less, and so has to run faster
} Change;

void drafts_add(Drafts *drafts, const char *path, const char *text);
Drafts drafts_change(const Drafts *drafts, const Change *change);
void drafts_release(Drafts *drafts);
int draft_origin(const Draft *draft, int line);

// Adds a unified diff, with paths from `root`, as `patch -p1` and `git apply` take it.
bool drafts_diff(const Drafts *before, const Drafts *after, const char *root, const char *scratch,
                 Buffer *diff, Error *error);
// Writes nothing if the user has edited one of the files meanwhile.
bool drafts_apply(const Drafts *before, const Drafts *after, Error *error);

// Takes the text over.
void change_replace(Change *change, const Page *page, int start, int end, char *text);
// Adds a line before or after a statement, in the file's style. A directive is given without its
// `#pragma omp`, and is wrapped if it is long. `deeper` adds to the statement's indentation.
void change_add_directive(Change *change, const Page *page, int statement, bool after,
                          const char *deeper, const char *text);
void change_add_code(Change *change, const Page *page, int statement, bool after, const char *text);
// Gives a directive these clauses in place of `old`, which may be NULL. `text` may be "".
void change_set_clause(Change *change, const Page *page, const Directive *directive,
                       const Clause *old, const char *text);
// What a statement is indented by, beyond its block.
char *change_indent_unit(const Page *page, int statement);
void change_release(Change *change);
