// Times the OpenCL layer alone, over a driver that does nothing: setting a tuned kernel's four
// arguments and launching it. CMake builds it.
#include "opencl/protocol.h"
#include "recipe/kernels.h"
#include "util/cancel.h"
#include "util/file.h"
#include "util/path.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(readability-non-const-parameter,misc-unused-parameters)
enum { LAUNCHES = 1000000, BUFFERS = 3 };

static char objects[64];
static int object_count, variant_launches;

static cl_program create_program(cl_context context, cl_uint count, const char **texts,
                                 const size_t *sizes, cl_int *status) {
    return (cl_program)&objects[object_count++];
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *data) {
    return CL_SUCCESS;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status) {
    return (cl_kernel)&objects[object_count++];
}

static cl_int describe_kernel(cl_kernel kernel, cl_uint name, size_t room, void *value,
                              size_t *size) {
    const cl_uint count = BUFFERS + 1;
    memcpy(value, name == CL_KERNEL_NUM_ARGS ? (const void *)&count : "add", sizeof count);
    return CL_SUCCESS;
}

static cl_int describe(void *object, cl_uint name, size_t room, void *value, size_t *size) {
    return CL_SUCCESS;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    return CL_SUCCESS;
}

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t *offset, const size_t *global, const size_t *local,
                      cl_uint count, const cl_event *waits, cl_event *event) {
    variant_launches += *global == 1;
    return CL_SUCCESS;
}
// NOLINTEND(readability-non-const-parameter,misc-unused-parameters)

static const cl_icd_dispatch *load_layer(const char *recipe) {
    static cl_icd_dispatch driver = {.clCreateProgramWithSource = create_program,
                                     .clBuildProgram = build_program,
                                     .clCreateKernel = create_kernel,
                                     .clGetKernelInfo = describe_kernel,
                                     .clSetKernelArg = set_argument,
                                     .clEnqueueNDRangeKernel = enqueue};
    driver.clGetDeviceInfo = (cl_api_clGetDeviceInfo)describe;
    driver.clGetProgramInfo = (cl_api_clGetProgramInfo)describe;
    driver.clGetMemObjectInfo = (cl_api_clGetMemObjectInfo)describe;
    driver.clGetCommandQueueInfo = (cl_api_clGetCommandQueueInfo)describe;
    const cl_icd_dispatch *layer = NULL;
    char *path = path_of_helper("libhonecc-layer.so");
    void *library = dlopen(path, RTLD_NOW);
    setenv(KERNELS_VARIABLE, recipe, true);
    if (library) {
        pfn_clInitLayer init = (pfn_clInitLayer)dlsym(library, "clInitLayer");
        init(sizeof driver / sizeof(void *), &driver, &(cl_uint){0}, &layer);
    }
    free(path);
    return layer;
}

// Loads the layer with a recipe that has one tuned kernel. Returns NULL on failure.
static const cl_icd_dispatch *load_layer_with_recipe(void) {
    char *needs[] = {"r", "r", "w", "=07000000"};
    TunedKernel entry = {
        .kernel = "add",
        .device = ", driver ",
        .program = hash_text(hash_text(0, "plain"), ""),
        .launch = {.dimensions = 1, .global = {16, 1, 1}},
        .variant = {.source = "tuned",
                    .range = {.dimensions = 1, .global = {1, 1, 1}},
                    .needs = {.items = needs, .count = BUFFERS + 1}},
    };
    Error error;
    char *folder = folder_make_temporary(&error);
    if (!folder)
        return NULL;
    const cl_icd_dispatch *layer = NULL;
    if (kernels_save(&(Kernels){.items = &entry, .count = 1}, folder, &error))
        layer = load_layer(folder);
    file_remove(folder);
    free(folder);
    return layer;
}

int main(void) {
    const cl_icd_dispatch *layer = load_layer_with_recipe();
    if (!layer) {
        fputs("cannot load the layer\n", stderr);
        return 1;
    }
    cl_program program =
        layer->clCreateProgramWithSource(NULL, 1, (const char *[]){"plain"}, NULL, NULL);
    layer->clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = layer->clCreateKernel(program, "add", NULL);
    double started = clock_now();
    for (int i = 0; i < LAUNCHES; i++) {
        for (cl_uint k = 0; k < BUFFERS; k++)
            layer->clSetKernelArg(kernel, k, sizeof(cl_mem), (void *)&(char *){&objects[32 + k]});
        layer->clSetKernelArg(kernel, BUFFERS, sizeof(int), &(int){7});
        layer->clEnqueueNDRangeKernel(NULL, kernel, 1, NULL, &(size_t){16}, NULL, 0, NULL, NULL);
    }
    printf("%.2f µs a launch, with its arguments; %d of %d took the variant\n",
           1e6 * (clock_now() - started) / (double)LAUNCHES, variant_launches, LAUNCHES);
    return 0;
}
