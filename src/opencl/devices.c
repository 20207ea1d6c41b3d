#include "opencl/devices.h"

#include "launcher/layer.h"
#include "opencl/protocol.h"
#include "process/process.h"
#include "util/memory.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static size_t size_at(const json_t *object, const char *key) {
    return (size_t)json_integer_value(json_object_get(object, key));
}

// Returns 120 for "OpenCL 1.2".
static int parse_version(const char *text) {
    char *rest;
    long major = strtol(text + strcspn(text, "0123456789"), &rest, 10);
    if (*rest == '.')
        rest++;
    return (int)(100 * major + 10 * strtol(rest, NULL, 10));
}

static Device read_device(const json_t *object) {
    Device device = {
        .index = (int)size_at(object, "index"),
        .name = text_format(DEVICE_FORMAT, text_at(object, "name"), text_at(object, "driver")),
        .extensions = text_at(object, "extensions"),
        .version = parse_version(text_at(object, "version")),
        .images = json_is_true(json_object_get(object, "images")),
        .compute_units = size_at(object, "compute_units"),
        .local_memory = size_at(object, "local_memory"),
        .constant_memory = size_at(object, "constant_memory"),
        .largest_group = size_at(object, "largest_group")};
    for (size_t i = 0; i < 3; i++)
        device.largest_sides[i] =
            (size_t)json_integer_value(json_array_get(json_object_get(object, "largest_sides"), i));
    return device;
}

bool devices_find(Devices *devices, Error *error) {
    *devices = (Devices){0};
    char *program = opencl_part("honecc-device", error);
    if (!program)
        return false;
    Buffer text = {0};
    bool asked = process_output((char *const[]){program, "--list", NULL}, &text, error);
    devices->listing = json_loads(buffer_text(&text), 0, NULL);
    for (size_t i = 0; i < json_array_size(devices->listing); i++)
        *APPEND(devices->items, devices->count) = read_device(json_array_get(devices->listing, i));
    buffer_release(&text);
    free(program);
    if (!asked || devices->count)
        return asked;
    error_set(error, ERROR_MACHINE, "this machine has no OpenCL platform");
    return error_note(
        error, "Install your GPU's OpenCL driver, or for the CPU: apt-get install pocl-opencl-icd");
}

void devices_release(Devices *devices) {
    for (int i = 0; i < devices->count; i++)
        free(devices->items[i].name);
    free(devices->items);
    json_decref(devices->listing);
    *devices = (Devices){0};
}

const Device *devices_named(const Devices *devices, const char *name) {
    for (int i = 0; i < devices->count; i++)
        if (text_equal(devices->items[i].name, name))
            return &devices->items[i];
    return NULL;
}

const Device *devices_pick(const Devices *devices, const char *word, Error *error) {
    char *end;
    long number = strtol(word, &end, 10);
    if (!*end && number >= 0 && number < devices->count)
        return &devices->items[number];
    // A small number is a wrong index, and no part of a name.
    bool is_index = !*end && number < 100;
    const Device *found = NULL;
    bool several = false;
    for (const Device *device = devices->items; device < devices->items + devices->count;
         device++) {
        if (is_index || !strcasestr(device->name, word))
            continue;
        if (!found)
            found = device;
        else if (!text_equal(found->name, device->name))
            several = true;
    }
    if (found && !several)
        return found;
    error_set(error, ERROR_USAGE, "--device '%s' names %s of these:", word,
              several ? "several" : "none");
    for (int i = 0; i < devices->count; i++)
        error_note(error, "%d  %s", i, devices->items[i].name);
    return NULL;
}
