#include "machine.h"

#include <stdlib.h>

void fail(const char *message) {
    fprintf(stderr, "stack: %s\n", message);
    exit(1);
}

int main(int argc, char **argv) {
    static Instruction code[MOST_INSTRUCTIONS];
    FILE *source = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!source)
        fail("usage: stack PROGRAM");
    assemble(source, code);
    fclose(source);
    execute(code);
    return 0;
}
