#include "llvm/module.h"

#include "util/memory.h"
#include "llvm/internal.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Without a handler, an error would end the process.
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *argument) {
    char **first_error = (char **)argument, *text = LLVMGetDiagInfoDescription(info);
    if (LLVMGetDiagInfoSeverity(info) == LLVMDSError && !*first_error) {
        *first_error = text;
        return;
    }
    if (strstr(text, "hash mismatch"))
        fprintf(stderr, "warning: %s\n", text);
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
    if (!ir_check_diagnostics(module, error))
        return false;
    if (!parsed)
        return error_set(error, ERROR_MACHINE, "it is not bitcode");
    return true;
}

void module_prepare_targets(void) {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmParsers();
    LLVMInitializeAllAsmPrinters();
}

// Passes ask the machine for costs. Each function carries its own CPU and features.
static bool find_machine(Module *module, LLVMCodeGenOptLevel level, Error *error) {
    const char *triple = LLVMGetTarget(module->ir);
    LLVMTargetRef target;
    char *message;
    if (LLVMGetTargetFromTriple(triple, &target, &message))
        return fail_with(message, error);
    const char *pic = "PIC Level";
    LLVMRelocMode mode =
        LLVMGetModuleFlag(module->ir, pic, strlen(pic)) ? LLVMRelocPIC : LLVMRelocStatic;
    module->machine =
        LLVMCreateTargetMachine(target, triple, "", "", level, mode, LLVMCodeModelDefault);
    if (!module->machine)
        return error_set(error, ERROR_MACHINE, "LLVM cannot compile for %s", triple);
    return true;
}

static Module *read_bitcode(const char *path, bool named, Error *error) {
    Module *module = memory_new(1, sizeof *module);
    module->context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(module->context, !named);
    module->first_error = (char **)memory_new(1, sizeof(char *));
    LLVMContextSetDiagnosticHandler(module->context, on_diagnostic, (void *)module->first_error);
    module_prepare_targets();
    if (!parse(module, path, error) || !find_machine(module, LLVMCodeGenLevelAggressive, error)) {
        error_context(error, "reading %s", path);
        module_free(module);
        return NULL;
    }
    return module;
}

Module *module_read(const char *path, Error *error) {
    return read_bitcode(path, false, error);
}

Module *module_read_named(const char *path, Error *error) {
    return read_bitcode(path, true, error);
}

bool module_run(Module *module, const char *pipeline, Error *error) {
    return ir_run(module, NULL, pipeline, error);
}

bool module_step(Module *module, const char *step, Error *error) {
    if (!*step)
        return true;
    if (*step != '-')
        return module_run(module, step, error);
    ir_set_option(step);
    return true;
}
void module_keep_bodies(Module *module) {
    EACH_FUNCTION (function, module->ir)
        if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
}

void module_name_source(Module *module, const char *name) {
    LLVMSetSourceFileName(module->ir, name, strlen(name));
}

Hash module_hash(const Module *module) {
    LLVMMemoryBufferRef bytes = LLVMWriteBitcodeToMemoryBuffer(module->ir);
    Hash hash = hash_bytes(0, LLVMGetBufferStart(bytes), LLVMGetBufferSize(bytes));
    LLVMDisposeMemoryBuffer(bytes);
    return hash;
}

static bool verify(const Module *module, Error *error) {
    char *message;
    if (LLVMVerifyModule(module->ir, LLVMReturnStatusAction, &message))
        return fail_with(message, error);
    LLVMDisposeMessage(message);
    return true;
}

static bool generate(const Module *module, bool as_text, Buffer *code, Error *error) {
    LLVMMemoryBufferRef bytes;
    char *message;
    if (!verify(module, error))
        return false;
    if (LLVMTargetMachineEmitToMemoryBuffer(module->machine, module->ir,
                                            as_text ? LLVMAssemblyFile : LLVMObjectFile, &message,
                                            &bytes))
        return fail_with(message, error);
    buffer_append(code, LLVMGetBufferStart(bytes), LLVMGetBufferSize(bytes));
    LLVMDisposeMemoryBuffer(bytes);
    return ir_check_diagnostics(module, error);
}

static void dispose_code(const Module *module) {
    if (module->machine)
        LLVMDisposeTargetMachine(module->machine);
    if (module->ir)
        LLVMDisposeModule(module->ir);
}

static bool compile(Module *module, Emission emission, Buffer *code, Error *error) {
    LLVMCodeGenOptLevel level =
        emission.for_size ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelAggressive;
    if (!find_machine(module, level, error))
        return false;
    if (!module_run(module, emission.pipeline, error))
        return false;
    return generate(module, emission.as_text, code, error);
}

bool module_emit(const Module *module, Emission emission, Buffer *code, Error *error) {
    Module copy = {.context = module->context,
                   .ir = LLVMCloneModule(module->ir),
                   .first_error = module->first_error};
    bool emitted = compile(&copy, emission, code, error);
    dispose_code(&copy);
    return emitted;
}

bool module_write(const Module *module, const char *path, Error *error) {
    if (!verify(module, error))
        return false;
    if (LLVMWriteBitcodeToFile(module->ir, path) != 0)
        return error_system(error, "cannot write %s", path);
    return true;
}

void module_free(Module *module) {
    if (!module)
        return;
    dispose_code(module);
    LLVMContextDispose(module->context);
    LLVMDisposeMessage(*module->first_error);
    free((void *)module->first_error);
    free(module);
}
