// Builds the command lines of a call under its plan, and runs them. Compiles, links and their
// guards are made of such steps.
//
// A step runs only while all before it have succeeded, so a list of steps needs no checks between.
#pragma once

#include "compile/plan.h"
#include "process/process.h"

enum { ALL_CORES = -1 };

// What the plan's changes have added to the first link that had any. Starts as {0}.
typedef struct {
    char *name;        // of the linked file, in the recipe
    Strings arguments; // without the object of any source of src/runtime/
    Strings compile; // the command that writes that source's assembly to STEP_OUTPUT; may be empty
} LinkReport;

void link_report_release(LinkReport *report);

// Where and how the tools of one call run.
typedef struct {
    Job how;             // the pattern for each job; its argv and errors are ignored
    const char *scratch; // a folder for this call alone
    const char *cache;   // where steps' results are kept for later calls (cache.h); may be NULL
    const char *earlier_cache; // another process's, which is only read; may be NULL
    Buffer *listing;           // takes the sites (ir/site.h) of a module that is split; may be NULL
    LinkReport *link_report;   // may be NULL
    bool lists_only;           // the call stops after the listing, and does not succeed
    const char *plain;         // what the user's own compile has made; may be NULL
    int jobs; // how many partitions may be compiled at once, or ALL_CORES; 0 means 1
} CompileContext;

enum { MOST_HASHED_PARTITIONS = 8 };

// Hashes of the objects of the first partitions, by their functions' checksums. Starts as {0}.
typedef struct {
    Hash functions[MOST_HASHED_PARTITIONS], hashes[MOST_HASHED_PARTITIONS];
    int count;
} PartitionCode;

void partition_code_add(PartitionCode *code, Hash function, Hash object);
void partition_code_add_all(PartitionCode *code, const PartitionCode *more);

// Returns 0 if the function's partition is not known.
Hash partition_code_of(const PartitionCode *code, Hash function);

typedef struct {
    bool succeeded;
    int status;           // of the last tool that was run
    bool stale;           // some functions no longer fit the profile, and were compiled without it
    bool stale_decisions; // some functions that have decisions have changed
    char stale_functions[400]; // the names of the former, each after a space, as far as they fit
    double spared;             // the seconds that the cache and parallel compiles have saved
    double reusable;           // the seconds of the steps that an earlier cache could give
    double checking;           // the seconds of a compile that were the guards'
    Buffer printed;            // the tools' diagnostics
    Exclusions exclusions;
    PartitionCode partition_code;
} CompileResult;

// Returns why the call has failed: the first line that speaks of an error, else the first of all.
// The caller frees it.
char *compile_result_diagnostic(const CompileResult *result);

// Notes a function that no longer fits the profile. Its name need not end in a NUL.
void compile_result_add_stale(CompileResult *result, const char *name, size_t length);
void compile_result_release(CompileResult *result);

// Adds the spared and the reusable seconds of some steps that had a result of their own.
void compile_result_add_seconds(CompileResult *result, const CompileResult *part);

typedef struct {
    const CompilerCommand *call;
    const Plan *plan;
    const CompileContext *context;
    CompileResult *result;
} ToolInvocation;

bool invoke_is_for_diagnostics(const char *argument);

// Adds the call's arguments that play one of `roles`, and then the plan's. The plan's compiler
// takes the place of the call's.
void invoke_arguments(const ToolInvocation *task, unsigned roles, Strings *arguments);

// Adds the arguments for a run of clang on bitcode. The caller adds the input and the output.
void invoke_bitcode_arguments(const ToolInvocation *task, Strings *arguments);

// Adds the arguments that have clang's front end write bitcode which no pass has touched.
void invoke_front_end_arguments(const ToolInvocation *task, const char *bitcode,
                                Strings *arguments);

// Puts `path` in the place of an argument such as STEP_OUTPUT, if there is one.
void invoke_substitute(Strings *arguments, const char *placeholder, const char *path);

// Runs and releases `arguments`. The tool's standard output goes to `output`, unless that is NULL.
bool invoke_run(const ToolInvocation *task, Strings *arguments, Buffer *output, Error *error);

// Returns the path by which honecc can open a file that the call names. The caller frees it.
char *invoke_path(const ToolInvocation *task, const char *name);

// Copies the file to the call's output.
bool invoke_deliver(const ToolInvocation *task, const char *path, Error *error);
