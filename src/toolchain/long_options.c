#include "toolchain/long_options.h"

#include "util/memory.h"

#include <string.h>

typedef enum { NO_VALUE, VALUE_APART, VALUE_JOINED } TypeKind;

typedef struct {
    const char *name, *replacement;
    TypeKind form;
} Spelling;

static const Spelling spellings[] = {
    {"--assemble", "-S"},
    {"--compile", "-c"},
    {"--dependencies", "-M"},
    {"--preprocess", "-E"},
    {"--user-dependencies", "-MM"},
    {"--write-dependencies", "-MD"},
    {"--write-user-dependencies", "-MMD"},
    {"--print-missing-file-dependencies", "-MG"},
    {"--profile", "-pg"},
    {"--verbose", "-v"},
    {"--no-warnings", "-w"},
    {"--pedantic-errors", "-pedantic-errors"},
    {"--output", "-o", VALUE_APART},
    {"--language", "-x", VALUE_APART},
    {"--include", "-include", VALUE_APART},
    {"--imacros", "-imacros", VALUE_APART},
    {"--include-directory", "-I", VALUE_APART},
    {"--include-directory-after", "-idirafter", VALUE_APART},
    {"--include-prefix", "-iprefix", VALUE_APART},
    {"--include-with-prefix", "-iwithprefix", VALUE_APART},
    {"--include-with-prefix-after", "-iwithprefix", VALUE_APART},
    {"--include-with-prefix-before", "-iwithprefixbefore", VALUE_APART},
    {"--library-directory", "-L", VALUE_APART},
    {"--for-linker", "-Xlinker", VALUE_APART},
    {"--for-assembler", "-Xassembler", VALUE_APART},
    {"--force-link", "-u", VALUE_APART},
    {"--prefix", "-B", VALUE_APART},
    {"--assert", "--assert=", VALUE_JOINED},
    {"--define-macro", "--define-macro=", VALUE_JOINED},
    {"--undefine-macro", "--undefine-macro=", VALUE_JOINED},
    {"--entry", "--entry=", VALUE_JOINED},
    {"--machine", "--machine=", VALUE_JOINED},
    {"--rtlib", "--rtlib=", VALUE_JOINED},
    {"--specs", "--specs=", VALUE_JOINED},
    {"--std", "--std=", VALUE_JOINED},
    {"--stdlib", "--stdlib=", VALUE_JOINED},
};

static const Spelling *spelling_of(const char *argument) {
    for (int i = 0; argument && text_starts(argument, "--") && i < COUNT(spellings); i++) {
        const Spelling *spelling = &spellings[i];
        if (!text_starts(argument, spelling->name))
            continue;
        char next = argument[strlen(spelling->name)];
        if (!next || (next == '=' && spelling->form != NO_VALUE))
            return spelling;
    }
    return NULL;
}

// Gives the number of arguments that it has taken.
static int add_shortened(char *const *at, const Spelling *spelling, Strings *shortened) {
    const char *equals = strchr(*at, '='), *value = equals ? equals + 1 : at[1];
    if (spelling->form == NO_VALUE || !value) {
        strings_add(shortened, spelling->form == NO_VALUE ? spelling->replacement : *at);
        return 1;
    }
    if (spelling->form == VALUE_JOINED)
        strings_adopt(shortened, text_format("%s%s", spelling->replacement, value));
    else
        strings_add_each(shortened, spelling->replacement, value, NULL);
    return equals ? 1 : 2;
}

void long_options_shorten(Strings *arguments, const char *const *with_value) {
    Strings shortened = {0};
    for (int i = 0; i < arguments->count;) {
        char *const *at = &arguments->items[i];
        const Spelling *spelling = spelling_of(*at);
        if (spelling) {
            i += add_shortened(at, spelling, &shortened);
            continue;
        }
        bool has_value = at[1] && text_among(*at, with_value);
        strings_add_each(&shortened, *at, has_value ? at[1] : NULL, NULL);
        i += 1 + has_value;
    }
    strings_release(arguments);
    *arguments = shortened;
}
