// The OpenCL loader layer. layer.c tracks an application's programs and kernels, substitute.c
// launches tuned variants in their place, and timing.c and snapshot.c record launches for a tuning.
// macros.c checks that a variant was made from the program that the driver sees, and callbacks.c
// knows when a launch comes from an event's callback.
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
    struct VariantProgram *variants; // the programs of its variants
    int variant_count;
    pthread_mutex_t lock;
} Program;

typedef struct {
    size_t size;
    void *value; // NULL for local memory and for a null buffer
    bool is_set;
} KernelArgument;

typedef struct {
    cl_kernel handle;
    int references;
    Program *program; // NULL unless it was built from source
    char *name;
    KernelArgument *arguments;
    int argument_count;
    unsigned generation; // grows with each change of an argument
    bool shares_memory;
    struct Substitution *substitutions;
    int substitution_count;
    pthread_mutex_t lock;
} Kernel;

typedef struct {
    cl_command_queue queue;
    Kernel *kernel;
    cl_device_id device;
    Range range;
    bool has_offset; // a global offset
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
} Enqueue;

// Returns the device's name as a recipe spells it. The caller frees it.
char *layer_device_name(cl_device_id device);
// Whether any user event of the application is yet to be set.
bool layer_has_open_events(void);

// Whether this thread is in one of the application's event callbacks, where nothing may block or
// build.
bool callback_is_running(void);
cl_int callback_set(cl_event event, cl_int state, void (*notify)(cl_event, cl_int, void *),
                    void *data);

// Where a sub-buffer lies in its parent. An ordinary buffer is its own root.
typedef struct {
    cl_mem root;
    size_t offset, size;
} BufferRegion;
// Returns false if the argument is no buffer.
bool layer_region(const KernelArgument *argument, BufferRegion *region);
bool layer_regions_overlap(const BufferRegion *a, const BufferRegion *b);

// A variant is made from a source whose macros were expanded during the tuning. If the driver adds
// macros of its own, the variant is no longer the same program as the application's.

// Appends the options that drivers take from the environment, each after a space.
void macros_add_driver_options(Buffer *options);
// Whether the driver defines none of the names that the source tests, apart from those that a
// tuning knows: the ones in the options, and OpenCL's own.
bool macros_are_as_tuned(const Program *program, cl_device_id device);

void substitute_load(const char *folder);
bool substitute_knows(const char *kernel);
// Returns false if the application's own launch must run. The caller holds the kernel's lock.
bool substitute_launch(const Enqueue *enqueue);
void substitute_forget_kernel(Kernel *kernel);
void substitute_forget_program(Program *program);

void timing_start(const char *folder);
// These wait for the times that the driver has yet to report: now, or when the application exits.
void timing_wait(void);
void timing_wait_at_exit(void);
// Counts further work that those wait for.
void timing_add_pending(int change);
// Call this before the launch, with the kernel's lock held. timing_end takes ownership of the
// result.
struct TimedLaunch *timing_begin(const Enqueue *enqueue);
// Takes one reference to the event, which is NULL if the launch has failed.
void timing_end(struct TimedLaunch *timed, cl_event event, bool substituted);

// Writes STEM.capture and its memories. `kinds` is as in opencl/protocol.h.
void snapshot_take(const Enqueue *enqueue, const char *stem, const char *kinds);
