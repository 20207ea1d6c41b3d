#include "compile/object.h"

#include "base/file.h"
#include "base/image.h"
#include "base/path.h"

#include <string.h>

#define BITCODE_MAGIC "BC\xC0\xDE"

static bool is_shared_library(const char *path) {
    return strstr(path_base(path), ".so.") || text_ends(path, ".so");
}

static bool starts(const Mapping *content, const char *magic) {
    return content->size >= strlen(magic) && memcmp(content->data, magic, strlen(magic)) == 0;
}

ObjectKind object_kind(const char *path, Family family) {
    const char *section = family == FAMILY_GCC ? ".gnu.lto_.opts" : ".llvm.lto";
    Mapping content;
    Error ignored;
    if (is_shared_library(path) || !file_map(path, &content, &ignored))
        return OBJECT_PLAIN;
    bool holds = (family == FAMILY_CLANG && starts(&content, BITCODE_MAGIC)) ||
                 (content.size && memmem(content.data, content.size, section, strlen(section) + 1));
    bool archive = starts(&content, "!<arch>");
    mapping_release(&content);
    return !holds ? OBJECT_PLAIN : archive ? OBJECT_LTO_ARCHIVE : OBJECT_LTO;
}

static int count_of(const Mapping *content, const char *text) {
    int count = 0;
    const char *end = content->data + content->size;
    for (const char *at = content->data;
         content->size && (at = memmem(at, (size_t)(end - at), text, strlen(text))); at++)
        count++;
    return count;
}

// Only ours and a module for full LTO can be told without LLVM: the latter has a flag "ThinLTO", of
// 0.
bool object_has_thin_bitcode(const char *path) {
    Mapping content;
    Error ignored;
    if (is_shared_library(path) || !file_map(path, &content, &ignored))
        return false;
    bool has = count_of(&content, BITCODE_MAGIC) >
               count_of(&content, TAGGED_MODULE) + count_of(&content, "ThinLTO");
    mapping_release(&content);
    return has;
}

// Weak functions, such as those of templates, have their own under any flags.
bool object_has_own_sections(const char *path) {
    Image image;
    image_open(path, &image);
    image_read_symbols(&image);
    bool has = false;
    for (const ImageSymbol *at = image.symbols; at < image.symbols + image.symbol_count; at++)
        has |= at->type == STT_FUNC && !at->weak && at->home &&
               text_starts(at->home->name, ".text.") && text_ends(at->home->name, at->name);
    image_release(&image);
    return has;
}
