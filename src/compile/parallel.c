#include "compile/parallel.h"

#include "compile/cache.h"
#include "process/threads.h"
#include "util/cancel.h"
#include "util/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

// A build may run several links at once, and each thread's compiler takes its memory.
enum { MOST_THREADS = 8 };

typedef struct {
    CompileResult result;
    Strings objects;
    double seconds;
} PartitionOutput;

typedef struct {
    const ToolInvocation *task;
    PartitionWork *work;
    const void *context;
    PartitionOutput *outputs;
    int count, threads;
    atomic_int taken;
    atomic_bool failed;
} ParallelCompile;

static bool compile_one(ParallelCompile *compile, int index, Error *error) {
    PartitionOutput *output = &compile->outputs[index];
    CompileContext context = *compile->task->context;
    char *scratch = text_format("%s/partition-%d", context.scratch, index);
    context.scratch = scratch;
    context.cache = cache_folder(compile->task);
    // A signal interrupts only one thread's wait, but it ends every supervised job.
    if (compile->threads > 1)
        context.how.attached = false;
    ToolInvocation task = *compile->task;
    task.context = &context;
    task.result = &output->result;
    double started = clock_now();
    bool ran = folder_make(scratch, error);
    if (ran)
        ran = compile->work(&task, compile->context, index, &output->objects, error);
    output->seconds = clock_now() - started;
    if (!ran || !output->result.succeeded)
        compile->failed = true;
    free(scratch);
    return ran;
}

static bool compile_on_thread(void *context, int worker, Error *error) {
    (void)worker;
    ParallelCompile *compile = context;
    workers_unpin();
    for (int index = compile->taken++; index < compile->count && !compile->failed;
         index = compile->taken++)
        if (!compile_one(compile, index, error))
            return false;
    return true;
}

// The small partitions come first, while another of the search's workers may be busy with the
// largest.
static bool compile_in_turn(ParallelCompile *compile, Error *error) {
    for (int index = compile->count - 1; index >= 0 && !compile->failed; index--)
        if (!compile_one(compile, index, error))
            return false;
    return true;
}

static void take_output(PartitionOutput *output, CompileResult *result, Strings *objects) {
    if (result->succeeded) {
        result->succeeded = output->result.succeeded;
        result->status = output->result.status;
    }
    compile_result_add_seconds(result, &output->result);
    result->spared += output->seconds;
    buffer_add(&result->printed, buffer_text(&output->result.printed));
    exclusions_add_all(&result->exclusions, &output->result.exclusions);
    partition_code_add_all(&result->partition_code, &output->result.partition_code);
    strings_add_all(objects, &output->objects);
    strings_release(&output->objects);
    compile_result_release(&output->result);
}

static int count_threads(const CompileContext *context, int count) {
    int jobs = context->jobs == ALL_CORES ? workers_available() : context->jobs;
    if (jobs > MOST_THREADS)
        jobs = MOST_THREADS;
    return jobs < count ? jobs : count;
}

bool parallel_compile(const ToolInvocation *task, int count, PartitionWork *work,
                      const void *context, Strings *objects, Error *error) {
    if (!task->result->succeeded)
        return true;
    ParallelCompile compile = {.task = task,
                               .work = work,
                               .context = context,
                               .outputs = memory_new((size_t)count, sizeof(PartitionOutput)),
                               .count = count,
                               .threads = count_threads(task->context, count)};
    for (int i = 0; i < count; i++)
        compile.outputs[i].result.succeeded = true;
    double started = clock_now();
    bool ran = compile.threads > 1
                   ? workers_run(compile.threads, compile_on_thread, &compile, error)
                   : compile_in_turn(&compile, error);
    task->result->spared -= clock_now() - started;
    for (int i = 0; i < count; i++)
        take_output(&compile.outputs[i], task->result, objects);
    task->result->succeeded &= ran;
    free(compile.outputs);
    return ran;
}
