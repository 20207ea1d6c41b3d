// Copies standard input to standard output, without the stamp that the launcher gives an object.
#include "elf/stamp.h"

#include <stdio.h>

int main(void) {
    Buffer content = {0};
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, stdin)) > 0;) {
        buffer_append(&content, block, size);
        if (size < sizeof block)
            break;
    }
    Mapping object = stamp_remove((Mapping){buffer_text(&content), content.size});
    bool written = fwrite(object.data, 1, object.size, stdout) == object.size;
    buffer_release(&content);
    return !written;
}
