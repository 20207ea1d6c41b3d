#include "offload/transform/transform.h"

#include "offload/analysis/invoke.h"
#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

void transforms_offer(Transforms *transforms, Change change) {
    *APPEND(transforms->changes, transforms->count) = change;
}

void transforms_refuse(Transforms *transforms, const Effect *probe, char *reason, int length) {
    const TraceSite *site =
        source_site(transforms->trace, transforms->program->frames[probe->frame].source,
                    probe->directive, probe->item);
    if (!transforms->reasons) {
        transforms->reason_count = transforms->trace->count;
        transforms->reasons = (char **)memory_new((size_t)transforms->reason_count, sizeof(char *));
        transforms->lengths = memory_new((size_t)transforms->reason_count, sizeof(int));
    }
    long index = site ? site - transforms->trace->sites : -1;
    if (index >= 0 && (!transforms->reasons[index] || length < transforms->lengths[index])) {
        SWAP(transforms->reasons[index], reason);
        transforms->lengths[index] = length;
    }
    free(reason);
}

void transforms_release(Transforms *transforms) {
    for (int i = 0; i < transforms->count; i++)
        change_release(&transforms->changes[i]);
    for (int i = 0; i < transforms->reason_count; i++)
        free(transforms->reasons[i]);
    free((void *)transforms->reasons);
    free(transforms->lengths);
    free(transforms->changes);
    *transforms = (Transforms){0};
}

char *transforms_explain(const Transforms *transforms, const Access *access, const char *format) {
    char *place = access_describe(transforms->program, access);
    const char *gap = strstr(format, "%s");
    char *reason = text_format("%.*s%s%s", (int)(gap - format), format, place, gap + 2);
    free(place);
    return reason;
}

bool transforms_device_writes(const AccessSet *accesses) {
    EACH_ACCESS (access, accesses)
        if (access->kernel && access_is_write(access))
            return true;
    return false;
}

bool transforms_prove(const Transforms *transforms, Additions *plans, int count, Error *error) {
    if (!count)
        return true;
    Probes table = probes_describe(transforms->program);
    bool ok = analysis_prove(transforms->program, plans, count, &table, error);
    free(table.items);
    return ok;
}

static char *place_of(const ProgramEffects *program, const Probe *probe) {
    char *real = realpath(probe->file, NULL), *place = NULL;
    EACH_SOURCE (source, program)
        if (!place && text_equal(source->path, real) && source_offset(source, probe->line, 1) >= 0)
            place = program_effects_place(program, source, source_offset(source, probe->line, 1));
    free(real);
    return place ? place : text_copy("code outside the project");
}

char *transforms_refusal(const Transforms *transforms, const Additions *plan, int proposal) {
    // The text before and after the location.
    static const char *const messages[][2] = {
        [REFUSAL_HOST_READ] = {"the host uses it in ", ", where no update can stand"},
        [REFUSAL_DEVICE_READ] = {"the kernel in ", " would then not see what it sees now"},
        [REFUSAL_UNMAPPED] = {"the kernel in ", " uses it without mapping it"},
        [REFUSAL_CALL] = {" in ", " may use it"},
        [REFUSAL_OMITTED] = {"code that the preprocessor leaves out, in ", ", may use it"},
        [REFUSAL_FREED] = {"it may be freed in ", ""},
        [REFUSAL_OTHER_SECTION] = {"", " may map another part of it, or another of its kind"},
        [REFUSAL_CHANGED] = {"its pointer or its bounds may change before ", ""},
        [REFUSAL_INVALID] =
            {"a path from ",
             " on skips its kernels, and its pointer or length may then be invalid"},
        [REFUSAL_IRREGULAR] =
            {"", " maps it with a condition, a device or a modifier, or in several threads"},
        [REFUSAL_DEFERRED] = {"", " uses it with nowait, or in a task"},
        [REFUSAL_STILL_MAPPED] = {"it may still be on the device after ", ""},
        [REFUSAL_TOO_COMPLEX] = {"it has too many names, or too many paths lead to ", ""},
    };
    const Probe *probe = additions_answer(plan, proposal);
    if (plan->broken || !probe)
        return text_copy("it has no name where it would be mapped");
    if (probe->refusal == REFUSAL_SHARED)
        return text_copy("another array of the region may be the same");
    if (!probe->refusal)
        return NULL;
    char *place = place_of(transforms->program, probe), *reason;
    const char *const *message = messages[probe->refusal];
    bool is_named = *probe->callee && !text_starts(probe->callee, "_Z");
    if (probe->refusal == REFUSAL_CALL)
        reason =
            text_format("its address has escaped, so the call%s%s%s%s%s", is_named ? " of " : "",
                        is_named ? probe->callee : "", message[0], place, message[1]);
    else
        reason = text_format("%s%s%s", message[0], place, message[1]);
    free(place);
    return reason;
}
