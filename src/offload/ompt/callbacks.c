// The OMPT tool: turns the runtime's callbacks into events (offload/events.h).
#include "offload/ompt/content_hash.h"
#include "offload/ompt/event_log.h"
#include "offload/ompt/interpose.h"
#include "util/export.h"
#include "util/text.h"

#include <omp-tools.h>
#include <stdlib.h>
#include <string.h>

// All ones are a NaN as `float` and as `double`, and -1 as an integer.
enum { POISON = 0xff, MOST_DEVICES = 256 };

// The type of each device that the runtime has announced. It never announces the host, whose number
// is either -1 or the number of devices.
static char types[MOST_DEVICES][128];
static bool poisons;
static _Thread_local uint64_t started;
static _Thread_local int current_device;

static const char *type_of(int device) {
    return device >= 0 && device < MOST_DEVICES ? types[device] : "";
}

static void on_device(int number, const char *type, ompt_device_t *device,
                      ompt_function_lookup_t lookup, const char *documentation) {
    (void)device, (void)lookup, (void)documentation;
    if (number < 0 || number >= MOST_DEVICES)
        return;
    // The runtime frees its own copy.
    strncpy(types[number], type && *type ? type : "unknown", sizeof *types - 1);
    event_log_add((Event){
        .kind = EVENT_DEVICE, .device = (int16_t)number, .name = event_log_text(types[number])});
}

// A runtime may report the beginning and the end of an operation by one callback.
static bool has_ended(ompt_scope_endpoint_t endpoint, Event *event) {
    event->end = event_log_now();
    if (endpoint != ompt_scope_end)
        started = event->end;
    event->start = started;
    return endpoint != ompt_scope_begin;
}

static EventKind kind_of(ompt_target_data_op_t operation, int to_device) {
    switch (operation) {
    case ompt_target_data_alloc:
    case ompt_target_data_alloc_async:
        return EVENT_ALLOCATION;
    case ompt_target_data_delete:
    case ompt_target_data_delete_async:
        return EVENT_RELEASE;
    case ompt_target_data_transfer_to_device:
    case ompt_target_data_transfer_to_device_async:
        return EVENT_TO;
    case ompt_target_data_transfer_from_device:
    case ompt_target_data_transfer_from_device_async:
        // The runtime reports a copy between two devices as a copy from a device too.
        return *type_of(to_device) ? EVENT_ACROSS : EVENT_FROM;
    default:
        return EVENT_NONE;
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static void on_data(ompt_scope_endpoint_t endpoint, ompt_data_t *task, ompt_data_t *target,
                    ompt_id_t *id, ompt_target_data_op_t operation, void *from, int from_device,
                    void *to, int to_device, size_t bytes, const void *caller) {
    (void)task, (void)target, (void)id;
    EventKind kind = kind_of(operation, to_device);
    bool leaves = kind == EVENT_FROM || kind == EVENT_RELEASE;
    Event event = {.kind = (uint8_t)kind,
                   .device = (int16_t)(leaves ? from_device : to_device),
                   .host = (uintptr_t)(leaves ? to : from),
                   .address = (uintptr_t)(leaves ? from : to),
                   .bytes = bytes};
    if (!has_ended(endpoint, &event) || kind == EVENT_NONE)
        return;
    bool on_host = text_equal(type_of(event.device), HOST_DEVICE);
    interpose_describe(&event, caller);
    if (kind == EVENT_TO)
        event.content = content_hash(event.host, bytes);
    if (kind == EVENT_ACROSS)
        event.content = (uint64_t)from_device;
    if (kind == EVENT_ALLOCATION && to && on_host && poisons)
        memset(to, POISON, bytes);
    event_log_add(event);
    if (kind == EVENT_FROM)
        interpose_await(&event, on_host);
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *target,
                      const void *caller) {
    (void)kind, (void)task, (void)target_task, (void)target, (void)caller;
    if (endpoint != ompt_scope_end)
        current_device = device;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static void on_submit(ompt_scope_endpoint_t endpoint, ompt_data_t *target, ompt_id_t *id,
                      unsigned teams) {
    (void)target, (void)id, (void)teams;
    Event event = {.kind = EVENT_KERNEL, .device = (int16_t)current_device};
    if (!has_ended(endpoint, &event))
        return;
    interpose_describe(&event, NULL);
    event.bytes = interpose_trips();
    event_log_add(event);
}

static int initialise(ompt_function_lookup_t lookup, int host, ompt_data_t *data) {
    (void)host, (void)data;
    poisons = getenv(POISON_VARIABLE) != NULL;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    set(ompt_callback_device_initialize, (ompt_callback_t)on_device);
    set(ompt_callback_target_data_op_emi, (ompt_callback_t)on_data);
    set(ompt_callback_target_emi, (ompt_callback_t)on_target);
    set(ompt_callback_target_submit_emi, (ompt_callback_t)on_submit);
    return 1;
}

static void finalise(ompt_data_t *data) {
    (void)data;
}

EXPORTED ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    static ompt_start_tool_result_t tool = {.initialize = initialise, .finalize = finalise};
    (void)version, (void)runtime;
    return event_log_is_wanted() ? &tool : NULL;
}
