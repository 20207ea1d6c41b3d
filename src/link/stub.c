#include "link/stub.h"

#include "compile/cache.h"
#include "link/lto.h"

#include <ctype.h>
#include <stdlib.h>

bool stub_can_name(const char *symbol) {
    for (const char *at = symbol; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_')
            return false;
    return !isdigit((unsigned char)*symbol);
}

// The stub goes through the compiler, because the assembler alone does not write the hardening
// notes. One object without those notes would remove them from the whole program.
bool stub_assemble(const Resolution *resolution, const Strings *lines, Strings *objects,
                   Error *error) {
    const ToolInvocation *task = resolution->task;
    if (!lines->count)
        return true;
    Buffer source = {0};
    for (int i = 0; i < lines->count; i++)
        buffer_format(&source, "__asm__(\"%s\");\n", lines->items[i]);
    char *path =
        cache_store(task, (Mapping){.data = source.data, .size = source.size}, ".i", error);
    buffer_release(&source);
    if (!path)
        return false;
    Strings given = {0}, arguments = {0};
    lto_add_target_arguments(resolution, &given);
    for (int i = 0; i < given.count; i++)
        if (!text_among(given.items[i], LIST("-std=*", "--std=*", "-flto*")))
            strings_add(&arguments, given.items[i]);
    call_add_quiet(task->call, &arguments);
    strings_add_each(&arguments, "-w", "-g0", "-c", "-x", "cpp-output", path, "-o", STEP_OUTPUT,
                     NULL);
    CachedStep stub;
    bool ran = cached_run(task, &arguments, &stub, error);
    strings_add(objects, stub.output);
    cached_step_release(&stub);
    strings_release(&given);
    free(path);
    return ran;
}
