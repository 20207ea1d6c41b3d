// Prints what honecc reads in an object.
#include "base/text.h"
#include "elf/image.h"
#include "measure/footprint.h"

#include <stdio.h>

int main(int argc, char **argv) {
    Image image;
    Footprint footprint = {0};
    int placed = 0;
    image_open(argv[argc - 1], &image);
    image_read_symbols(&image);
    footprint_add(argv[argc - 1], &footprint);
    EACH_SYMBOL (symbol, &image)
        placed += symbol->home && text_ends(symbol->home->name, symbol->name);
    printf("%.0f bytes, %d symbols in sections\n", footprint.data, placed);
    image_release(&image);
    return 0;
}
