// honecc-source: prints the tree of a source's functions (ast/node.h).
//
//   honecc-source [--of=HEADER] FILE FLAG…
#include "libclang/listing.h"

#include <stdio.h>

int main(int argc, char **argv) {
    const char *of = argc > 1 && text_starts(argv[1], "--of=") ? argv[1] + sizeof "--of" : NULL;
    argc -= of != NULL;
    argv += of != NULL;
    if (argc < 2) {
        fputs("usage: honecc-source [--of=HEADER] FILE FLAG...\n", stderr);
        return 2;
    }
    Buffer listing = {0};
    Error error;
    bool done =
        listing_make(argv[1], of ? of : argv[1], &(Strings){argv + 2, argc - 2}, &listing, &error);
    fputs(done ? buffer_text(&listing) : error.message, done ? stdout : stderr);
    buffer_release(&listing);
    return !done || fflush(stdout) != 0;
}
