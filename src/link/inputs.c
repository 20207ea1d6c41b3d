#include "link/inputs.h"

#include "elf/object.h"
#include "elf/symbols.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

#define BITCODE_MAGIC "BC\xC0\xDE"

typedef struct {
    const CompilerCommand *call;
    const char *folder;
    bool *used;    // for each argument, whether its object has been seen
    int place;     // the last argument that has brought something
    Index symbols; // by name: whether an input so far defines it
    LinkInputs *inputs;
} Reader;

static char *real_path(const char *folder, const char *name) {
    char *path = path_join(folder, name), *real = realpath(path, NULL);
    free(path);
    return real;
}

// A file may be named several times, and the linker reads its arguments in order.
static int argument_for(const Reader *reader, const char *real) {
    int found = 0;
    for (int i = 1; i < reader->call->arguments.count && found < reader->place; i++)
        if (!reader->used[i] && text_equal(reader->inputs->files.items[i], real))
            found = i;
    return found;
}

static OpenArchive *open_archive(Reader *reader, const char *name) {
    LinkInputs *inputs = reader->inputs;
    char *real = real_path(reader->folder, name), *path = path_join(reader->folder, name);
    OpenArchive *found = NULL;
    for (int i = 0; real && i < inputs->archive_count; i++)
        if (text_equal(inputs->archives[i].real, real))
            found = &inputs->archives[i];
    Archive archive = {0};
    if (real && !found && archive_open(path, &archive)) {
        found = APPEND(inputs->archives, inputs->archive_count);
        *found = (OpenArchive){.path = text_copy(name),
                               .real = text_copy(real),
                               .archive = archive,
                               .taken = memory_new((size_t)archive.count, sizeof(bool))};
    } else {
        archive_release(&archive);
    }
    free(real);
    free(path);
    return found;
}

static void open_member(const ArchiveMember *member, Image *image) {
    if (member->path)
        image_open(member->path, image);
    else
        image_view(member->content, image);
    image_read_symbols(image);
}

// Takes `input.image` over.
static void add_input(Reader *reader, const char *path, LinkInput input) {
    LinkInputs *inputs = reader->inputs;
    input.path = text_copy(path);
    trailer_read(input.image.file, &input.trailer);
    if (object_is_intermediate(&input.image) && !inputs->unread)
        inputs->unread = text_copy(input_name(&input));
    EACH_SYMBOL (symbol, &input.image) {
        Hash name = hash_text(0, symbol->name);
        if (symbol->binding != STB_LOCAL && index_get(&reader->symbols, name) != true)
            index_put(&reader->symbols, name, !symbol->undefined);
    }
    if (input.argument > reader->place)
        reader->place = input.argument;
    *APPEND(inputs->items, inputs->count) = input;
}

static void take_member(Reader *reader, OpenArchive *archive, int index) {
    LinkInput input = {.member = &archive->archive.members[index],
                       .argument = argument_for(reader, archive->real)};
    archive->taken[index] = true;
    open_member(input.member, &input.image);
    add_input(reader, archive->path, input);
}

static bool is_wanted(const Reader *reader, const ArchiveMember *member) {
    Image image;
    bool wanted = false;
    open_member(member, &image);
    EACH_SYMBOL (symbol, &image)
        wanted |= symbol_is_global_definition(symbol) &&
                  index_get(&reader->symbols, hash_text(0, symbol->name)) == false;
    image_release(&image);
    return wanted;
}

static bool is_thin_member(const ArchiveMember *member, const char *real) {
    char *own = member->path && real && text_equal(path_base(member->path), path_base(real))
                    ? realpath(member->path, NULL)
                    : NULL;
    bool same = own && text_equal(own, real);
    free(own);
    return same;
}

// Members may share a name. The linker has then taken the first that defines what was missing.
static int find_member(const Reader *reader, const OpenArchive *archive, const char *name) {
    char *real = real_path(reader->folder, name);
    int found = -1;
    for (int i = 0; i < archive->archive.count; i++) {
        const ArchiveMember *member = &archive->archive.members[i];
        if (archive->taken[i] || !(text_equal(member->name, name) || is_thin_member(member, real)))
            continue;
        if (found < 0 ||
            (!is_wanted(reader, &archive->archive.members[found]) && is_wanted(reader, member)))
            found = i;
    }
    free(real);
    return found;
}

static bool read_member(Reader *reader, char *archive_name, char *member_name) {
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

// GNU ld prints (ARCHIVE)MEMBER, and the others ARCHIVE(MEMBER). Either name may hold brackets.
static void read_bracketed(Reader *reader, const char *line) {
    bool leads = *line == '(', read = false;
    for (const char *at = line + 1; !read && *at; at++) {
        if (leads && *at == ')')
            read = read_member(reader, text_slice(line + 1, (size_t)(at - line - 1)),
                               text_copy(at + 1));
        else if (*at == '(' && text_ends(line, ")"))
            read = read_member(reader, text_slice(line, (size_t)(at - line)),
                               text_slice(at + 1, strlen(at) - 2));
    }
}

// GNU ld prints a thin archive's member as it does an object.
static bool read_thin_member(Reader *reader, const char *real) {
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

static void read_file(Reader *reader, const char *line, const char *real) {
    LinkInput input = {.argument = argument_for(reader, real)};
    if (open_archive(reader, line) || (!input.argument && read_thin_member(reader, real)))
        return;
    image_open(real, &input.image);
    Mapping file = input.image.file;
    bool bitcode = file.size >= 4 && memcmp(file.data, BITCODE_MAGIC, 4) == 0;
    if (input.image.type == ET_REL || bitcode) {
        reader->used[input.argument] = true;
        image_read_symbols(&input.image);
        add_input(reader, line, input);
        return;
    }
    image_release(&input.image);
}

static bool is_script(const char *path) {
    Image image;
    image_open(path, &image);
    bool text =
        image.file.size && !memchr(image.file.data, 0, image.file.size) && *image.file.data != '!';
    image_release(&image);
    return text;
}

// The linker also searches folders that the command does not name, and its trace tells what it
// found.
static char *find_in_trace(const Strings *lines, const char *library) {
    char *ending = text_format("/lib%s.a", library), *found = NULL;
    for (int i = 0; !found && i < lines->count; i++) {
        const char *line = lines->items[i] + (*lines->items[i] == '('), *at = strstr(line, ending);
        if (at && strchr("()", at[strlen(ending)]))
            found = text_slice(line, (size_t)(at - line) + strlen(ending));
    }
    free(ending);
    return found;
}

static void find_files(const Reader *reader, const Strings *lines) {
    const CompilerCommand *call = reader->call;
    LinkInputs *inputs = reader->inputs;
    for (int i = 0; i < call->arguments.count; i++) {
        const char *argument = call->arguments.items[i];
        char *path = call_linked_file(call, i, reader->folder),
             *real = path ? realpath(path, NULL) : NULL;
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
    Reader reader = {.call = call,
                     .folder = folder,
                     .used = memory_new((size_t)call->arguments.count, sizeof(bool)),
                     .place = 1,
                     .inputs = inputs};
    Strings lines = {0};
    strings_split(&lines, trace, "\n");
    find_files(&reader, &lines);
    for (int i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        line += text_starts(line, "trace: ") ? strlen("trace: ") : 0;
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
    if (input->trailer.source)
        return input->trailer.source;
    return path_base(input->member ? input->member->name : input->path);
}
