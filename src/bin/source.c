// honecc-source: prints the tree of a source's functions (ast/node.h).
//
//   honecc-source [--of=HEADER] FILE FLAG…
#include "libclang/listing.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    const char *header = NULL;
    if (argc > 1 && text_starts(argv[1], "--of=")) {
        header = argv[1] + strlen("--of=");
        argc--;
        argv++;
    }
    if (argc < 2) {
        fputs("usage: honecc-source [--of=HEADER] FILE FLAG...\n", stderr);
        return 2;
    }
    const Strings flags = {.items = argv + 2, .count = argc - 2};
    Buffer listing = {0};
    Error error;
    bool done = listing_make(argv[1], header ? header : argv[1], &flags, &listing, &error);
    if (done)
        fputs(buffer_text(&listing), stdout);
    else
        fputs(error.message, stderr);
    buffer_release(&listing);
    return !done || fflush(stdout) != 0;
}
