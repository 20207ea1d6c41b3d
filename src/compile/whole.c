#include "compile/whole.h"

#include "base/file.h"
#include "base/path.h"
#include "compile/object.h"
#include "compile/pieces.h"
#include "compile/stage.h"
#include "compile/thin.h"

#include <stdlib.h>
#include <string.h>

#define DEPENDENCY_OPTION "--dependency-file="

enum { LIST_LIMIT = 1 << 30 };

// Members that are taken whether or not they are needed would be linked twice.
bool whole_can_link(const Call *call) {
    for (int i = 1; i < call->arguments.count; i++)
        if (strstr(call->arguments.items[i], "-whole-archive"))
            return false;
    return true;
}

static const char *folder_of(const Task *task) {
    return task->place->how.folder ? task->place->how.folder : ".";
}

static char *linked_file(const Task *task, int index) {
    return call_linked_file(task->call, index, folder_of(task));
}

static bool takes_thin_bitcode(const Task *task) {
    bool takes = false;
    Strings files = {0};
    thin_list_linked(task->call, folder_of(task), &files);
    for (int i = 0; !takes && i < files.count; i++)
        takes = object_has_thin_bitcode(files.items[i]);
    strings_release(&files);
    return takes;
}

// An archive can stay: the pieces come first, and leave nothing for its members to define.
static bool went_into_pieces(const Task *task, int index) {
    char *path = task->call->roles[index] == ROLE_OBJECT ? linked_file(task, index) : NULL;
    bool went = path && object_kind(path, FAMILY_CLANG) == OBJECT_LTO;
    free(path);
    return went;
}

// NULL if `taken` is no "ARCHIVE(MEMBER)". A thin archive's member is joined without its folders.
static char *as_joined(const char *taken) {
    const char *open = strrchr(taken, '(');
    if (!open || !text_ends(taken, ")"))
        return NULL;
    const char *name = path_base(open + 1);
    return text_format("%.*s(%.*s at ", (int)(open - taken), taken, (int)strlen(name) - 1, name);
}

// A member of machine code must be linked, for its constructors, even if what asked for it has been
// optimised away. The first link prints "REFERENCE ARCHIVE(MEMBER) SYMBOL" for each member that it
// takes, and lists those that it joins as "ARCHIVE(MEMBER at OFFSET)".
static bool keep_plain_members(const Staged *joined, Strings *arguments, Error *error) {
    char *path = path_join(joined->folder, "output.resolution.txt");
    Buffer resolution = {0};
    Strings lines = {0};
    bool read = !file_exists(path) || file_read(path, LIST_LIMIT, &resolution, error);
    strings_split(&lines, buffer_text(&joined->printed), "\n");
    for (int i = 0; i < lines.count; i++) {
        Strings fields = {0};
        strings_split(&fields, lines.items[i], "\t");
        char *member = fields.count == 3 ? as_joined(fields.items[1]) : NULL;
        if (member && !strstr(buffer_text(&resolution), member))
            strings_add_each(arguments, "-u", fields.items[2], NULL);
        free(member);
        strings_release(&fields);
    }
    strings_release(&lines);
    buffer_release(&resolution);
    free(path);
    return read;
}

// The file that the argument at `index` has the linker list its inputs in, or NULL.
static const char *dependency_file(const Call *call, int index) {
    const char *argument = call->arguments.items[index];
    argument += text_starts(argument, "-Wl,") ? strlen("-Wl,") : 0;
    return text_starts(argument, DEPENDENCY_OPTION) && !strchr(argument, ',')
               ? argument + strlen(DEPENDENCY_OPTION)
               : NULL;
}

static bool link_pieces(const Task *task, const Staged *joined, const Strings *objects,
                        Error *error) {
    const Call *call = task->call;
    Strings kept = {0}, arguments = {0};
    strings_add(&kept, call->arguments.items[0]);
    strings_add_all(&kept, objects);
    for (int i = 1; i < call->arguments.count; i++)
        if (!went_into_pieces(task, i))
            strings_add(&kept, call->arguments.items[i]);
    bool ran = keep_plain_members(joined, &kept, error);
    Call last;
    call_read(&kept, &last);
    task_arguments(&(Task){&last, task->plan}, ROLE_ANY, &arguments);
    call_release(&last);
    return task_run(task, &arguments, NULL, error) && ran;
}

static void add_for_make(Buffer *text, const char *path) {
    for (const char *at = path; *at; at++)
        buffer_format(text, "%s%c", *at == '$' ? "$" : strchr(" #", *at) ? "\\" : "", *at);
}

static void list_objects(const Task *task, Buffer *text) {
    for (int i = 1; i < task->call->arguments.count; i++) {
        if (!went_into_pieces(task, i))
            continue;
        buffer_add(text, " ");
        add_for_make(text, task->call->arguments.items[i]);
        buffer_add(text, " \\\n");
    }
}

// The second link has listed the pieces, which will soon be gone, in place of the objects.
static bool mend_dependencies(const Task *task, const char *path, const char *shelf, Error *error) {
    Buffer listed = {0}, mended = {0};
    bool done = file_read(path, LIST_LIMIT, &listed, error);
    for (char *line, *rest = listed.data; (line = strsep(&rest, "\n"));) {
        if (!strstr(line, path_base(shelf)))
            buffer_format(&mended, "%s%s", line, rest ? "\n" : "");
        if (line == listed.data)
            list_objects(task, &mended);
    }
    done = done && file_write(path, buffer_text(&mended), mended.size, error);
    buffer_release(&mended);
    buffer_release(&listed);
    return done;
}

bool whole_link(const Task *task, Error *error) {
    Strings arguments = {0}, objects = {0};
    Staged joined;
    task->applied->succeeded &= whole_can_link(task->call) && !takes_thin_bitcode(task);
    task_arguments(task, ROLE_ANY & ~ROLE_OUTPUT, &arguments);
    strings_add_each(&arguments, "-flto=full", "-ffat-lto-objects",
                     "-Wl,--lto-emit-llvm,--lto-newpm-passes=globaldce",
                     "-Wl,--no-demangle,--why-extract=-,--save-temps=resolution", "-o",
                     STAGE_OUTPUT, NULL);
    bool ran = stage_run(task, &arguments, &joined, error) &&
               pieces_finish(task, joined.output, &objects, error) &&
               link_pieces(task, &joined, &objects, error);
    // Only the launcher's links, which have no shelf, are for a build tool.
    for (int i = 1;
         ran && task->applied->succeeded && !task->place->shelf && i < task->call->arguments.count;
         i++)
        if (dependency_file(task->call, i))
            ran = mend_dependencies(task, dependency_file(task->call, i), task->place->scratch,
                                    error);
    strings_release(&objects);
    stage_release(&joined);
    return ran;
}
