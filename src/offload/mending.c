#include "offload/mending.h"

#include "base/memory.h"
#include "offload/analysis.h"

#include <stdlib.h>
#include <string.h>

void mending_offer(Mending *mending, Change change) {
    *APPEND(mending->changes, mending->count) = change;
}

void mending_refuse(Mending *mending, const Deed *probe, char *reason, int length) {
    const Flow *flow = page_flow(mending->trace, mending->insight->frames[probe->frame].page,
                                 probe->directive, probe->item);
    if (!mending->reasons) {
        mending->reason_count = mending->trace->count;
        mending->reasons = (char **)memory_new((size_t)mending->reason_count, sizeof(char *));
        mending->lengths = memory_new((size_t)mending->reason_count, sizeof(int));
    }
    long index = flow ? flow - mending->trace->flows : -1;
    if (index >= 0 && (!mending->reasons[index] || length < mending->lengths[index])) {
        SWAP(mending->reasons[index], reason);
        mending->lengths[index] = length;
    }
    free(reason);
}

void mending_release(Mending *mending) {
    for (int i = 0; i < mending->count; i++)
        change_release(&mending->changes[i]);
    for (int i = 0; i < mending->reason_count; i++)
        free(mending->reasons[i]);
    free((void *)mending->reasons);
    free(mending->lengths);
    free(mending->changes);
    *mending = (Mending){0};
}

char *mending_blame(const Mending *mending, const Touch *touch, const char *format) {
    char *place = touch_describe(mending->insight, touch);
    const char *gap = strstr(format, "%s");
    char *reason = text_format("%.*s%s%s", (int)(gap - format), format, place, gap + 2);
    free(place);
    return reason;
}

bool mending_device_writes(const Lens *lens) {
    EACH_TOUCH(touch, lens)
    if (touch->kernel && touch_is_write(touch))
        return true;
    return false;
}

bool mending_prove(const Mending *mending, Additions *plans, int count, Error *error) {
    Probes table = probes_describe(mending->insight);
    bool done = !count || analysis_prove(mending->insight, plans, count, &table, error);
    free(table.items);
    return done;
}

static char *place_of(const Insight *insight, const Probe *probe) {
    char *real = realpath(probe->file, NULL), *place = NULL;
    EACH_PAGE(page, insight)
    if (!place && text_equal(page->path, real) && page_offset(page, probe->line, 1) >= 0)
        place = insight_place(insight, page, page_offset(page, probe->line, 1));
    free(real);
    return place ? place : text_copy("code outside the project");
}

char *mending_refusal(const Mending *mending, const Additions *plan, int proposal) {
    static const char *const words[][2] = {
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
    char *place = place_of(mending->insight, probe), *reason;
    const char *const *own = words[probe->refusal];
    bool is_named = *probe->callee && !text_starts(probe->callee, "_Z");
    if (probe->refusal == REFUSAL_CALL)
        reason =
            text_format("its address has escaped, so the call%s%s%s%s%s", is_named ? " of " : "",
                        is_named ? probe->callee : "", own[0], place, own[1]);
    else
        reason = text_format("%s%s%s", own[0], place, own[1]);
    free(place);
    return reason;
}
