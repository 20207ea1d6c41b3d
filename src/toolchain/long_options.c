#include "toolchain/long_options.h"

#include "util/memory.h"

#include <string.h>

typedef enum { NO_VALUE, VALUE_SEPARATE, VALUE_JOINED } ValueForm;

typedef struct {
    const char *name, *replacement;
    ValueForm form;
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
    {"--output", "-o", VALUE_SEPARATE},
    {"--language", "-x", VALUE_SEPARATE},
    {"--include", "-include", VALUE_SEPARATE},
    {"--imacros", "-imacros", VALUE_SEPARATE},
    {"--include-directory", "-I", VALUE_SEPARATE},
    {"--include-directory-after", "-idirafter", VALUE_SEPARATE},
    {"--include-prefix", "-iprefix", VALUE_SEPARATE},
    {"--include-with-prefix", "-iwithprefix", VALUE_SEPARATE},
    {"--include-with-prefix-after", "-iwithprefix", VALUE_SEPARATE},
    {"--include-with-prefix-before", "-iwithprefixbefore", VALUE_SEPARATE},
    {"--library-directory", "-L", VALUE_SEPARATE},
    {"--for-linker", "-Xlinker", VALUE_SEPARATE},
    {"--for-assembler", "-Xassembler", VALUE_SEPARATE},
    {"--force-link", "-u", VALUE_SEPARATE},
    {"--prefix", "-B", VALUE_SEPARATE},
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
    if (!argument || !text_starts(argument, "--"))
        return NULL;
    for (int i = 0; i < COUNT(spellings); i++) {
        const Spelling *spelling = &spellings[i];
        if (!text_starts(argument, spelling->name))
            continue;
        char next = argument[strlen(spelling->name)];
        if (!next || (next == '=' && spelling->form != NO_VALUE))
            return spelling;
    }
    return NULL;
}

// Returns the number of arguments that the option takes up.
static int add_shortened(char *const *at, const Spelling *spelling, Strings *shortened) {
    const char *equals = strchr(*at, '=');
    const char *value = equals ? equals + 1 : at[1];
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
