#include "opencl/device/driver.h"

#include "opencl/capture.h"
#include "toolchain/response_file.h"
#include "util/memory.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 32, MOST_DEVICES = 256, LOG_LIMIT = 600 };

cl_device_id driver_device(int index) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS; i++) {
        cl_device_id devices[MOST_DEVICES];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count);
        if (index < (int)count && index < MOST_DEVICES)
            return devices[index];
        index -= (int)count;
    }
    return NULL;
}

cl_device_id driver_device_named(const char *name) {
    for (int i = 0; driver_device(i); i++) {
        char own[512] = "", driver[512] = "";
        clGetDeviceInfo(driver_device(i), CL_DEVICE_NAME, sizeof own - 1, own, NULL);
        clGetDeviceInfo(driver_device(i), CL_DRIVER_VERSION, sizeof driver - 1, driver, NULL);
        char *full = text_format(DEVICE_FORMAT, own, driver);
        bool is_it = text_equal(full, name);
        free(full);
        if (is_it)
            return driver_device(i);
    }
    return NULL;
}

// Replaces the error with the first one in the build's log, if there is a log.
static void quote_build_log(cl_program program, cl_device_id device, Error *error) {
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = memory_new(size + 1, 1);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *first = strstr(log, "error") ? strstr(log, "error") : log;
    size_t length = strcspn(first, "\n");
    if (strstr(log, OTHER_MACROS))
        error_set(error, ERROR_PROJECT, OTHER_MACROS);
    else if (length)
        error_set(error, ERROR_PROJECT, "its build fails: %.*s",
                  (int)(length < LOG_LIMIT ? length : LOG_LIMIT), first);
    free(log);
}

// Returns the program if `status` tells of success, and else releases it.
static cl_program check_build(cl_program program, cl_device_id device, cl_int status,
                              Error *error) {
    if (status == CL_SUCCESS)
        return program;
    error_set(error, ERROR_PROJECT, "its build fails with OpenCL's error %d", status);
    if (program) {
        quote_build_log(program, device, error);
        clReleaseProgram(program);
    }
    return NULL;
}

static cl_program compile_part(cl_context context, cl_device_id device, const char *source,
                               const char *macros, const char *options, Error *error) {
    Strings words = {0};
    Buffer all = {0};
    response_split(macros, &words);
    for (int i = 0; i < words.count; i++)
        buffer_format(&all, strchr(words.items[i], ' ') ? "\"%s\" " : "%s ", words.items[i]);
    buffer_add(&all, options);
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    if (program)
        status =
            clCompileProgram(program, 1, &device, buffer_text(&all), 0, NULL, NULL, NULL, NULL);
    buffer_release(&all);
    strings_release(&words);
    return check_build(program, device, status, error);
}

static cl_program link_parts(cl_context context, cl_device_id device, const char *source,
                             const char *options, Error *error) {
    Strings parts = {0};
    capture_split_parts(source, &parts);
    cl_program *objects = (cl_program *)memory_new((size_t)parts.count, sizeof(cl_program));
    int count = 0;
    for (int i = 0; i < parts.count && i == 2 * count; i += 2) {
        objects[count] =
            compile_part(context, device, parts.items[i + 1], parts.items[i], options, error);
        count += objects[count] != NULL;
    }
    cl_program program = NULL;
    if (2 * count == parts.count) {
        cl_int status;
        program =
            clLinkProgram(context, 1, &device, NULL, (cl_uint)count, objects, NULL, NULL, &status);
        program = check_build(program, device, status, error);
    }
    for (int i = 0; i < count; i++)
        clReleaseProgram(objects[i]);
    free((void *)objects);
    strings_release(&parts);
    return program;
}

cl_program driver_build(cl_context context, cl_device_id device, const char *source,
                        const char *options, Error *error) {
    if (text_starts(source, PART_LINE))
        return link_parts(context, device, source, options, error);
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    if (program)
        status = clBuildProgram(program, 1, &device, options, NULL, NULL);
    return check_build(program, device, status, error);
}

cl_int driver_launch(cl_command_queue queue, cl_kernel kernel, const Range *range,
                     const size_t *offset, double *seconds) {
    cl_event event = NULL;
    cl_ulong start = 0, end = 0;
    cl_int status =
        clEnqueueNDRangeKernel(queue, kernel, (cl_uint)range->dimensions, offset, range->global,
                               *range->local ? range->local : NULL, 0, NULL, &event);
    if (status == CL_SUCCESS) {
        status = clWaitForEvents(1, &event);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        clReleaseEvent(event);
    }
    *seconds = start && start < end ? 1e-9 * (double)(end - start) : 0;
    return status;
}

cl_int driver_fill_with_zeros(cl_command_queue queue, cl_mem buffer, size_t size) {
    return clEnqueueFillBuffer(queue, buffer, &(char){0}, 1, 0, size, 0, NULL, NULL);
}

static json_t *text_of(cl_device_id device, cl_device_info name) {
    size_t size = 0;
    clGetDeviceInfo(device, name, 0, NULL, &size);
    char *text = memory_new(size + 1, 1);
    clGetDeviceInfo(device, name, size, text, NULL);
    json_t *string = json_string(text);
    free(text);
    return string ? string : json_string("");
}

// Reads an integer of any width, which relies on a little-endian host.
static json_int_t number_of(cl_device_id device, cl_device_info name) {
    json_int_t number = 0;
    clGetDeviceInfo(device, name, sizeof number, &number, NULL);
    return number;
}

static const char *type_name(cl_device_id device) {
    json_int_t type = number_of(device, CL_DEVICE_TYPE);
    if (type & CL_DEVICE_TYPE_GPU)
        return "GPU";
    return type & CL_DEVICE_TYPE_CPU ? "CPU" : "accelerator";
}

static json_t *describe(cl_device_id device, int index) {
    static const struct {
        const char *key;
        cl_device_info name;
    } texts[] = {{"name", CL_DEVICE_NAME},
                 {"driver", CL_DRIVER_VERSION},
                 {"version", CL_DEVICE_VERSION},
                 {"extensions", CL_DEVICE_EXTENSIONS}},
      numbers[] = {{"compute_units", CL_DEVICE_MAX_COMPUTE_UNITS},
                   {"global_memory", CL_DEVICE_GLOBAL_MEM_SIZE},
                   {"local_memory", CL_DEVICE_LOCAL_MEM_SIZE},
                   {"constant_memory", CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE},
                   {"largest_buffer", CL_DEVICE_MAX_MEM_ALLOC_SIZE},
                   {"largest_group", CL_DEVICE_MAX_WORK_GROUP_SIZE}};
    cl_platform_id platform = NULL;
    char platform_name[256] = "";
    size_t sides[16] = {0};
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), (void *)&platform, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL);
    json_t *object = json_pack("{s:i,s:s,s:s,s:b,s:[I,I,I]}", "index", index, "platform",
                               platform_name, "type", type_name(device), "images",
                               number_of(device, CL_DEVICE_IMAGE_SUPPORT) != 0, "largest_sides",
                               (json_int_t)sides[0], (json_int_t)sides[1], (json_int_t)sides[2]);
    for (int i = 0; i < COUNT(texts); i++)
        json_object_set_new(object, texts[i].key, text_of(device, texts[i].name));
    for (int i = 0; i < COUNT(numbers); i++)
        json_object_set_new(object, numbers[i].key,
                            json_integer(number_of(device, numbers[i].name)));
    return object;
}

void driver_list(Buffer *text) {
    json_t *list = json_array();
    for (int i = 0; driver_device(i); i++)
        json_array_append_new(list, describe(driver_device(i), i));
    char *printed = json_dumps(list, 0);
    buffer_add(text, printed);
    free(printed);
    json_decref(list);
}
