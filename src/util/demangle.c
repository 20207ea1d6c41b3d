#include "util/demangle.h"

#include "util/text.h"

#include <ctype.h>
#include <stdlib.h>

// This is the C++ ABI's function, which libsupc++ has as plain C.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '$')
        length++;
    return length;
}

char *demangle_text(const char *text) {
    Buffer result = {0};
    while (*text) {
        size_t length = word_length(text) ? word_length(text) : 1;
        char *word = text_slice(text, length);
        char *plain = text_starts(word, "_Z") ? __cxa_demangle(word, NULL, NULL, &(int){0}) : NULL;
        buffer_add(&result, plain ? plain : word);
        free(plain);
        free(word);
        text += length;
    }
    return buffer_take(&result);
}
