// Edits of a whole_program's pages, written in each file's own style.
#pragma once

#include "offload/source/file.h"

typedef struct {
    int source, start, end;
    char *text;
} SourceEdit;

// Edits that are tried together. Those at one place take effect in the order of their making.
typedef struct {
    SourceEdit *edits;
    int count;
    char *summary;
    double promise; // the higher, the sooner it is tried
    int component;  // from 1; changes of different ones concern different memory
    bool for_speed; // it moves no less, and so has to run faster
} Change;

// Takes the text over.
void change_replace(Change *change, const SourceFile *source, int start, int end, char *text);
// Adds a line before or after a statement, in the file's style. A directive is given without its
// `#pragma omp`, and is wrapped if it is long. `deeper` adds to the statement's indentation.
void change_add_directive(Change *change, const SourceFile *source, int statement, bool after,
                          const char *deeper, const char *text);
void change_add_code(Change *change, const SourceFile *source, int statement, bool after,
                     const char *text);
// Adds the directives of `lines[0]` before a statement and those of `lines[1]` after it. It gets
// lines of its own, and braces if it is the only one of an `if` or a loop.
// The edits before it go to `changes[0]`, and those after it to `changes[1]`.
void change_surround(Change *const changes[2], const SourceFile *source, int statement,
                     const char *deeper, const Strings lines[2]);

typedef struct {
    int at;   // the new line comes before the one that has this offset
    int like; // and is indented like this one's
    const char *deeper;
} LinePlace;

void change_insert_directive(Change *change, const SourceFile *source, LinePlace place,
                             const char *text);
void change_insert_line(Change *change, const SourceFile *source, int at, const char *line);
// Where the line after that of an offset starts.
int change_next_line(const SourceFile *source, int offset);
// Gives a directive these clauses in place of `old`, which may be NULL. `text` may be "".
void change_set_clause(Change *change, const SourceFile *source, const Directive *directive,
                       const Clause *old, const char *text);
// What a statement is indented by, beyond its block.
char *change_indent_unit(const SourceFile *source, int statement);
// Whether the edits of two changes lie in different parts of each page.
bool change_is_apart(const Change *a, const Change *b);
void change_add_all(Change *change, const Change *more);
void change_release(Change *change);
