// The layout is: the source's name and the folder with a NUL after each, and a Footer.
#include "elf/stamp.h"

#include "elf/image.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAGIC "honecc stamp 1"

typedef struct {
    uint64_t source_size, folder_size;
    Hash recipe;
    char magic[16];
} Footer;

static bool is_object(const char *path) {
    Image image;
    image_open(path, &image);
    bool is = image.type == ET_REL;
    image_release(&image);
    return is;
}

bool stamp_append(const char *path, Stamp stamp, Error *error) {
    if (!is_object(path))
        return true;
    Footer footer = {strlen(stamp.source) + 1, strlen(stamp.folder) + 1, stamp.recipe, MAGIC};
    Buffer bytes = {0};
    buffer_append(&bytes, stamp.source, footer.source_size);
    buffer_append(&bytes, stamp.folder, footer.folder_size);
    buffer_append(&bytes, &footer, sizeof footer);
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool written = file >= 0 && write(file, bytes.data, bytes.size) == (ssize_t)bytes.size;
    if (!written)
        error_system(error, "cannot write %s", path);
    if (file >= 0)
        close(file);
    buffer_release(&bytes);
    return written;
}

bool stamp_read(Mapping object, Stamp *stamp) {
    Footer footer;
    if (object.size < sizeof footer)
        return false;
    size_t size = object.size - sizeof footer;
    memcpy(&footer, object.data + size, sizeof footer);
    if (memcmp(footer.magic, MAGIC, sizeof MAGIC) != 0 || !footer.source_size ||
        !footer.folder_size || footer.folder_size > size ||
        footer.source_size > size - footer.folder_size)
        return false;
    const char *folder = object.data + size - footer.folder_size;
    *stamp = (Stamp){footer.recipe, folder - footer.source_size, folder};
    return !folder[-1] && !object.data[size - 1];
}

Mapping stamp_remove(Mapping object) {
    Stamp stamp;
    if (stamp_read(object, &stamp))
        object.size = (size_t)(stamp.source - object.data);
    return object;
}
