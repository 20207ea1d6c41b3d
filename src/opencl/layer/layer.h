// The OpenCL loader layer. layer.c follows an application's programs and kernels, substitute.c
// launches tuned variants in their place, and timing.c and snapshot.c take notes for a tuning.
//
// The application's own objects are never changed or wrapped, so they answer every query as before.
#pragma once

#include "recipe/kernels.h"

#include <CL/cl_layer.h>
#include <pthread.h>

// The next layer, or the driver.
extern const cl_icd_dispatch *below;

typedef struct {
    cl_program handle;
    int references; // the application's, and one for each of its kernels
    char *source, *options;
    Hash hash;
    struct VariantProgram *twins; // the programs of its variants
    int twin_count;
    pthread_mutex_t lock;
} Program;

typedef struct {
    size_t size;
    void *value; // NULL for local memory, and for a buffer that is none
    bool is_set;
} Argument;

typedef struct {
    cl_kernel handle;
    int references;
    Program *program; // NULL unless it was built from source
    char *name;
    Argument *arguments;
    int argument_count;
    unsigned edition; // grows with each change of an argument
    bool shares_memory;
    struct Overlay *swaps;
    int swap_count;
    pthread_mutex_t lock;
} Kernel;

typedef struct {
    cl_command_queue queue;
    Kernel *kernel;
    cl_device_id device;
    Range range;
    bool shifted; // it has a global offset
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
} Enqueue;

// As a recipe has it. The caller frees it.
char *layer_device_name(cl_device_id device);
// Whether any event of the application's own is yet to be set.
bool layer_has_open_events(void);

// Where a buffer lies in the one that it is a part of.
typedef struct {
    cl_mem root;
    size_t offset, size;
} Region;
// False if the argument is no buffer.
bool layer_region(const Argument *argument, Region *region);

void substitute_load(const char *folder);
bool substitute_knows(const char *kernel);
// False if the launch is to run as the application wrote it. The kernel's lock is held.
bool substitute_launch(const Enqueue *enqueue);
void substitute_forget_kernel(Kernel *kernel);
void substitute_forget_program(Program *program);

void timing_start(const char *folder);
// Waits for the times that are still on their way: now, or when the application exits.
void timing_wait(void);
void timing_wait_at_exit(void);
// Before the launch, with the kernel's lock held: gives what timing_end takes over.
struct Timed *timing_begin(const Enqueue *enqueue);
// Takes one reference to the event, which is NULL if the launch has failed.
void timing_end(struct Timed *timed, cl_event event, bool swapped);

// Writes STEM.capture and its memories. `kinds` is as in opencl/protocol.h.
void snapshot_take(const Enqueue *enqueue, const char *stem, const char *kinds);
