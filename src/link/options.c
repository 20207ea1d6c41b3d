#include "link/options.h"

#include "toolchain/response_file.h"
#include "util/memory.h"
#include "util/path.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { SCRIPT_LIMIT = 64 << 20, MAX_INCLUDE_DEPTH = 10 };

#define OPERATORS " \t\r\n(){};,\"'=+-*/&|~!<>?:[]"

static bool is_for_linker(const CompilerCommand *call, int index) {
    const char *argument = call->arguments.items[index];
    if (call->roles[index] == ROLE_LINKER)
        return !text_equal(argument, "-Xlinker");
    return text_starts(argument, "--entry");
}

// Lists the words that the linker gets from the user, without those that the compiler adds.
static void list_linker_words(const CompilerCommand *call, Strings *words) {
    Strings given = {0};
    strings_add(&given, "ld");
    for (int i = 1; i < call->arguments.count; i++) {
        const char *argument = call->arguments.items[i];
        if (text_starts(argument, "-Wl,"))
            strings_split(&given, argument + strlen("-Wl,"), ",");
        else if (is_for_linker(call, i))
            strings_add(&given, argument);
    }
    if (!response_expand(given.items, words))
        strings_add_all(words, &given);
    strings_release(&given);
}

// Returns the value of the option at `at` if it is called `name`, after one dash or two; else NULL.
static const char *value_of(char *const *at, const char *name) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with a count has items
    if (**at != '-')
        return NULL;
    const char *option = *at + strspn(*at, "-");
    if (!text_starts(option, name))
        return NULL;
    const char *rest = option + strlen(name);
    if (!*rest)
        return at[1];
    if (*rest == '=')
        return rest + 1;
    // Only a one-letter option with one dash has its value attached, as in -Tscript.
    bool is_short = !name[1] && option == *at + 1;
    return is_short ? rest : NULL;
}

// The linker looks for a script in the working folder, and then in the -L folders.
static char *find_script(const char *name, const char *folder, const Strings *words) {
    char *path = path_join(folder, name);
    for (int i = 0; !file_exists(path) && i < words->count; i++) {
        const char *library_folder = value_of(&words->items[i], "L");
        char *inner = library_folder ? path_join(library_folder, name) : text_copy(name);
        free(path);
        path = path_join(folder, inner);
        free(inner);
    }
    return path;
}

static void blank_comments(char *text) {
    for (char *start = strstr(text, "/*"); start; start = strstr(start + 2, "/*")) {
        // A path such as obj/*.o is not a comment.
        if (start > text && !strchr(" \t\r\n;{}()", start[-1]))
            continue;
        char *end = strstr(start + 2, "*/");
        memset(start, ' ', end ? (size_t)(end + 2 - start) : strlen(start));
    }
}

// Adds the name on the left of each assignment.
static void add_assigned(const char *text, Strings *assigned) {
    for (const char *sign = strchr(text, '='); sign; sign = strchr(sign + 1, '=')) {
        const char *end = sign;
        while (end > text && strchr(" \t", end[-1]))
            end--;
        const char *start = end;
        while (start > text && !strchr(OPERATORS, start[-1]))
            start--;
        if (start < end && sign[1] != '=')
            strings_adopt(assigned, text_slice(start, (size_t)(end - start)));
    }
}

// A script that cannot be read is skipped.
static void read_script(const char *name, const char *folder, const Strings *words, int depth,
                        LinkerOptions *options) {
    if (depth >= MAX_INCLUDE_DEPTH)
        return;
    char *path = find_script(name, folder, words);
    Buffer text = {0};
    Strings patterns = {0};
    Error unreadable;
    if (file_read(path, SCRIPT_LIMIT, &text, &unreadable) && text.size) {
        blank_comments(text.data);
        add_assigned(text.data, &options->assigned);
        strings_split(&options->words, text.data, OPERATORS);
        strings_split(&patterns, text.data, " \t\r\n(){};,\"");
    }
    for (int i = 1; i < patterns.count; i++)
        if (text_equal(patterns.items[i - 1], "INCLUDE"))
            read_script(patterns.items[i], folder, words, depth + 1, options);
    strings_add_all(&options->patterns, &patterns);
    strings_release(&patterns);
    buffer_release(&text);
    free(path);
}

// `at` points into `words`.
static void read_option(char *const *at, const char *folder, const Strings *words,
                        LinkerOptions *options) {
    static const char *const script_options[] = {"T", "script", "dT", "default-script"};
    strings_split(&options->words, *at, OPERATORS);
    const char *symbol = value_of(at, "u");
    if (!symbol)
        symbol = value_of(at, "e");
    if (symbol)
        strings_add(&options->words, symbol);
    const char *wrapped = value_of(at, "wrap");
    if (wrapped)
        strings_add(&options->wrapped, wrapped);
    const char *assignment = value_of(at, "defsym");
    if (assignment)
        add_assigned(assignment, &options->assigned);
    for (int i = 0; i < COUNT(script_options); i++) {
        const char *script = value_of(at, script_options[i]);
        if (script)
            read_script(script, folder, words, 0, options);
    }
}

void options_read(const CompilerCommand *call, const char *folder, const Strings *scripts,
                  LinkerOptions *options) {
    Strings words = {0};
    list_linker_words(call, &words);
    for (char *const *at = words.items; at && *at; at++)
        read_option(at, folder, &words, options);
    for (int i = 0; i < scripts->count; i++)
        read_script(scripts->items[i], folder, &words, 0, options);
    strings_add_each(&options->words, "_start", "_init", "_fini", NULL);
    strings_sort(&options->words);
    strings_sort(&options->patterns);
    strings_release(&words);
}

void options_release(LinkerOptions *options) {
    strings_release(&options->wrapped);
    strings_release(&options->assigned);
    strings_release(&options->words);
    strings_release(&options->patterns);
}

static bool matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, 0) == 0;
}

// A pattern for a member is MEMBER, ARCHIVE:MEMBER, or ARCHIVE: for all members.
static bool matches_member(const char *pattern, const char *archive, const char *member) {
    char *one = text_format("%s:%s", archive, member);
    char *all = text_format("%s:", archive);
    bool matched = matches(pattern, member) || matches(pattern, one) || matches(pattern, all);
    free(one);
    free(all);
    return matched;
}

// A pattern that matches any object, such as *.o, singles out none.
static bool selects_file(const char *pattern, const char *path, const char *member) {
    bool matched = matches(pattern, path) || matches(pattern, path_base(path)) ||
                   (member && matches_member(pattern, path, member));
    return matched && !matches(pattern, "/any/other.o");
}

// Under -ffunction-sections a script can name one function, as in .text.erase_flash.
static bool selects_section(const char *pattern, const ElfSection *section) {
    static const char *const common_sections[] = {
        ".text.startup*", ".text.unlikely*", ".text.hot*",   ".text.exit*",
        ".data.rel*",     ".rodata.str*",    ".rodata.cst*", NULL};
    if (!text_among(section->name, LIST(".text.*", ".data.*", ".rodata.*", ".bss.*")) ||
        text_among(section->name, common_sections) || !section->size ||
        !matches(pattern, section->name))
        return false;
    // A pattern such as .text.* singles out no function.
    int prefix_length = (int)strcspn(section->name + 1, ".") + 1;
    char *other = text_format("%.*s.any_other", prefix_length, section->name);
    bool selects = !matches(pattern, other);
    free(other);
    return selects;
}

const char *options_pattern_for(const LinkerOptions *options, const char *path, const char *member,
                                const Image *image) {
    for (int i = 0; i < options->patterns.count; i++) {
        const char *pattern = options->patterns.items[i];
        if (selects_file(pattern, path, member))
            return pattern;
        EACH_SECTION (section, image)
            if (selects_section(pattern, section))
                return pattern;
    }
    return NULL;
}

// Whether a word for the linker is an input, -l or -L, which the compiler takes as well. `before`
// is the word before it.
static bool is_input(const char *word, const char *before, const char *folder) {
    static const char *const options_with_files[] = {
        "--exclude-libs", "-exclude-libs", "--just-symbols", "-R", "--out-implib",
        "--in-implib",    "-soname",       "--soname",       "-h", NULL};
    if (text_among(word, LIST("-l*", "-L*")))
        return word[2] != '\0';
    char *path = path_join(folder, word);
    bool input = (text_ends(word, ".a") || text_ends(word, ".o")) && *word != '-' &&
                 !text_among(before, options_with_files) && file_exists(path);
    free(path);
    return input;
}

// A response file that honecc cannot read stays behind -Wl, because after -Xlinker the compiler
// itself would read it.
static void add_for_linker(const Strings *given, const char *folder, Strings *arguments) {
    Strings expanded = {0};
    const Strings *words = given;
    if (given->count && response_expand(given->items, &expanded))
        words = &expanded;
    for (int i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (*word == '@')
            strings_adopt(arguments, text_format("-Wl,%s", word));
        else if (is_input(word, arguments->items[arguments->count - 1], folder))
            strings_add(arguments, word);
        else
            strings_add_each(arguments, "-Xlinker", word, NULL);
    }
    strings_release(&expanded);
}

void options_spell_out(const CompilerCommand *call, const char *folder, CompilerCommand *spelt) {
    Strings arguments = {0};
    char *const *given = call->arguments.items;
    strings_add(&arguments, given[0]);
    for (int i = 1; i < call->arguments.count; i++) {
        Strings words = {0};
        if (text_starts(given[i], "-Wl,"))
            strings_split(&words, given[i] + strlen("-Wl,"), ",");
        else if (text_equal(given[i], "-Xlinker") && i + 1 < call->arguments.count)
            strings_add(&words, given[++i]);
        else if (text_equal(given[i], "-l") && i + 1 < call->arguments.count)
            strings_adopt(&arguments, text_format("-l%s", given[++i]));
        else
            strings_add(&arguments, given[i]);
        add_for_linker(&words, folder, &arguments);
        strings_release(&words);
    }
    call_read(&arguments, spelt);
}
