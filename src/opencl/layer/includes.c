// Writes a program's headers into its source, so that its hash covers them and a tuning needs no
// file of the application's. Conditions are not evaluated: every #include is replaced where it
// stands.
#include "ast/lexer.h"
#include "opencl/layer/layer.h"
#include "toolchain/response_file.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

enum { TEXT_LIMIT = 16 << 20, MOST_DEPTH = 200 };

typedef struct {
    const Strings *headers;
    const char *options;
    Strings folders;
    Hash open[MOST_DEPTH]; // of the texts that are being written
    int depth;
    Hash *included; // the guarded headers that are sure to have been included by now
    int included_count;
    Buffer out;
} Expander;

typedef struct {
    Buffer text;
    char *path;   // NULL for one of the `headers`
    bool is_moot; // drivers search in different orders, and would find different texts
} Header;

static bool look_in(const char *folder, const char *name, Header *header) {
    char *path = path_join(folder, name);
    Buffer text = {0};
    bool found = file_exists(path) && file_read(path, TEXT_LIMIT, &text, &(Error){0});
    if (found && header->path) {
        header->is_moot |= !text_equal(buffer_text(&header->text), buffer_text(&text));
    } else if (found) {
        header->path = text_copy(path);
        buffer_add(&header->text, buffer_text(&text));
    }
    buffer_release(&text);
    free(path);
    return found;
}

// `beside` is the file that includes the header in quotes, or NULL.
static bool find_header(const Expander *expander, const char *name, const char *beside,
                        Header *header) {
    char *folder = beside ? path_parent(beside) : NULL;
    bool found = folder && look_in(folder, name, header);
    free(folder);
    if (found)
        return true;
    const char *given = strings_value(expander->headers, name);
    if (given) {
        buffer_add(&header->text, given);
        return true;
    }
    for (int i = 0; !found && i < expander->folders.count; i++)
        found = look_in(expander->folders.items[i], name, header);
    return look_in(".", name, header) || found;
}

static bool is_directive(Token token, const char *word) {
    return token.opens_line && token_is(token, "#") && token_is(token_next(token), word);
}

static bool is_pragma_once(Token token) {
    return is_directive(token, "pragma") && token_is(token_next(token_next(token)), "once");
}

// Returns 1 if the directive opens a condition, -1 if it closes one, and else 0.
static int nesting_of(Token token) {
    if (is_directive(token, "if") || is_directive(token, "ifdef") || is_directive(token, "ifndef"))
        return 1;
    return is_directive(token, "endif") ? -1 : 0;
}

static bool is_other_branch(Token token) {
    return token.opens_line && token_is(token, "#") &&
           text_starts(token.text + token_next(token).start, "el");
}

// Whether all of a header lies within `#ifndef NAME`, `#define NAME` and their `#endif`.
static bool has_guard(const Expander *expander, const char *text) {
    Token first = token_at(text, 0), guard = token_next(token_next(first)),
          second = token_next(guard);
    char *name = token_copy(guard);
    bool opens = is_directive(first, "ifndef") && is_directive(second, "define") &&
                 token_is(token_next(token_next(second)), name) && !strstr(expander->options, name);
    free(name);
    int nesting = 0;
    for (Token token = first; opens && token.start < token.end; token = token_next(token)) {
        nesting += nesting_of(token);
        if (nesting == 1 && is_other_branch(token))
            return false;
        if (!nesting)
            return !text[token_next(token_next(token)).start];
    }
    return false;
}

static void write_text(Expander *expander, const char *text, const char *path, bool is_guarded);

// Headers that each include the earlier ones would otherwise double the text again and again. One
// that includes itself is written twice, since some condition then leaves the inner copy out.
static void write_header(Expander *expander, const Header *header) {
    const char *text = buffer_text(&header->text) + text_bom_size(buffer_text(&header->text));
    Hash hash = hash_text(0, text);
    for (int i = 0; i < expander->included_count; i++)
        if (expander->included[i] == hash)
            return;
    int copies = 0;
    for (int i = 0; i < expander->depth; i++)
        copies += expander->open[i] == hash;
    if (header->is_moot || copies == 2 || expander->depth == MOST_DEPTH) {
        buffer_format(&expander->out, "#error %s\n",
                      header->is_moot ? "a header is in the working folder and in another"
                                      : "headers include each other too deeply");
        return;
    }
    bool once = false;
    EACH_TOKEN (token, text, 0, TEXT_LIMIT)
        once |= is_pragma_once(token);
    if (once)
        buffer_format(&expander->out,
                      "#ifndef honecc_once_" HASH_FORMAT "\n#define honecc_once_" HASH_FORMAT "\n",
                      hash, hash);
    bool is_guarded = has_guard(expander, text);
    if (once || is_guarded)
        *APPEND(expander->included, expander->included_count) = hash;
    expander->open[expander->depth++] = hash;
    write_text(expander, text, header->path, is_guarded);
    expander->depth--;
    buffer_add(&expander->out, once ? "\n\n#endif\n" : "\n\n");
}

// `opening` follows the word `include`. Returns where the source goes on.
static int write_include(Expander *expander, int start, Token opening, const char *path) {
    const char *text = opening.text, *name_start = text + opening.start + 1;
    bool is_quoted = text[opening.start] == '"';
    if (!is_quoted && !token_is(opening, "<")) {
        buffer_add(&expander->out, "#error a macro names a header: ");
        return opening.start;
    }
    size_t length = strcspn(name_start, is_quoted ? "\"\n" : ">\n");
    char *name = text_slice(name_start, length);
    Header header = {0};
    bool found =
        name_start[length] && find_header(expander, name, is_quoted ? path : NULL, &header);
    if (found)
        write_header(expander, &header);
    buffer_release(&header.text);
    free(header.path);
    free(name);
    return found ? opening.start + (int)length + 2 : start;
}

static void write_text(Expander *expander, const char *text, const char *path, bool is_guarded) {
    int from = 0, nesting = 0;
    int *counts = NULL; // of the included headers before each open condition
    EACH_TOKEN (token, text, 0, TEXT_LIMIT) {
        if (expander->out.size > TEXT_LIMIT)
            break;
        if (nesting_of(token) > 0)
            *APPEND(counts, nesting) = expander->included_count;
        if (nesting > is_guarded && (nesting_of(token) < 0 || is_other_branch(token)))
            expander->included_count = counts[nesting - 1];
        if (nesting && nesting_of(token) < 0)
            nesting--;
        bool is_once = expander->depth && is_pragma_once(token);
        if (token.start < from || (!is_once && !is_directive(token, "include")))
            continue;
        Token operand = token_next(token_next(token));
        buffer_append(&expander->out, text + from, (size_t)(token.start - from));
        from = is_once ? operand.end : write_include(expander, token.start, operand, path);
    }
    buffer_add(&expander->out, text + from);
    free(counts);
}

char *includes_expand(const char *source, const char *options, const Strings *headers) {
    if (!strstr(source, "include"))
        return text_copy(source);
    Expander expander = {.headers = headers, .options = options};
    Strings words = {0};
    response_split(options, &words);
    for (int i = 0; i < words.count; i++) {
        if (i && text_equal(words.items[i - 1], "-I"))
            strings_add(&expander.folders, words.items[i]);
        else if (text_starts(words.items[i], "-I") && words.items[i][2])
            strings_add(&expander.folders, words.items[i] + 2);
    }
    write_text(&expander, source + text_bom_size(source), NULL, false);
    // The lines have moved, so a kernel that asks for its line must not be tuned.
    bool has_headers = !text_equal(buffer_text(&expander.out), source + text_bom_size(source));
    const char *lines =
        strstr(buffer_text(&expander.out), "__LINE__")
            ? "#undef __LINE__\n#define __LINE__ __LINE__in_a_program_with_headers\n"
            : "";
    char *text = NULL;
    if (expander.out.size <= TEXT_LIMIT)
        text = has_headers ? text_format("%s%s", lines, buffer_text(&expander.out))
                           : text_copy(source);
    free(expander.included);
    buffer_release(&expander.out);
    strings_release(&expander.folders);
    strings_release(&words);
    return text;
}
