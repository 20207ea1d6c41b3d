// Reads a string that a device's compiler has made, to learn what macros it defines.
#include "opencl/device/driver.h"
#include "util/file.h"
#include "util/memory.h"

#include <stdlib.h>

enum { SOURCE_LIMIT = 16 << 20, TEXT_LIMIT = 1 << 20 };

static cl_int launch(cl_context context, cl_device_id device, cl_program program, char *text) {
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "honecc_probe", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, TEXT_LIMIT, text, NULL);
    cl_int status = clSetKernelArg(kernel, 0, sizeof(cl_mem), (void *)&buffer);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, TEXT_LIMIT, text, 0, NULL, NULL);
    return status;
}

// OpenCL's objects last as long as the process.
bool probe_text(int device, const char *path, const char *options, Buffer *text, Error *error) {
    cl_device_id handle = driver_device(device);
    cl_context context = clCreateContext(NULL, 1, &handle, NULL, NULL, NULL);
    Buffer source = {0};
    bool read = file_read(path, SOURCE_LIMIT, &source, error);
    buffer_format(&source,
                  "kernel void honecc_probe(global char *honecc_out) {\n"
                  "    for (int honecc_i = 0; honecc_i < %d && honecc_text[honecc_i]; honecc_i++)\n"
                  "        honecc_out[honecc_i] = honecc_text[honecc_i];\n}\n",
                  TEXT_LIMIT - 1);
    cl_program program = read ? driver_build(context, handle, source.data, options, error) : NULL;
    buffer_release(&source);
    if (!program)
        return false;
    char *answer = memory_new(TEXT_LIMIT, 1);
    cl_int status = launch(context, handle, program, answer);
    buffer_add(text, answer);
    free(answer);
    return status == CL_SUCCESS ||
           error_set(error, ERROR_PROJECT, "a launch fails with OpenCL's error %d", status);
}
