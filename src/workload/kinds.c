#include "workload/kinds.h"

#include "util/memory.h"

extern const WorkloadKind workload_command, workload_server;

// The first row is the default.
static const WorkloadKind *const kinds[] = {
    &workload_command,
    &workload_server,
};

const WorkloadKind *workload_kind_find(const char *name) {
    if (!name)
        return kinds[0];
    for (int i = 0; i < COUNT(kinds); i++)
        if (text_equal(kinds[i]->name, name))
            return kinds[i];
    return NULL;
}
