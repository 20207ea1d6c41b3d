// Prints what honecc reads in an object.
#include "elf/image.h"
#include "measure/elf_size.h"
#include "util/text.h"

#include <stdio.h>

int main(int argc, char **argv) {
    Image image;
    ElfSize elf_size = {0};
    int placed = 0;
    image_open(argv[argc - 1], &image);
    image_read_symbols(&image);
    elf_size_add(argv[argc - 1], &elf_size);
    EACH_SYMBOL (symbol, &image)
        placed += symbol->home && text_ends(symbol->home->name, symbol->name);
    printf("%.0f bytes, %d symbols in sections\n", elf_size.data, placed);
    image_release(&image);
    return 0;
}
