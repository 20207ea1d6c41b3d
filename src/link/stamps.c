#include "link/stamps.h"

#include "elf/archive.h"
#include "elf/stamp.h"
#include "elf/symbols.h"
#include "link/options.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>

// Compilers put the source's name first among the symbols.
static char *source_in_symbols(const Image *image) {
    const ElfSection *table = image_section_of_type(image, SHT_SYMTAB);
    if (image_symbol_count(image, table) < 2)
        return NULL;
    ImageSymbol symbol = image_symbol(image, table, 1);
    return symbol.type == STT_FILE ? text_copy(path_base(symbol.name)) : NULL;
}

static void add_object(const char *path, Mapping content, bool is_member, LinkedObjects *objects) {
    LinkedObject *object = APPEND(objects->items, objects->count);
    *object = (LinkedObject){.path = text_copy(path), .is_member = is_member};
    Stamp stamp;
    if (!stamp_read(content, &stamp)) {
        Image image;
        image_view(content, &image);
        object->source = image.type == ET_REL ? source_in_symbols(&image) : NULL;
        image_release(&image);
        return;
    }
    objects->stamped++;
    object->recipe = stamp.recipe;
    object->source = text_copy(stamp.source);
    if (is_member || !*stamp.folder)
        return;
    char *above = path_parent(path);
    object->folder = path_resolve(above, stamp.folder);
    free(above);
}

static void add_member(const char *archive, const ArchiveMember *member, LinkedObjects *objects) {
    Mapping thin;
    if (!member->path) {
        add_object(archive, member->content, true, objects);
    } else if (file_map(member->path, &thin, &(Error){0})) {
        add_object(member->path, thin, true, objects);
        mapping_release(&thin);
    }
}

static void add_file(const char *path, LinkedObjects *objects) {
    Archive archive;
    if (!archive_open(path, &archive))
        add_object(path, archive.file, false, objects);
    for (int i = 0; i < archive.count; i++)
        add_member(path, &archive.members[i], objects);
    archive_release(&archive);
}

void linked_objects_read(const CompilerCommand *call, const char *folder, LinkedObjects *objects) {
    CompilerCommand spelt;
    options_spell_out(call, folder, &spelt);
    for (int i = 1; i < spelt.arguments.count; i++) {
        char *path = call_linked_file(&spelt, i, folder);
        if (path && file_exists(path))
            add_file(path, objects);
        free(path);
    }
    call_release(&spelt);
}

void linked_objects_release(LinkedObjects *objects) {
    for (int i = 0; i < objects->count; i++) {
        free(objects->items[i].path);
        free(objects->items[i].source);
        free(objects->items[i].folder);
    }
    free(objects->items);
    *objects = (LinkedObjects){0};
}

static bool defines_main(const char *path) {
    Image image;
    image_open(path, &image);
    image_read_symbols(&image);
    bool defines = false;
    EACH_SYMBOL (symbol, &image)
        defines |= symbol_is_global_definition(symbol) && text_equal(symbol->name, "main");
    image_release(&image);
    return defines;
}

bool linked_objects_have_tuned_main(const LinkedObjects *objects) {
    for (const LinkedObject *at = objects->items; at < objects->items + objects->count; at++)
        if (at->recipe && !at->is_member && defines_main(at->path))
            return true;
    return false;
}
