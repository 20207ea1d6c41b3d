#include "offload/source/pragma_operator.h"

#include "util/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool is_string(Token token) {
    return token.text[token.start] == '"';
}

// Whether the token is a string whose first word is `omp`.
static bool holds_directive(Token token) {
    const char *inside = token.text + token.start + 1;
    if (!is_string(token))
        return false;
    inside += strspn(inside, " \t");
    return text_starts(inside, "omp ") || text_starts(inside, "omp\t");
}

static Token argument_of(Token pragma) {
    return token_next(token_next(pragma));
}

// Within brackets, a _Pragma may be a macro's argument, where no #pragma can stand.
static Change find_spellings(const SourceBuffers *originals) {
    Change change = {0};
    for (int i = 0; i < originals->count; i++) {
        const char *text = originals->items[i].text;
        int depth = 0;
        EACH_TOKEN (token, text, 0, strstr(text, "_Pragma") ? INT_MAX : 0) {
            depth += token_is(token, "(") - token_is(token, ")");
            if (depth || !token.opens_line || !token_is(token, "_Pragma"))
                continue;
            Token string = argument_of(token), close = token_next(string);
            if (holds_directive(string) && token_is(close, ")") && token_next(close).opens_line &&
                (int)strcspn(text + token.start, "\\\n") >= close.end - token.start)
                *APPEND(change.edits, change.count) =
                    (SourceEdit){.source = i,
                                 .start = token.start,
                                 .end = close.end,
                                 .text = text_format("#pragma %.*s", string.end - string.start - 2,
                                                     text + string.start + 1)};
        }
    }
    return change;
}

SourceBuffers pragmas_spell_out(const SourceBuffers *originals) {
    Change change = find_spellings(originals);
    SourceBuffers buffers = source_buffers_edit(originals, &change);
    change_release(&change);
    return buffers;
}

// Returns the offset of exactly this directive on a line that comes from the user's line `origin`,
// or -1.
static int find_unchanged(const SourceBuffer *buffer, int origin, const char *directive) {
    const char *line = buffer->text;
    for (int i = 0; i < buffer->line_count; i++, line += strcspn(line, "\n") + 1) {
        int start = (int)(line - buffer->text) + (int)strspn(line, " \t");
        if (buffer->origins[i] == origin && text_starts(buffer->text + start, directive) &&
            token_at(buffer->text, start + (int)strlen(directive)).opens_line)
            return start;
    }
    return -1;
}

SourceBuffers pragmas_restore(const SourceBuffers *originals, const SourceBuffers *buffers) {
    Change spellings = find_spellings(originals), undoing = {0};
    for (const SourceEdit *edit = spellings.edits; edit < spellings.edits + spellings.count;
         edit++) {
        const char *original = originals->items[edit->source].text;
        int line = 1;
        for (int i = 0; i < edit->start; i++)
            line += original[i] == '\n';
        int start = find_unchanged(&buffers->items[edit->source], line, edit->text);
        if (start >= 0)
            *APPEND(undoing.edits, undoing.count) = (SourceEdit){
                .source = edit->source,
                .start = start,
                .end = start + (int)strlen(edit->text),
                .text = text_slice(original + edit->start, (size_t)(edit->end - edit->start))};
    }
    SourceBuffers restored = source_buffers_edit(buffers, &undoing);
    change_release(&undoing);
    change_release(&spellings);
    return restored;
}

// `_Pragma(#words)` makes a directive only if some code hands it the word `omp`.
int pragmas_find_hidden(const SourceBuffers *buffers, int *source) {
    int computed = -1;
    bool has_word = false;
    for (int i = 0; i < buffers->count; i++) {
        Token before = {.text = ""};
        EACH_TOKEN (token, buffers->items[i].text, 0, INT_MAX) {
            bool is_operator = token_is(token, "_Pragma"), is_word = token_is(token, "omp");
            if ((is_operator && holds_directive(argument_of(token))) ||
                (is_word && token_is(token_next(token), "::"))) {
                *source = i;
                return token.start;
            }
            if (is_operator && computed < 0 && !is_string(argument_of(token))) {
                *source = i;
                computed = token.start;
            }
            has_word |= holds_directive(token) || (is_word && !token_is(before, "pragma") &&
                                                   !token_is(token_next(token), "."));
            before = token;
        }
    }
    return has_word ? computed : -1;
}
