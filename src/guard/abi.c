#include "guard/abi.h"

#include "guard/probe.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 64, NARROW_VECTOR_BITS = 128 };

// A structure, union or class, as far as its entries have been read.
typedef struct {
    bool open;
    const char *name, *first_member; // may be NULL
    Hash layout; // of its size and its members' offsets; 0 if it is only declared
} Record;

// Types may share a name, so one name may have several layouts.
typedef struct {
    Strings names;
    Hash *keys, *layouts;
    Index has_layout;
} Layouts;

typedef struct {
    Layouts *layouts;
    Record records[DEEPEST]; // by the depth of their entries
    int depth;
    bool in_member, in_bit_field;
    bool with_alignments; // two compilers would not state them alike
} Reader;

static void close_record(Record *record, Layouts *layouts) {
    if (record->open && record->layout && (record->name || record->first_member)) {
        Hash key = hash_text(hash_text(0, record->name), record->first_member);
        int count = layouts->names.count;
        *APPEND(layouts->keys, count) = key;
        count--;
        *APPEND(layouts->layouts, count) = hash_number(key, record->layout);
        index_put(&layouts->has_layout, hash_number(key, record->layout), 0);
        strings_add(&layouts->names, record->name ? record->name : record->first_member);
    }
    *record = (Record){0};
}

// A line such as " <2><4f>: Abbrev Number: 3 (DW_TAG_member)".
static void read_entry(Reader *reader, const char *line) {
    reader->depth = (int)strtol(line + strlen(" <"), NULL, 10) % DEEPEST;
    reader->in_member = reader->depth && strstr(line, "(DW_TAG_member)");
    reader->in_bit_field = false;
    close_record(&reader->records[reader->depth], reader->layouts);
    reader->records[reader->depth].open = strstr(line, "(DW_TAG_structure_type)") ||
                                          strstr(line, "(DW_TAG_union_type)") ||
                                          strstr(line, "(DW_TAG_class_type)");
}

// The two compilers describe a bit field, and the offset 0, in different ways.
static void read_attribute(Reader *reader, const char *line) {
    Record *record = &reader->records[reader->depth - reader->in_member];
    const char *value = strrchr(line, ' ');
    if (!record->open || !value)
        return;
    const char **name = reader->in_member ? &record->first_member : &record->name;
    uint64_t number = strtoull(++value, NULL, 0);
    if (strstr(line, "DW_AT_name") && !*name)
        *name = value;
    reader->in_bit_field |= strstr(line, "DW_AT_bit_size") != NULL;
    bool is_size = !reader->in_member && strstr(line, "DW_AT_byte_size");
    bool is_offset = reader->in_member && strstr(line, "DW_AT_data_member_location");
    bool is_alignment = reader->with_alignments && strstr(line, "DW_AT_alignment");
    if (is_size || is_alignment || (is_offset && number && !reader->in_bit_field))
        record->layout = hash_number(record->layout, number);
}

static void read_layouts(char *listing, bool with_alignments, Layouts *layouts) {
    Reader reader = {.layouts = layouts, .with_alignments = with_alignments};
    for (char *line; (line = strsep(&listing, "\n"));) {
        if (text_starts(line, " <"))
            read_entry(&reader, line);
        else if (text_starts(line, "    <"))
            read_attribute(&reader, line);
    }
    for (int i = 0; i < DEEPEST; i++)
        close_record(&reader.records[i], layouts);
}

static void layouts_release(Layouts *layouts) {
    strings_release(&layouts->names);
    free(layouts->keys);
    free(layouts->layouts);
    index_release(&layouts->has_layout);
}

// A compiler describes only the types that it has needed, so each side must have a layout for the
// name that the other lacks.
static const char *find_conflict(const Layouts *own, const Layouts *tuned) {
    Index unmatched = {0};
    const char *name = NULL;
    for (int i = 0; i < tuned->names.count; i++)
        if (index_get(&own->has_layout, tuned->layouts[i]) < 0)
            index_put(&unmatched, tuned->keys[i], 0);
    for (int i = 0; !name && i < own->names.count; i++)
        if (index_get(&tuned->has_layout, own->layouts[i]) < 0 &&
            index_get(&unmatched, own->keys[i]) >= 0)
            name = own->names.items[i];
    index_release(&unmatched);
    return name;
}

// Optimising would only take time. `tuned` has the plan's flags, or is NULL for the user's own
// compile. `reason` is set if the types cannot be read.
static bool describe_types(const ToolInvocation *task, const Strings *tuned, Layouts *layouts,
                           char **reason, Error *error) {
    const Plan *plan = task->plan;
    CompilerKind compiler_kind = tuned ? plan->compiler_kind : task->call->compiler_kind;
    Strings flags = {0}, arguments = {0};
    strings_add(&flags,
                compiler_kind == COMPILER_GCC ? "-femit-class-debug-always" : "-fstandalone-debug");
    if (tuned)
        strings_add_all(&flags, tuned);
    CompileProbe probe;
    bool ran = probe_run(task, tuned ? plan->program : NULL,
                         LIST("-c", "-O0", "-gdwarf-4", "-g2", "-Wpsabi"), &flags, &probe, error);
    CompileResult applied = {.succeeded = ran && probe.succeeded};
    CachedStep listing;
    strings_add_each(&arguments, "env", "LC_ALL=C", "readelf", "--debug-dump=info", probe.output,
                     NULL);
    ran = cached_run(&(ToolInvocation){task->call, plan, task->context, &applied}, &arguments,
                     &listing, error) &&
          ran;
    if (!applied.succeeded && !*reason)
        *reason = text_copy("the layout of its types cannot be read, which takes readelf and -O0");
    else if (strstr(buffer_text(&probe.diagnostics), "AVX") &&
             strstr(buffer_text(&probe.diagnostics), "[-Wpsabi]") && !*reason)
        *reason = text_copy("it passes wide vectors, whose registers would change");
    read_layouts(listing.printed.data, !plan->program, layouts);
    cached_step_release(&listing);
    compile_result_release(&applied);
    probe_release(&probe);
    strings_release(&flags);
    return ran;
}

// A vector is printed as <8 x float> or <4 x i64>, and one in a structure shows in its alignment.
static bool names_wide_vector(const char *line) {
    for (const char *at = line; (at = strchr(at, '<')); at++) {
        char *type;
        long count = strtol(at + 1, &type, 10), bits = 32;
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
    for (char *line, *rest = text; !*reason && (line = strsep(&rest, "\n"));)
        if (text_starts(line, "define ") && !text_starts(line, "define internal ") &&
            names_wide_vector(line))
            *reason = text_copy("it takes wide vectors, whose registers would change");
    free(text);
    probe_release(&probe);
    return ran;
}

bool abi_check(const ToolInvocation *task, const Strings *flags, char **reason, Error *error) {
    Layouts own = {0}, tuned = {0};
    bool ran = describe_types(task, NULL, &own, reason, error) &&
               describe_types(task, flags, &tuned, reason, error);
    const char *conflict = *reason ? NULL : find_conflict(&own, &tuned);
    if (conflict)
        *reason = text_format("the layout of %.200s would change", conflict);
    if (ran && !*reason && task->call->compiler_kind == COMPILER_CLANG)
        ran = check_clang_definitions(task, reason, error);
    layouts_release(&own);
    layouts_release(&tuned);
    return ran;
}
