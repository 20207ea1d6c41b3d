#include "link/inputs.h"

#include "elf/object.h"
#include "elf/symbols.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

#define BITCODE_MAGIC "BC\xC0\xDE"

enum { SYMBOL_UNDEFINED, SYMBOL_DEFINED };

typedef struct {
    const CompilerCommand *call;
    const char *folder;
    bool *used;        // for each argument, whether its object has been seen
    int last_argument; // the last one that has supplied an input
    Index symbols;     // by name: SYMBOL_DEFINED once an input defines it
    LinkInputs *inputs;
} InputReader;

static char *real_path(const char *folder, const char *name) {
    char *path = path_join(folder, name);
    char *real = realpath(path, NULL);
    free(path);
    return real;
}

// Returns the index of the argument that names the file, or 0. A file may be named several times,
// and the linker reads its arguments in order.
static int argument_for(const InputReader *reader, const char *real) {
    int found = 0;
    for (int i = 1; i < reader->call->arguments.count && found < reader->last_argument; i++)
        if (!reader->used[i] && text_equal(reader->inputs->files.items[i], real))
            found = i;
    return found;
}

static OpenArchive *find_open_archive(const LinkInputs *inputs, const char *real) {
    for (int i = 0; i < inputs->archive_count; i++)
        if (text_equal(inputs->archives[i].real, real))
            return &inputs->archives[i];
    return NULL;
}

static OpenArchive *add_archive(InputReader *reader, const char *name, const char *real) {
    char *path = path_join(reader->folder, name);
    Archive archive;
    bool is_archive = archive_open(path, &archive);
    free(path);
    if (!is_archive) {
        archive_release(&archive);
        return NULL;
    }
    OpenArchive *added = APPEND(reader->inputs->archives, reader->inputs->archive_count);
    *added = (OpenArchive){.path = text_copy(name),
                           .real = text_copy(real),
                           .archive = archive,
                           .taken = memory_new((size_t)archive.count, sizeof(bool))};
    return added;
}

// Opens each archive only once. Returns NULL if `name` is not an archive.
static OpenArchive *open_archive(InputReader *reader, const char *name) {
    char *real = real_path(reader->folder, name);
    if (!real)
        return NULL;
    OpenArchive *archive = find_open_archive(reader->inputs, real);
    if (!archive)
        archive = add_archive(reader, name, real);
    free(real);
    return archive;
}

static void open_member(const ArchiveMember *member, Image *image) {
    if (member->path)
        image_open(member->path, image);
    else
        image_view(member->content, image);
    image_read_symbols(image);
}

// Takes ownership of `input.image`.
static void add_input(InputReader *reader, const char *path, LinkInput input) {
    LinkInputs *inputs = reader->inputs;
    input.path = text_copy(path);
    trailer_read(input.image.file, &input.trailer);
    if (object_is_intermediate(&input.image) && !inputs->unread)
        inputs->unread = text_copy(input_name(&input));
    EACH_SYMBOL (symbol, &input.image) {
        Hash name = hash_text(0, symbol->name);
        if (symbol->binding != STB_LOCAL && index_get(&reader->symbols, name) != SYMBOL_DEFINED)
            index_put(&reader->symbols, name,
                      symbol->undefined ? SYMBOL_UNDEFINED : SYMBOL_DEFINED);
    }
    if (input.argument > reader->last_argument)
        reader->last_argument = input.argument;
    *APPEND(inputs->items, inputs->count) = input;
}

static void take_member(InputReader *reader, OpenArchive *archive, int index) {
    LinkInput input = {.member = &archive->archive.members[index],
                       .argument = argument_for(reader, archive->real)};
    archive->taken[index] = true;
    open_member(input.member, &input.image);
    add_input(reader, archive->path, input);
}

static bool defines_missing_symbol(const InputReader *reader, const ArchiveMember *member) {
    Image image;
    open_member(member, &image);
    bool defines = false;
    EACH_SYMBOL (symbol, &image)
        if (symbol_is_global_definition(symbol) &&
            index_get(&reader->symbols, hash_text(0, symbol->name)) == SYMBOL_UNDEFINED)
            defines = true;
    image_release(&image);
    return defines;
}

// Whether `member` belongs to a thin archive and refers to the file `real`, which may be NULL.
static bool is_thin_member(const ArchiveMember *member, const char *real) {
    if (!member->path || !real || !text_equal(path_base(member->path), path_base(real)))
        return false;
    char *member_real = realpath(member->path, NULL);
    bool same = text_equal(member_real, real);
    free(member_real);
    return same;
}

// Returns the member's index, or -1. Of members that share a name, the linker has taken the first
// that defines a missing symbol.
static int find_member(const InputReader *reader, const OpenArchive *archive, const char *name) {
    char *real = real_path(reader->folder, name);
    int found = -1;
    for (int i = 0; i < archive->archive.count; i++) {
        const ArchiveMember *member = &archive->archive.members[i];
        if (archive->taken[i] || !(text_equal(member->name, name) || is_thin_member(member, real)))
            continue;
        if (found < 0 || (!defines_missing_symbol(reader, &archive->archive.members[found]) &&
                          defines_missing_symbol(reader, member)))
            found = i;
    }
    free(real);
    return found;
}

// Takes ownership of both names. Returns false if `archive_name` is not an archive.
static bool read_member(InputReader *reader, char *archive_name, char *member_name) {
    OpenArchive *archive = open_archive(reader, archive_name);
    int index = archive ? find_member(reader, archive, member_name) : -1;
    if (index >= 0)
        take_member(reader, archive, index);
    else if (archive && !reader->inputs->unread)
        reader->inputs->unread = text_copy(member_name);
    free(archive_name);
    free(member_name);
    return archive != NULL;
}

// GNU ld prints (ARCHIVE)MEMBER, and the other linkers ARCHIVE(MEMBER). Either name may hold
// brackets, so each bracket is tried until the text before it names an archive.
static void read_bracketed(InputReader *reader, const char *line) {
    for (const char *at = line + 1; *at; at++) {
        char *archive, *member;
        if (*line == '(' && *at == ')') {
            archive = text_slice(line + 1, (size_t)(at - line - 1));
            member = text_copy(at + 1);
        } else if (*at == '(' && text_ends(line, ")")) {
            archive = text_slice(line, (size_t)(at - line));
            member = text_slice(at + 1, strlen(at) - 2);
        } else {
            continue;
        }
        if (read_member(reader, archive, member))
            return;
    }
}

// GNU ld prints a thin archive's member as it does an object.
static bool read_thin_member(InputReader *reader, const char *real) {
    for (int i = 0; i < reader->inputs->archive_count; i++) {
        OpenArchive *archive = &reader->inputs->archives[i];
        for (int k = 0; k < archive->archive.count; k++) {
            if (archive->taken[k] || !is_thin_member(&archive->archive.members[k], real))
                continue;
            take_member(reader, archive, k);
            return true;
        }
    }
    return false;
}

static void read_file(InputReader *reader, const char *line, const char *real) {
    LinkInput input = {.argument = argument_for(reader, real)};
    if (open_archive(reader, line))
        return;
    if (!input.argument && read_thin_member(reader, real))
        return;
    image_open(real, &input.image);
    Mapping file = input.image.file;
    bool bitcode = file.size >= 4 && memcmp(file.data, BITCODE_MAGIC, 4) == 0;
    if (input.image.type != ET_REL && !bitcode) {
        image_release(&input.image);
        return;
    }
    reader->used[input.argument] = true;
    image_read_symbols(&input.image);
    add_input(reader, line, input);
}

// Any text is a linker script, except a thin archive, which starts with "!<thin>".
static bool is_script(const char *path) {
    Image image;
    image_open(path, &image);
    bool text =
        image.file.size && !memchr(image.file.data, 0, image.file.size) && *image.file.data != '!';
    image_release(&image);
    return text;
}

// Returns the path of a static library, or NULL. The linker also searches folders that the command
// does not name, and only its trace tells what it found.
static char *find_in_trace(const Strings *lines, const char *library) {
    char *ending = text_format("/lib%s.a", library);
    char *found = NULL;
    for (int i = 0; !found && i < lines->count; i++) {
        const char *line = lines->items[i];
        if (*line == '(')
            line++;
        const char *at = strstr(line, ending);
        if (at && strchr("()", at[strlen(ending)]))
            found = text_slice(line, (size_t)(at - line) + strlen(ending));
    }
    free(ending);
    return found;
}

static void find_files(const InputReader *reader, const Strings *lines) {
    const CompilerCommand *call = reader->call;
    LinkInputs *inputs = reader->inputs;
    for (int i = 0; i < call->arguments.count; i++) {
        const char *argument = call->arguments.items[i];
        char *path = call_linked_file(call, i, reader->folder);
        char *real = path ? realpath(path, NULL) : NULL;
        if (!path && call->roles[i] == ROLE_LINKER && text_starts(argument, "-l")) {
            path = find_in_trace(lines, argument + strlen("-l"));
            real = path ? real_path(reader->folder, path) : NULL;
        }
        strings_add(&inputs->files, real ? real : "");
        if (real && call->roles[i] == ROLE_OBJECT && is_script(real))
            strings_add(&inputs->scripts, real);
        free(real);
        free(path);
    }
}

void inputs_read(const char *trace, const CompilerCommand *call, const char *folder,
                 LinkInputs *inputs) {
    InputReader reader = {.call = call,
                          .folder = folder,
                          .used = memory_new((size_t)call->arguments.count, sizeof(bool)),
                          .last_argument = 1,
                          .inputs = inputs};
    Strings lines = {0};
    strings_split(&lines, trace, "\n");
    find_files(&reader, &lines);
    for (int i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (text_starts(line, "trace: "))
            line += strlen("trace: ");
        char *real = real_path(folder, line);
        if (real)
            read_file(&reader, line, real);
        else
            read_bracketed(&reader, line);
        free(real);
    }
    strings_release(&lines);
    free(reader.used);
    index_release(&reader.symbols);
}

void inputs_release(LinkInputs *inputs) {
    EACH_INPUT (input, inputs) {
        free(input->path);
        image_release(&input->image);
        trailer_release(&input->trailer);
    }
    for (int i = 0; i < inputs->archive_count; i++) {
        free(inputs->archives[i].path);
        free(inputs->archives[i].real);
        free(inputs->archives[i].taken);
        archive_release(&inputs->archives[i].archive);
    }
    free(inputs->items);
    free(inputs->archives);
    free(inputs->unread);
    strings_release(&inputs->files);
    strings_release(&inputs->scripts);
    *inputs = (LinkInputs){0};
}

bool inputs_is_archive(const LinkInputs *inputs, int index) {
    Archive archive;
    bool is_archive = archive_open(inputs->files.items[index], &archive);
    archive_release(&archive);
    return is_archive;
}

const char *input_name(const LinkInput *input) {
    if (input->trailer.source && *input->trailer.source)
        return input->trailer.source;
    return path_base(input->member ? input->member->name : input->path);
}
