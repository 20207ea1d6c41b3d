#include "compile/object.h"

#include "base/file.h"
#include "base/path.h"

#include <string.h>

static bool starts(const Mapping *content, const char *magic) {
    return content->size >= strlen(magic) && memcmp(content->data, magic, strlen(magic)) == 0;
}

ObjectKind object_kind(const char *path, Family family) {
    const char *section = family == FAMILY_GCC ? ".gnu.lto_.opts" : ".llvm.lto";
    Mapping content;
    Error ignored;
    if (strstr(path_base(path), ".so.") || text_ends(path, ".so") ||
        !file_map(path, &content, &ignored))
        return OBJECT_PLAIN;
    bool holds = (family == FAMILY_CLANG && starts(&content, "BC\xC0\xDE")) ||
                 (content.size && memmem(content.data, content.size, section, strlen(section) + 1));
    bool archive = starts(&content, "!<arch>");
    mapping_release(&content);
    return !holds ? OBJECT_PLAIN : archive ? OBJECT_LTO_ARCHIVE : OBJECT_LTO;
}
