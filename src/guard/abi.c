#include "guard/abi.h"

#include "guard/probe.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 64, NARROW_VECTOR_BITS = 128 };

// A structure, union or class, as far as its entries have been read.
typedef struct {
    bool open;
    const char *name, *first_member; // may be NULL
    Hash layout; // of its size and its members' offsets; 0 if it is only declared
} RecordType;

typedef struct {
    char *name;
    Hash key;    // of its names
    Hash layout; // of the key and the layout
} TypeLayout;

// Types may share a name, so one name may have several layouts.
typedef struct {
    TypeLayout *items;
    int count;
    Index has_layout;
} Layouts;

typedef struct {
    Layouts *layouts;
    RecordType records[MAX_DEPTH]; // by the depth of their entries
    int depth;
    bool in_member, in_bit_field;
    bool with_alignments; // false for two compilers, which state alignments differently
} DwarfReader;

// A type is known by its name and the name of its first member, either of which may be missing.
static void add_layout(const RecordType *record, Layouts *layouts) {
    Hash key = hash_text(hash_text(0, record->name), record->first_member);
    Hash layout = hash_number(key, record->layout);
    *APPEND(layouts->items, layouts->count) =
        (TypeLayout){.name = text_copy(record->name ? record->name : record->first_member),
                     .key = key,
                     .layout = layout};
    index_put(&layouts->has_layout, layout, 0);
}

static void close_record(RecordType *record, Layouts *layouts) {
    if (record->open && record->layout && (record->name || record->first_member))
        add_layout(record, layouts);
    *record = (RecordType){0};
}

// Reads a line such as " <2><4f>: Abbrev Number: 3 (DW_TAG_member)".
static void read_entry(DwarfReader *reader, const char *line) {
    reader->depth = (int)strtol(line + strlen(" <"), NULL, 10) % MAX_DEPTH;
    reader->in_member = reader->depth && strstr(line, "(DW_TAG_member)");
    reader->in_bit_field = false;
    close_record(&reader->records[reader->depth], reader->layouts);
    reader->records[reader->depth].open = strstr(line, "(DW_TAG_structure_type)") ||
                                          strstr(line, "(DW_TAG_union_type)") ||
                                          strstr(line, "(DW_TAG_class_type)");
}

// The two compilers describe a bit field, and the offset 0, in different ways, so those offsets are
// left out.
static void read_attribute(DwarfReader *reader, const char *line) {
    int depth = reader->in_member ? reader->depth - 1 : reader->depth;
    RecordType *record = &reader->records[depth];
    const char *last_space = strrchr(line, ' ');
    if (!record->open || !last_space)
        return;
    const char *value = last_space + 1;
    const char **name = reader->in_member ? &record->first_member : &record->name;
    uint64_t number = strtoull(value, NULL, 0);
    if (strstr(line, "DW_AT_name") && !*name)
        *name = value;
    if (strstr(line, "DW_AT_bit_size"))
        reader->in_bit_field = true;
    bool is_size = !reader->in_member && strstr(line, "DW_AT_byte_size");
    bool is_offset = reader->in_member && strstr(line, "DW_AT_data_member_location");
    bool is_alignment = reader->with_alignments && strstr(line, "DW_AT_alignment");
    if (is_size || is_alignment || (is_offset && number && !reader->in_bit_field))
        record->layout = hash_number(record->layout, number);
}

static void read_layouts(char *listing, bool with_alignments, Layouts *layouts) {
    DwarfReader reader = {.layouts = layouts, .with_alignments = with_alignments};
    while (listing) {
        const char *line = strsep(&listing, "\n");
        if (text_starts(line, " <"))
            read_entry(&reader, line);
        else if (text_starts(line, "    <"))
            read_attribute(&reader, line);
    }
    for (int i = 0; i < MAX_DEPTH; i++)
        close_record(&reader.records[i], layouts);
}

static void layouts_release(Layouts *layouts) {
    for (int i = 0; i < layouts->count; i++)
        free(layouts->items[i].name);
    free(layouts->items);
    index_release(&layouts->has_layout);
}

// Returns the name of a type whose layout differs, or NULL. A compiler describes only the types
// that it has needed, so a conflict takes a layout on each side that the other side lacks.
static const char *find_conflict(const Layouts *own, const Layouts *tuned) {
    Index unmatched = {0};
    for (int i = 0; i < tuned->count; i++)
        if (index_get(&own->has_layout, tuned->items[i].layout) < 0)
            index_put(&unmatched, tuned->items[i].key, 0);
    const char *name = NULL;
    for (int i = 0; !name && i < own->count; i++) {
        const TypeLayout *type = &own->items[i];
        if (index_get(&tuned->has_layout, type->layout) < 0 &&
            index_get(&unmatched, type->key) >= 0)
            name = type->name;
    }
    index_release(&unmatched);
    return name;
}

// The probe is at -O0, since optimising would only take time. `tuned` is as for probe_layouts().
static bool compile_with_debug_info(const ToolInvocation *task, const Strings *tuned,
                                    CompileProbe *probe, Error *error) {
    CompilerKind compiler_kind = tuned ? task->plan->compiler_kind : task->call->compiler_kind;
    const char *program = tuned ? task->plan->program : NULL;
    Strings flags = {0};
    strings_add(&flags,
                compiler_kind == COMPILER_GCC ? "-femit-class-debug-always" : "-fstandalone-debug");
    if (tuned)
        strings_add_all(&flags, tuned);
    bool ran = probe_run(task, program, LIST("-c", "-O0", "-gdwarf-4", "-g2", "-Wpsabi"), &flags,
                         probe, error);
    strings_release(&flags);
    return ran;
}

static bool warns_of_wide_vectors(const CompileProbe *probe) {
    const char *diagnostics = buffer_text(&probe->diagnostics);
    return strstr(diagnostics, "AVX") && strstr(diagnostics, "[-Wpsabi]");
}

// `tuned` has the plan's flags, or is NULL for the user's own compile. Sets `reason`, unless there
// is one, if the types cannot be read or the source passes wide vectors.
static bool probe_layouts(const ToolInvocation *task, const Strings *tuned, Layouts *layouts,
                          char **reason, Error *error) {
    CompileProbe probe;
    bool ran = compile_with_debug_info(task, tuned, &probe, error);
    CompileResult result = {.succeeded = ran && probe.succeeded};
    ToolInvocation readelf_task = *task;
    readelf_task.result = &result;
    Strings arguments = {0};
    strings_add_each(&arguments, "env", "LC_ALL=C", "readelf", "--debug-dump=info", probe.output,
                     NULL);
    CachedStep listing;
    if (!cached_run(&readelf_task, &arguments, &listing, error))
        ran = false;
    if (!*reason && !result.succeeded)
        *reason = text_copy("the layout of its types cannot be read, which takes readelf and -O0");
    if (!*reason && warns_of_wide_vectors(&probe))
        *reason = text_copy("it passes wide vectors, whose registers would change");
    read_layouts(listing.printed.data, !task->plan->program, layouts);
    cached_step_release(&listing);
    compile_result_release(&result);
    probe_release(&probe);
    return ran;
}

// LLVM prints a vector as <8 x float> or <4 x i64>. A vector in a structure shows in the
// structure's alignment.
static bool names_wide_vector(const char *line) {
    for (const char *at = strchr(line, '<'); at; at = strchr(at + 1, '<')) {
        char *type;
        long count = strtol(at + 1, &type, 10);
        long bits = 32;
        if (text_starts(type, " x i"))
            bits = strtol(type + strlen(" x i"), NULL, 10);
        else if (text_starts(type, " x double"))
            bits = 64;
        if (count * bits > NARROW_VECTOR_BITS)
            return true;
    }
    return (strstr(line, "byval(") || strstr(line, "sret(")) &&
           (strstr(line, ") align 32") || strstr(line, ") align 64"));
}

// Clang warns of a call with wide vectors, but not of a definition.
static bool check_clang_definitions(const ToolInvocation *task, char **reason, Error *error) {
    CompileProbe probe;
    bool ran =
        probe_run(task, NULL, LIST("-S", "-emit-llvm", "-O0", "-g0", "-w"), NULL, &probe, error);
    char *text = text_slice(probe.content.data, probe.content.size);
    char *rest = text;
    while (rest && !*reason) {
        const char *line = strsep(&rest, "\n");
        if (text_starts(line, "define ") && !text_starts(line, "define internal ") &&
            names_wide_vector(line))
            *reason = text_copy("it takes wide vectors, whose registers would change");
    }
    free(text);
    probe_release(&probe);
    return ran;
}

bool abi_check(const ToolInvocation *task, const Strings *flags, char **reason, Error *error) {
    Layouts own = {0}, tuned = {0};
    bool ran = probe_layouts(task, NULL, &own, reason, error);
    if (ran)
        ran = probe_layouts(task, flags, &tuned, reason, error);
    const char *conflict = *reason ? NULL : find_conflict(&own, &tuned);
    if (conflict)
        *reason = text_format("the layout of %.200s would change", conflict);
    if (ran && !*reason && task->call->compiler_kind == COMPILER_CLANG)
        ran = check_clang_definitions(task, reason, error);
    layouts_release(&own);
    layouts_release(&tuned);
    return ran;
}
