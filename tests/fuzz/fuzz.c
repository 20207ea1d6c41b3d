#include "fuzz.h"

#include "util/file.h"
#include "util/memory.h"

#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name;
    Fuzz *run;
} targets[] = {
    {"options", fuzz_options},
    {"ini", fuzz_ini},
    {"call", fuzz_call},
    {"response", fuzz_response},
    {"printed", fuzz_printed},
    {"recipe", fuzz_recipe},
    {"kernels", fuzz_kernels},
    {"decision", fuzz_decision},
    {"pipeline", fuzz_pipeline},
    {"profile", fuzz_profile},
    {"tensors", fuzz_tensors},
    {"model", fuzz_model},
    {"vocabulary", fuzz_vocabulary},
    {"experience", fuzz_experience},
    {"sites", fuzz_sites},
    {"parcel", fuzz_envelope},
    {"space", fuzz_space},
    {"problem", fuzz_problem},
    {"expression", fuzz_expression},
    {"directive", fuzz_directive},
    {"result", fuzz_result},
};

static char *scratch;

static void remove_scratch(void) {
    file_remove(scratch);
    free(scratch);
}

Fuzz *fuzz_open(const char *name) {
    scratch = folder_make_temporary(&(Error){0});
    HOLD(scratch && atexit(remove_scratch) == 0 && chdir(scratch) == 0);
    for (int i = 0; i < COUNT(targets); i++)
        if (text_equal(name, targets[i].name))
            return targets[i].run;
    fuzz_fail(__FILE__, __LINE__, "there is a target of that name");
}

const char *fuzz_file(const char *name, const Buffer *content) {
    HOLD(file_write(name, buffer_text(content), content->size, &(Error){0}));
    return name;
}

bool fuzz_outcome(bool taken, const Error *error) {
    HOLD(taken || *error->message);
    return taken;
}

void fuzz_fail(const char *file, int line, const char *property) {
    printf("%s:%d: it does not hold that %s\n", file, line, property);
    fflush(stdout);
    abort();
}
