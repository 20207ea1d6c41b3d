// The OpenCL loader layer.
//
// layer.c follows an application's kernels, and programs.c their programs, with the help of
// includes.c and pyopencl.c. substitute.c launches tuned variants in their place, which it gets
// from binaries.c and builder.c, guards with macros.c, and at new sizes checks with online.c and
// dry_run.c. timing.c and snapshot.c record launches for a tuning, and calls.c traces builds,
// copies and waits. callbacks.c knows when a launch comes from a callback.
//
// No object of the application's is wrapped, and only its queues are changed.
#pragma once

#include "opencl/cache.h"
#include "recipe/kernels.h"

#include <CL/cl_layer.h>
#include <pthread.h>

// The next layer, or the driver.
extern const cl_icd_dispatch *below;

// layer.c

// Runs the work on a thread that takes none of the application's signals, if there can be one. Even
// a millisecond is 1% of a short application.
void layer_run_aside(void *(*work)(void *), void *argument);

// Returns our record of a program or kernel, or NULL.
void *layer_find(const void *handle);
// Returns true, and forgets the handle, when no reference is left.
bool layer_add_references(const void *handle, void *record, int *references, int change);

typedef struct {
    cl_program handle;
    int references; // the application's, and one for each of its kernels
    char *given;    // the source as the application gave it, or NULL
    Hash binary;    // of a program that is made from one binary
    size_t binary_size;
    // Its build sets these. The source has its headers written in.
    char *source, *options;
    Hash hash;                       // 0 unless it can be tuned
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
    Program *program; // NULL unless its source is known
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
    size_t offset[3];
    bool has_offset;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
    cl_event own_event;              // for `event`, if only the layer wants one
    struct Observation *observation; // if the launch is timed for online.c
    cl_event *reads; // of a capture; they then stand for the `waits`, which they wait for
    int read_count;
} Enqueue;

// Returns the device's name as a recipe spells it. The caller frees it.
char *layer_device_name(cl_device_id device);
// Whether the application may set arguments in a way that passes no layer.
bool layer_is_bypassed(void);

// programs.c

void programs_attach(cl_icd_dispatch *table);
void program_refer(Program *program, int change);
// Returns the record of a program whose source is known, or NULL.
Program *program_with_source(cl_program handle);

// includes.c

// Returns the source with the text of each header in place of its #include. `headers` alternate
// between names and texts, and go before the files. An #include that cannot be resolved beyond
// doubt stays, or becomes an #error. Returns NULL if the text would be too large.
char *includes_expand(const char *source, const char *options, const Strings *headers);

// pyopencl.c

// Returns the source from which PyOpenCL's cache has made this binary, or NULL.
char *pyopencl_source(Hash binary, size_t size);
// Removes the line with which PyOpenCL makes each of its sources unique.
void pyopencl_strip(char *source);

// callbacks.c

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

// macros.c
//
// A variant is made from a source whose macros were expanded during the tuning. If the driver adds
// macros of its own, the variant is no longer the same program as the application's.

// Appends the macros that drivers take from the environment, each after a space.
void macros_add_driver_options(Buffer *options);
// Extends the hash with all options that drivers take from the environment.
Hash macros_hash_driver_options(Hash hash);
// Appends directives that fail unless the driver's macros are as in the kernel's tuning.
void macros_add_guards(const Program *program, const TunedKernel *entry, Buffer *source);

// binaries.c

// One variant, as it is to be launched.
typedef struct {
    const TunedKernel *entry;
    const Variant *variant;
    cl_device_id device;
    const Range *range;
    bool has_offset;
    const char *values; // the directives that specialise it, or ""
} VariantUse;

#define BEING_BUILT "their variants were still being built"

// Returns why the variant's program cannot be loaded now, or NULL. If need be, has it built by
// another process.
const char *binaries_request(Program *program, const VariantUse *use);
// Returns the program after such a request, or NULL.
cl_program binaries_load(Program *program, const VariantUse *use);
// Tells apart the launches of one variant for which a driver may compile it separately.
Hash binaries_form(const VariantUse *use);
// Returns the file of a program that has been asked for and has not failed, or NULL. The caller
// frees it.
char *binaries_path(Program *program, const VariantUse *use);
void binaries_forget(Program *program);

// builder.c

// Has honecc-device build a variant into the file `result`. Returns false if it cannot be asked.
bool builder_request(const Buffer *request, const char *result);
// Whether that waits for the build to end.
bool builder_is_awaited(void);
// These are for the application's exit. The first takes the descriptors over, and the second starts
// all processes that are still due.
void builder_add_dry_run(int input, int lock);
void builder_finish(void);

// dry_run.c

// Keeps dry runs off the machine until this process ends.
void dry_run_hold_off(void);
// Returns the kind of each argument, as in a TunedKernel, or NULL if there can be no dry run.
const char *dry_run_kinds(const Kernel *kernel, const TunedKernel *entry);
bool dry_run_is_buffer(char kind);
// Describes a launch whose time is to go to the file `costs`, and sets the form that will run once
// it is built. Returns NULL if there can be no dry run.
struct json_t *dry_run_describe(const Enqueue *enqueue, VariantUse use, const char *costs,
                                KernelForm *form);
// A launch that is `single` was the only one of its size.
void dry_run_request(const struct json_t *launches);

// online.c

#define BEING_TIMED "their variants were not yet known to be faster at this size"
#define NEVER_TIMED "their variants have not been timed at this size, which takes your data"

// Returns why the original is to run in place of a general variant, or NULL. `variant` is the form
// that is built, or FORM_ORIGINAL if none is. May set the launch's `observation`, which must then
// be passed on, with its event or NULL.
const char *online_choose(Enqueue *enqueue, const VariantUse *use, KernelForm variant);
void online_observe(struct Observation *observation, cl_event event, bool substituted);
// Keeps the times, at the application's exit, and asks for dry runs. Returns false if all launches
// were too short for that.
bool online_finish(void);

// queues.c

// Has the application's queues time their commands: `always`, or if the recipe has general
// variants.
void queues_attach(cl_icd_dispatch *table, bool always);
// Gets the start and end of a command that has ended. Returns false if the driver has none.
bool layer_event_times(cl_event event, cl_ulong times[2]);

// substitute.c

// Starts to read the recipe, while the driver starts.
void substitute_load(const char *folder);
bool substitute_knows(const char *kernel);
bool substitute_has_general_variants(void);
// Returns false if the application's own launch must run. The caller holds the kernel's lock.
bool substitute_launch(Enqueue *enqueue);
void substitute_forget_kernel(Kernel *kernel);

// timing.c

void timing_start(const char *folder);
// These wait for the times that the driver has yet to report: now, or when the application exits.
void timing_wait(void);
void timing_wait_at_exit(void);
// Counts further work that those wait for.
void timing_add_pending(int change);
// The same for work that is sure to end, for which they wait without a limit.
void timing_add_writing(int change);
// Call this before the launch, with the kernel's lock held. timing_end takes ownership of the
// result.
struct TimedLaunch *timing_begin(Enqueue *enqueue);
// The event is NULL if the launch has failed.
void timing_end(struct TimedLaunch *timed, cl_event event, bool substituted);

// calls.c

// Wraps the table's functions.
void calls_attach(cl_icd_dispatch *table, const char *folder);

// snapshot.c

// Writes STEM.capture, and its memories once the earlier commands have ended. `kinds` is as in
// opencl/protocol.h.
void snapshot_take(Enqueue *enqueue, const char *stem, const char *kinds);
// Describes a scalar argument, for a capture or a dry run.
struct json_t *snapshot_value(const void *value, size_t size);
