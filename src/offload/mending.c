#include "offload/mending.h"

#include "base/memory.h"
#include "offload/needs.h"

#include <stdlib.h>
#include <string.h>

void mending_offer(Mending *mending, Change change) {
    *APPEND(mending->changes, mending->count) = change;
}

void mending_refuse(Mending *mending, const Deed *probe, char *reason) {
    const Flow *flow = page_flow(mending->trace, mending->insight->frames[probe->frame].page,
                                 probe->directive, probe->item);
    if (!mending->reasons)
        mending->reasons = (char **)memory_new(
            (size_t)(mending->reason_count = mending->trace->count), sizeof(char *));
    char **kept = flow ? &mending->reasons[flow - mending->trace->flows] : NULL;
    if (kept && !*kept)
        *kept = reason;
    else
        free(reason);
}

void mending_release(Mending *mending) {
    for (int i = 0; i < mending->count; i++)
        change_release(&mending->changes[i]);
    for (int i = 0; i < mending->reason_count; i++)
        free(mending->reasons[i]);
    free((void *)mending->reasons);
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

static bool is_plain(const Deed *probe) {
    static const char *const odd[] = {
        "if", "device", "nowait", "depend", "use_device_ptr", "use_device_addr", NULL};
    for (int i = 0; i < probe->directive->clause_count; i++)
        if (text_among(probe->directive->clauses[i].name, odd))
            return false;
    return !probe->item->odd;
}

static bool is_scratch(const Lens *lens) {
    EACH_TOUCH(touch, lens)
    if (touch->deed->item && touch->deed->item->type != MAP_ALLOC && !touch->holder)
        return false;
    return true;
}

static const char *hindrance(const Mending *mending, const Lens *lens, const Touch *touch,
                             bool device_writes) {
    const Deed *deed = touch->deed;
    const Frame *frame = &mending->insight->frames[deed->frame];
    bool matters = device_writes || touch_is_write(touch);
    if (deed->item && deed->directive->kind > DIRECTIVE_DATA)
        return "it is also moved by hand, in %s";
    if (deed->item && !is_plain(deed))
        return "the directive in %s has a condition, a device, a modifier or nowait";
    if (deed->item &&
        (frame->where != WHERE_HOST || page_governor(frame->page, deed->at, 1U << DIRECTIVE_HOST)))
        return "several threads may map it at once, in %s";
    if (deed->item && touch_is_use(touch) && !(deed->item->type & MAP_FROM) && !is_scratch(lens) &&
        needs_is_written(mending->insight, lens, deed))
        return "the kernel in %s may write to its copy, which is then thrown away";
    if (deed->item || !matters)
        return NULL;
    if (touch->exit && deed->frame == FRAME_OUTSIDE)
        return "its address has escaped, so %s may use it";
    if (deed->act == ACT_FREE)
        return "it may be freed in %s";
    if (touch->kernel && !touch->holder)
        return "the kernel in %s uses it without mapping it";
    return !touch->kernel && touch->holder ? "the host uses it while it is mapped, in %s" : NULL;
}

char *mending_hindrance(const Mending *mending, const Lens *lens, const Touch *touch,
                        bool device_writes) {
    const char *format = hindrance(mending, lens, touch, device_writes);
    return format ? mending_blame(mending, touch, format) : NULL;
}
