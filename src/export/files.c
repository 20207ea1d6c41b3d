#include "export/files.h"

#include "export/flags.h"
#include "process/process.h"
#include "recipe/compilers.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

enum { TEMPLATE_LIMIT = 1 << 16 };

// How a build system spells a list of flags.
typedef struct {
    const char *quote, *between;
    const char *folder; // what stands for EXPORT_FOLDER, inside the quotes
} Syntax;

static const Syntax make_syntax = {"", " ", "$(honecc_folder)"},
                    cmake_syntax = {"\"", " ", "${honecc_folder}"},
                    meson_syntax = {"'", ", ", "' + honecc_folder + '"};

static void define(Strings *values, const char *name, char *value) {
    strings_add(values, name);
    strings_adopt(values, value);
}

static char *spell(const Syntax *syntax, const Strings *flags) {
    Buffer text = {0};
    for (int i = 0; i < flags->count; i++) {
        char *flag = plain_flag_in(flags->items[i], syntax->folder);
        buffer_format(&text, "%s%s%s%s", i ? syntax->between : "", syntax->quote, flag,
                      syntax->quote);
        free(flag);
    }
    return buffer_take(&text);
}

static char *command_name(const Compiler *compiler, const char *like) {
    char *command = compiler_command(compiler->name, like), *name = text_copy(path_base(command));
    free(command);
    return name;
}

// Clang reads the profiles of its major version, and GCC those of its minor version.
static void define_compiler(const Compiler *compiler, Strings *values) {
    bool is_gcc = compiler_kind_of(compiler->name) == COMPILER_GCC;
    int major = compiler_major_version(compiler->name),
        minor = compiler_minor_version(compiler->name);
    define(values, "COMPILER", text_copy(compiler->name));
    define(values, "TARGET", text_copy(compiler->target));
    define(values, "VERSION_MACROS",
           text_copy(is_gcc ? "__clang_major__ __GNUC__ __GNUC_MINOR__" : "__clang_major__"));
    define(values, "VERSION_NUMBERS",
           is_gcc ? text_format("__clang_major__ %d %d", major, minor) : text_format("%d", major));
    define(values, "CMAKE_ID", text_copy(is_gcc ? "GNU" : "Clang"));
    define(values, "CMAKE_VERSION",
           is_gcc ? text_format("%d[.]%d", major, minor) : text_format("%d", major));
    define(values, "C_COMMAND", command_name(compiler, "cc"));
    define(values, "CXX_COMMAND", command_name(compiler, "c++"));
}

static bool links_as_cxx(const Recording *recording) {
    const Node *link = export_first_link(recording);
    return link && strstr(path_base(link->call.arguments.items[0]), "++");
}

// Only from version 1.3 can a machine file name its own folder.
static bool has_old_meson(void) {
    Buffer answer = {0};
    bool is_old =
        process_output((char *const[]){"meson", "--version", NULL}, &answer, &(Error){0}) &&
        strverscmp(buffer_text(&answer), "1.3") < 0;
    buffer_release(&answer);
    return is_old;
}

static char *meson_string(const char *text) {
    Buffer quoted = {0};
    buffer_add(&quoted, "'");
    for (const char *at = text; *at; at++)
        buffer_format(&quoted, "%s%c", strchr("'\\", *at) ? "\\" : "", *at);
    buffer_add(&quoted, "'");
    return buffer_take(&quoted);
}

static bool has_other_links(const Recording *recording) {
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++)
        if (!node->name && node->call.links && node->compiled)
            return true;
    return false;
}

// A machine file gives all links the same flags.
static void define_for_meson(const Recording *recording, const PlainFlags *flags,
                             const char *destination, Strings *values) {
    const PlainFlags *given = flags->left_alone.count ? &(const PlainFlags){0} : flags;
    bool is_old = has_old_meson();
    define(values, "MESON_COMPILE", spell(&meson_syntax, &given->compile));
    define(values, "MESON_LINK",
           spell(&meson_syntax, has_other_links(recording) ? &given->other_link : &given->link));
    define(values, "MESON_FOLDER", meson_string(is_old ? destination : "@DIRNAME@"));
    define(values, "MESON_NOTE",
           text_format(
               "%s%s",
               given == flags ? ""
                              : "# Some sources must go without the flags. This file cannot single "
                                "them out, and so has no flags.\n",
               is_old
                   ? "# Correct honecc_folder after a move. From Meson 1.3 it can be '@DIRNAME@'.\n"
                   : ""));
}

// Replaces each @NAME@ that has a value.
static void fill(const char *template, const Strings *values, Buffer *text) {
    while (*template) {
        size_t length = *template == '@' ? strcspn(template + 1, "@") : 0;
        char *name = text_slice(template + 1, length);
        const char *value = length ? strings_value(values, name) : NULL;
        buffer_append(text, value ? value : template, value ? strlen(value) : 1);
        template += value ? length + 2 : 1;
        free(name);
    }
}

static bool write_file(const char *template_name, const Strings *values, const char *folder,
                       const char *name, Error *error) {
    char *source = path_of_shared(template_name), *path = path_join(folder, name);
    Buffer template = {0}, text = {0};
    bool done = file_read(source, TEMPLATE_LIMIT, &template, error);
    fill(buffer_text(&template), values, &text);
    if (done)
        done = file_write(path, buffer_text(&text), text.size, error);
    buffer_release(&template);
    buffer_release(&text);
    free(source);
    free(path);
    return done;
}

bool export_write_files(const Builder *builder, const PlainFlags *flags, const char *folder,
                        const char *destination, Error *error) {
    static const char *const files[][2] = {
        {"export.mk", MAKE_FILE}, {"export.cmake", CMAKE_FILE}, {"export.ini", MESON_FILE}};
    Strings values = {0};
    define_compiler(&builder->toolchains[builder->own].compiler, &values);
    define(&values, "LEFT_ALONE", spell(&make_syntax, &flags->left_alone));
    define(&values, "LINK_DRIVER",
           text_copy(links_as_cxx(&builder->baseline->recording) ? "CXX" : "CC"));
    define(&values, "MAKE_COMPILE", spell(&make_syntax, &flags->compile));
    define(&values, "MAKE_LINK", spell(&make_syntax, &flags->link));
    define(&values, "CMAKE_COMPILE", spell(&cmake_syntax, &flags->compile));
    define(&values, "CMAKE_LINK", spell(&cmake_syntax, &flags->link));
    define(&values, "PROGRAM", spell(&make_syntax, &flags->program));
    define(&values, "MAKE_PROGRAM_LINK", spell(&make_syntax, &flags->program_link));
    define(&values, "CMAKE_PROGRAM_LINK", spell(&cmake_syntax, &flags->program_link));
    define(&values, "TUNED_LINKS", spell(&make_syntax, &flags->tuned_links));
    define(&values, "OTHER_LINK", spell(&make_syntax, &flags->other_link));
    define_for_meson(&builder->baseline->recording, flags, destination, &values);
    bool done = true;
    for (int i = 0; done && i < COUNT(files); i++)
        done = write_file(files[i][0], &values, folder, files[i][1], error);
    strings_release(&values);
    return done;
}
