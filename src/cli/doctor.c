#include "cli/commands.h"
#include "cluster/engine.h"
#include "process/threads.h"
#include "report/json.h"
#include "toolchain/probe.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/path.h"
#include "workload/sampler.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define PACKAGE(name) "apt-get install " name "-" HONECC_LLVM_VERSION

// About a tenth of a second of work, with nothing to install.
#define BUSY_LOOP "i=0; while [ $i -lt 80000 ]; do i=$((i + 1)); done"

typedef struct {
    Diagnosis *items;
    int count;
} Diagnoses;

PRINTF_LIKE(4)
static void diagnose(Diagnoses *all, const char *name, bool present, const char *format, ...) {
    Diagnosis *diagnosis = APPEND(all->items, all->count);
    *diagnosis = (Diagnosis){.name = name, .present = present};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(diagnosis->note, sizeof diagnosis->note, format, arguments);
    va_end(arguments);
}

static int count_knobs(const Toolchain *toolchain) {
    int present = 0;
    EACH_SPEC (spec, knobs_of(toolchain->compiler_kind))
        present += toolchain_has(toolchain, spec, spec->values[0]);
    return present;
}

static bool examine_compiler(const char *scratch, Diagnoses *all, Error *error) {
    if (compiler_tool(CLANG) != TOOL_CLANG) {
        diagnose(all, "clang", false,
                 "only builds with GCC can be tuned without it: " PACKAGE("clang"));
        return true;
    }
    Toolchain toolchain;
    bool probed = toolchain_probe(CLANG, scratch, &toolchain, error);
    if (probed) {
        bool polly = toolchain_has(&toolchain, knob_spec_named("polly"), "on");
        diagnose(all, "clang", true, "%s, %s", toolchain.compiler.name, toolchain.compiler.target);
        diagnose(all, "pgo", toolchain.profiles,
                 toolchain.profiles ? "profile runtime and llvm-profdata"
                                    : PACKAGE("llvm") " libclang-rt-" HONECC_LLVM_VERSION "-dev");
        diagnose(all, "lto", toolchain.lto, toolchain.lto ? "lld" : PACKAGE("lld"));
        diagnose(all, "polly", polly,
                 polly ? "built into clang" : "this clang was built without it");
        diagnose(all, "pipelines", toolchain.pipelines,
                 toolchain.pipelines ? "honecc-passes"
                                     : "honecc-passes is missing; install honecc again");
        diagnose(all, "knobs", count_knobs(&toolchain) > 0, "%d of %d options of clang",
                 count_knobs(&toolchain), clang_knobs.count);
    }
    toolchain_release(&toolchain);
    return probed;
}

static bool examine_gcc(const char *scratch, Diagnoses *all, Error *error) {
    if (compiler_tool("gcc") != TOOL_GCC) {
        diagnose(all, "gcc", false, "--allow other-compiler needs it: apt-get install gcc g++");
        return true;
    }
    Toolchain toolchain;
    bool probed = toolchain_probe("gcc", scratch, &toolchain, error);
    if (probed)
        diagnose(all, "gcc", true, "%s, %d of %d flags and parameters", toolchain.compiler.name,
                 count_knobs(&toolchain), gcc_knobs.count);
    toolchain_release(&toolchain);
    return probed;
}

static bool measure_noise(const Runner *runner, Method method, double *percent, Error *error) {
    Comparison verdict;
    if (!runner_measure(runner, &(Executable){0}, &(Executable){0}, (MeasureMode){method},
                        (StopRule){.seconds = 2}, &verdict, NULL, error))
        return false;
    *percent = 100 * sample_error(&verdict.rounds) * sqrt(verdict.rounds.count);
    return true;
}

static void examine_meter(Diagnoses *all) {
    Meter meter = {0};
    Error error;
    if (meter_open(&meter, &error))
        diagnose(all, "energy", true, "%d powercap counters", meter.count);
    else
        diagnose(all, "energy", false,
                 "--goal energy needs powercap counters that you may read, or --meter CMD");
    meter_close(&meter);
}

static void examine_parts(Diagnoses *all) {
    static const struct {
        const char *name, *file, *packages;
    } parts[] = {
        {"opencl", "honecc-device", "ocl-icd-opencl-dev libclang-" HONECC_LLVM_VERSION "-dev"},
        {"offload", "libhonecc-ompt.so", "libomp-" HONECC_LLVM_VERSION "-dev"},
    };
    for (int i = 0; i < COUNT(parts); i++) {
        char *path = path_of_helper(parts[i].file);
        if (file_exists(path))
            diagnose(all, parts[i].name, true, "%s", parts[i].file);
        else
            diagnose(all, parts[i].name, false, "build honecc again after apt-get install %s",
                     parts[i].packages);
        free(path);
    }
}

static void examine_engine(Diagnoses *all) {
    Error ignored;
    char *path = engine_program("makeflow", &ignored);
    diagnose(all, "cluster", path != NULL, "%s",
             path ? path : "--cluster needs conda-forge's ndcctools, 7.16 or later");
    free(path);
}

static bool examine_machine(const char *scratch, Diagnoses *all, Error *error) {
    Workloads workloads = {.statuses[0] = true};
    strings_add(&workloads.commands, BUSY_LOOP);
    char *root = path_current();
    Runner runner;
    runner_init(&runner, &workloads, root, scratch, 1, false);
    double paired, alternating;
    bool done = runner_calibrate(&runner, &(Executable){0}, NULL, error) &&
                measure_noise(&runner, METHOD_PAIRED, &paired, error) &&
                measure_noise(&runner, METHOD_ALTERNATING, &alternating, error);
    if (done) {
        bool mounts = runner.views[0].kind == VIEW_MOUNTED, pairs = runner.method == METHOD_PAIRED;
        diagnose(all, "cores", true, "%d physical", workers_available());
        diagnose(all, "mounts", mounts,
                 mounts ? "runs get an overlay of this folder"
                        : "runs get a copy of this folder, which is slower; an overlay needs user "
                          "namespaces");
        diagnose(all, "pairing", pairs, "%s", pairs ? "two runs can share a core" : runner.reason);
        diagnose(all, "sampling", sampler_works(),
                 sampler_works() ? "hot code is found by the CPU clock"
                                 : "hot code is found by counting, which is coarser: sysctl "
                                   "kernel.perf_event_paranoid=2");
        examine_meter(all);
        diagnose(all, "noise", true, "one pair varies by %.1f%% paired, %.1f%% alternating", paired,
                 alternating);
    }
    runner_release(&runner);
    workloads_release(&workloads);
    free(root);
    return done;
}

static bool run(Invocation *invocation, Error *error) {
    cancel_catch_signals();
    char *scratch = folder_make_temporary(error);
    if (!scratch)
        return false;
    Diagnoses all = {0};
    bool done = examine_compiler(scratch, &all, error) && examine_gcc(scratch, &all, error) &&
                examine_machine(scratch, &all, error);
    examine_parts(&all);
    examine_engine(&all);
    bool json = settings_is_on(&invocation->settings, "json");
    if (json)
        report_diagnoses_json(all.items, all.count, &invocation->output);
    for (const Diagnosis *item = all.items; !json && item < all.items + all.count; item++)
        buffer_format(&invocation->output, "%-8s %-10s %s\n", item->present ? "ok" : "missing",
                      item->name, item->note);
    if (done && !all.items[0].present)
        invocation->status = EXIT_MACHINE;
    free(all.items);
    file_remove(scratch);
    free(scratch);
    return done;
}

const Subcommand doctor_command = {
    .name = "doctor",
    .summary = "show what this machine has and lacks, and how noisy it is",
    .usage = "  honecc doctor [OPTIONS]\n",
    .examples = "Examples:\n  honecc doctor\n  honecc doctor --json\n",
    .scope = FOR_DOCTOR,
    .run = run,
};
