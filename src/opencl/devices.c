#include "opencl/devices.h"

#include "opencl/protocol.h"
#include "process/process.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

char *opencl_part(const char *name, Error *error) {
    char *path = path_of_part(name);
    if (file_exists(path))
        return path;
    error_set(error, ERROR_MACHINE, "this honecc was built without OpenCL");
    error_note(error, "Install ocl-icd-opencl-dev and libclang-" HONECC_LLVM_VERSION
                      "-dev, and build honecc again.");
    free(path);
    return NULL;
}

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static size_t size_at(const json_t *object, const char *key) {
    return (size_t)json_integer_value(json_object_get(object, key));
}

static Device read_device(const json_t *object) {
    char *minor, *version = (char *)text_at(object, "version");
    long major = strtol(version + strcspn(version, "0123456789"), &minor, 10);
    Device device = {(int)size_at(object, "index"),
                     text_format(DEVICE_FORMAT, text_at(object, "name"), text_at(object, "driver")),
                     text_at(object, "extensions"),
                     (int)(100 * major + 10 * strtol(minor + (*minor == '.'), NULL, 10)),
                     json_is_true(json_object_get(object, "images")),
                     size_at(object, "local_memory"),
                     size_at(object, "constant_memory"),
                     size_at(object, "largest_group")};
    for (size_t i = 0; i < 3; i++)
        device.largest_sides[i] =
            (size_t)json_integer_value(json_array_get(json_object_get(object, "largest_sides"), i));
    return device;
}

bool devices_find(Devices *devices, Error *error) {
    char *program = opencl_part("honecc-device", error);
    Buffer text = {0};
    bool asked = program && process_ask((char *const[]){program, "--list", NULL}, &text, error);
    *devices = (Devices){json_loads(buffer_text(&text), 0, NULL)};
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
    const Device *found = NULL;
    bool several = false;
    for (const Device *device = devices->items; device < devices->items + devices->count;
         device++) {
        if (!strcasestr(device->name, word) || (!*end && number < 100))
            continue;
        several |= found && !text_equal(found->name, device->name);
        found = found ? found : device;
    }
    if (found && !several)
        return found;
    error_set(error, ERROR_USAGE, "--device '%s' names %s of these:", word,
              several ? "several" : "none");
    for (int i = 0; i < devices->count; i++)
        error_note(error, "%d  %s", i, devices->items[i].name);
    return NULL;
}
