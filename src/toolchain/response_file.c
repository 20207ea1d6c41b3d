#include "toolchain/response_file.h"

#include "util/file.h"

#include <stdlib.h>
#include <string.h>

enum { SIZE_LIMIT = 64 << 20, DEPTH_LIMIT = 32, MOST_FILES = 4096, MOST_WORDS = 1000000 };
enum { COMMAND_LINE_LIMIT = 100 << 10 };

static const char blanks[] = " \t\r\n";

// Reads one word, with the quotes and backslashes of GNU's rules, and returns what follows it.
static const char *read_word(const char *at, Buffer *word) {
    for (char quote = 0; *at && (quote || !strchr(blanks, *at)); at++) {
        if (*at == '\\' && at[1])
            buffer_append(word, ++at, 1);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            buffer_append(word, at, 1);
    }
    return at;
}

void response_split(const char *text, Strings *words) {
    const char *at = text + text_bom_size(text);
    for (at += strspn(at, blanks); *at; at += strspn(at, blanks)) {
        Buffer word = {0};
        at = read_word(at, &word);
        if (word.size)
            strings_add(words, word.data);
        buffer_release(&word);
    }
}

// What is left of the limits.
typedef struct {
    size_t bytes;
    int files, words;
} ExpansionLimits;

static bool expand(const char *argument, int depth, ExpansionLimits *left, Strings *expanded);

static bool expand_words(const char *at, int depth, ExpansionLimits *left, Strings *expanded) {
    for (at += strspn(at, blanks); *at; at += strspn(at, blanks)) {
        Buffer word = {0};
        at = read_word(at, &word);
        left->words--;
        bool valid = word.size && left->words >= 0;
        if (valid)
            valid = expand(word.data, depth, left, expanded);
        buffer_release(&word);
        if (!valid)
            return false;
    }
    return true;
}

static bool expand(const char *argument, int depth, ExpansionLimits *left, Strings *expanded) {
    if (argument[0] != '@') {
        strings_add(expanded, argument);
        return true;
    }
    const char *path = argument + 1;
    left->files--;
    if (depth >= DEPTH_LIMIT || left->files < 0 || !file_exists(path))
        return false;
    Buffer text = {0};
    Error ignored;
    bool read = file_read_text(path, left->bytes, &text, &ignored);
    if (read) {
        left->bytes -= text.size;
        read = expand_words(buffer_text(&text), depth + 1, left, expanded);
    }
    buffer_release(&text);
    return read;
}

bool response_expand(char *const *argv, Strings *expanded) {
    ExpansionLimits left = {.bytes = SIZE_LIMIT, .files = MOST_FILES, .words = MOST_WORDS};
    for (; *argv; argv++)
        if (!expand(*argv, 0, &left, expanded))
            return false;
    return true;
}

bool response_shorten(Strings *arguments, const char *path, Error *error) {
    Buffer text = {0};
    for (int i = 1; i < arguments->count; i++) {
        for (const char *at = arguments->items[i]; *at; at++) {
            if (strchr(" \t\r\n\f\v\\\"'", *at))
                buffer_add(&text, "\\");
            buffer_append(&text, at, 1);
        }
        buffer_add(&text, *arguments->items[i] ? "\n" : "''\n");
    }
    if (text.size <= COMMAND_LINE_LIMIT) {
        buffer_release(&text);
        return true;
    }
    bool written = file_write(path, text.data, text.size, error);
    buffer_release(&text);
    if (!written)
        return false;
    Strings shorter = {0};
    strings_add(&shorter, arguments->items[0]);
    strings_adopt(&shorter, text_format("@%s", path));
    strings_release(arguments);
    *arguments = shorter;
    return true;
}
