// honecc-passes: runs pipelines on bitcode, for compile/apply.c.
//
//   honecc-passes IN.bc OUT.bc [-OPTION | PIPELINE]…
//
// The arguments take effect in order, so an option holds for the pipelines after it.
#include "ir/module.h"

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: honecc-passes IN.bc OUT.bc [-OPTION | PIPELINE]...\n", stderr);
        return 2;
    }
    Error error;
    Module *module = module_read(argv[1], &error);
    bool done = module != NULL;
    for (int i = 3; done && i < argc; i++) {
        if (argv[i][0] == '-')
            module_set_option(argv[i]);
        else if (argv[i][0])
            done = module_run(module, argv[i], &error);
    }
    done = done && module_write(module, argv[2], &error);
    if (!done)
        fprintf(stderr, "honecc-passes: %s\n", error.message);
    module_free(module);
    return !done;
}
