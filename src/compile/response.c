#include "compile/response.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

enum { SIZE_LIMIT = 64 << 20, DEPTH_LIMIT = 32, COMMAND_LINE_LIMIT = 100 << 10 };

static const char blanks[] = " \t\r\n";

// Reads one word, with the quotes and backslashes of GNU's rules, and gives what follows it.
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
    const char *at = text + text_mark_size(text);
    for (at += strspn(at, blanks); *at; at += strspn(at, blanks)) {
        Buffer word = {0};
        at = read_word(at, &word);
        if (word.size)
            strings_add(words, word.data);
        buffer_release(&word);
    }
}

static bool expand(const char *argument, int depth, size_t *room, Strings *expanded) {
    if (argument[0] != '@') {
        strings_add(expanded, argument);
        return true;
    }
    Buffer text = {0};
    Error ignored;
    bool read = depth < DEPTH_LIMIT && file_exists(argument + 1) &&
                file_read(argument + 1, *room, &text, &ignored) &&
                strlen(buffer_text(&text)) == text.size;
    *room -= read ? text.size : 0;
    Strings words = {0};
    response_split(buffer_text(&text), &words);
    for (int i = 0; read && i < words.count; i++)
        read = expand(words.items[i], depth + 1, room, expanded);
    strings_release(&words);
    buffer_release(&text);
    return read;
}

bool response_expand(char *const *argv, Strings *expanded) {
    size_t room = SIZE_LIMIT;
    for (; *argv; argv++)
        if (!expand(*argv, 0, &room, expanded))
            return false;
    return true;
}

bool response_shorten(Strings *arguments, const char *path, Error *error) {
    Buffer text = {0};
    for (int i = 1; i < arguments->count; i++) {
        for (const char *at = arguments->items[i]; *at; at++) {
            if (strchr(" \t\r\n\\\"'", *at))
                buffer_add(&text, "\\");
            buffer_append(&text, at, 1);
        }
        buffer_add(&text, "\n");
    }
    bool fits = text.size <= COMMAND_LINE_LIMIT;
    bool done = fits || file_write(path, text.data, text.size, error);
    if (!fits && done) {
        Strings shorter = {0};
        strings_add(&shorter, arguments->items[0]);
        strings_adopt(&shorter, text_format("@%s", path));
        strings_release(arguments);
        *arguments = shorter;
    }
    buffer_release(&text);
    return done;
}
