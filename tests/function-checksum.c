// Prints the checksum of a function in an object, for tests that write decisions for GCC
// themselves.
#include "elf/function.h"

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    Image image;
    image_open(argv[1], &image);
    image_read_symbols(&image);
    printf(HASH_FORMAT "\n", function_checksum(&image, argv[2]));
    image_release(&image);
    return 0;
}
