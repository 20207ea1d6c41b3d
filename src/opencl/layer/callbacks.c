#include "opencl/layer/layer.h"
#include "util/memory.h"

#include <stdlib.h>

static _Thread_local int depth;

typedef struct {
    void (*notify)(cl_event, cl_int, void *);
    void *data;
} Callback;

bool callback_is_running(void) {
    return depth > 0;
}

static void call_back(cl_event event, cl_int state, void *argument) {
    Callback callback = *(Callback *)argument;
    free(argument);
    depth++;
    callback.notify(event, state, callback.data);
    depth--;
}

cl_int callback_set(cl_event event, cl_int state, void (*notify)(cl_event, cl_int, void *),
                    void *data) {
    if (!notify)
        return below->clSetEventCallback(event, state, notify, data);
    Callback *callback = memory_new(1, sizeof *callback);
    *callback = (Callback){.notify = notify, .data = data};
    cl_int status = below->clSetEventCallback(event, state, call_back, callback);
    if (status != CL_SUCCESS)
        free(callback);
    return status;
}
