// Prints the fingerprint of a compiler's command line, for tests that write a recipe themselves.
#include "toolchain/command.h"

#include <stdio.h>

int main(int argc, char **argv) {
    Strings arguments = {0};
    for (int i = 1; i < argc; i++)
        strings_add(&arguments, argv[i]);
    CompilerCommand call;
    call_read(&arguments, &call);
    printf(HASH_FORMAT "\n", call.flags);
    call_release(&call);
    return 0;
}
