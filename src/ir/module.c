#include "ir/module.h"

#include "base/memory.h"
#include "ir/inner.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void on_diagnostic(LLVMDiagnosticInfoRef info, void *argument) {
    Module *module = argument;
    char *text = LLVMGetDiagInfoDescription(info);
    if (LLVMGetDiagInfoSeverity(info) == LLVMDSError) {
        module->failed = true;
        error_set(&module->failure, ERROR_MACHINE, "%s", text);
    } else if (strstr(text, "hash mismatch")) {
        fprintf(stderr, "warning: %s\n", text);
    }
    LLVMDisposeMessage(text);
}

static bool fail_with(char *message, Error *error) {
    error_set(error, ERROR_MACHINE, "%s", message);
    LLVMDisposeMessage(message);
    return false;
}

static bool parse(Module *module, const char *path, Error *error) {
    LLVMMemoryBufferRef bytes;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bytes, &message))
        return fail_with(message, error);
    bool parsed = !LLVMParseBitcodeInContext2(module->context, bytes, &module->ir);
    LLVMDisposeMemoryBuffer(bytes);
    return parsed || error_set(error, ERROR_MACHINE, "%s", module->failure.message);
}

// Passes ask the machine for costs. Each function carries its own CPU and features.
static bool find_machine(Module *module, Error *error) {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmParsers();
    const char *triple = LLVMGetTarget(module->ir);
    LLVMTargetRef target;
    char *message;
    if (LLVMGetTargetFromTriple(triple, &target, &message))
        return fail_with(message, error);
    const char *pic = "PIC Level";
    LLVMRelocMode mode =
        LLVMGetModuleFlag(module->ir, pic, strlen(pic)) ? LLVMRelocPIC : LLVMRelocStatic;
    module->machine = LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelAggressive,
                                              mode, LLVMCodeModelDefault);
    return true;
}

Module *module_read(const char *path, Error *error) {
    Module *module = memory_new(1, sizeof *module);
    module->context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(module->context, true);
    LLVMContextSetDiagnosticHandler(module->context, on_diagnostic, module);
    if (parse(module, path, error) && find_machine(module, error))
        return module;
    error_context(error, "reading %s", path);
    module_free(module);
    return NULL;
}

void module_set_option(const char *option) {
    const char *arguments[] = {"honecc-passes", option};
    LLVMParseCommandLineOptions(COUNT(arguments), arguments, NULL);
}

bool module_run(Module *module, const char *pipeline, Error *error) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(module->ir, pipeline, module->machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (failure) {
        char *message = LLVMGetErrorMessage(failure);
        error_set(error, ERROR_MACHINE, "%s", message);
        LLVMDisposeErrorMessage(message);
    } else if (module->failed) {
        *error = module->failure;
    }
    return !failure && !module->failed;
}

bool module_write(const Module *module, const char *path, Error *error) {
    char *message;
    if (LLVMVerifyModule(module->ir, LLVMReturnStatusAction, &message))
        return fail_with(message, error);
    LLVMDisposeMessage(message);
    return LLVMWriteBitcodeToFile(module->ir, path) == 0 ||
           error_system(error, "cannot write %s", path);
}

void module_free(Module *module) {
    if (!module)
        return;
    if (module->machine)
        LLVMDisposeTargetMachine(module->machine);
    if (module->ir)
        LLVMDisposeModule(module->ir);
    LLVMContextDispose(module->context);
    free(module);
}
