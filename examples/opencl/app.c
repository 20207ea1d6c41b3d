// An ordinary OpenCL application: it launches one kernel of kernels.cl over a square, and prints a
// checksum of the result. The kernels' time goes to standard error.
//
//   cc -O2 app.c -lOpenCL -o app
//   ./app KERNEL WIDTH LAUNCHES [FILE]
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { BORDER = 4, TILE = 16, MOST_SOURCE = 1 << 16 };

static cl_int status;

static void check(const char *what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s: OpenCL error %d\n", what, status);
        exit(1);
    }
}

static cl_kernel build(cl_context context, const char *path, const char *name) {
    static char text[MOST_SOURCE];
    const char *source = text;
    FILE *file = fopen(path, "r");
    if (!file || !fread(text, 1, sizeof text - 1, file)) {
        perror(path);
        exit(1);
    }
    fclose(file);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    status = clBuildProgram(program, 0, NULL, "", NULL, NULL);
    check("building");
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(name);
    return kernel;
}

static double launch(cl_command_queue queue, cl_kernel kernel, size_t width) {
    cl_event event;
    cl_ulong start, end;
    status = clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){width, width},
                                    (size_t[]){TILE, TILE}, 0, NULL, &event);
    check("launching");
    clWaitForEvents(1, &event);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    clReleaseEvent(event);
    return 1e-9 * (double)(end - start);
}

int main(int argc, char **argv) {
    int width = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (width < TILE || width % TILE) {
        fputs("usage: app KERNEL WIDTH LAUNCHES [FILE], with a width that 16 divides\n", stderr);
        return 2;
    }
    cl_platform_id platform;
    cl_device_id device;
    status = clGetPlatformIDs(1, &platform, NULL);
    check("finding a platform");
    status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    check("finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    cl_command_queue queue =
        clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    cl_kernel kernel = build(context, argc > 4 ? argv[4] : "kernels.cl", argv[1]);

    size_t count = (size_t)(width + BORDER) * (size_t)(width + BORDER);
    float *numbers = malloc(count * sizeof *numbers);
    cl_mem buffers[3];
    for (cl_uint i = 0; numbers && i < 3; i++) {
        for (size_t k = 0; k < count; k++)
            numbers[k] = (float)((k + i) * 2654435761U % 1021) / 750;
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *numbers, numbers,
                                    &status);
        clSetKernelArg(kernel, i, sizeof(cl_mem), (void *)&buffers[i]);
    }
    if (!numbers)
        return 1;
    clSetKernelArg(kernel, 3, sizeof width, &width);

    double seconds = 0, sum = 0;
    long launches = strtol(argv[3], NULL, 10);
    for (long i = 0; i < launches; i++)
        seconds += launch(queue, kernel, (size_t)width);
    clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, count * sizeof *numbers, numbers, 0, NULL,
                        NULL);
    for (size_t k = 0; k < count; k++)
        sum += numbers[k] * (double)(k % 7 + 1);
    printf("%.17g\n", sum);
    fprintf(stderr, "%.6f s in kernels\n", seconds);
    free(numbers);
    return 0;
}
