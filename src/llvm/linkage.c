#include "llvm/linkage.h"

#include "llvm/internal.h"

#include <string.h>

#define INLINED "honecc-inlined"

static LLVMValueRef definition_of(const Module *module, const char *name) {
    LLVMValueRef global = LLVMGetNamedFunction(module->ir, name);
    if (!global)
        global = LLVMGetNamedGlobal(module->ir, name);
    if (!global)
        global = LLVMGetNamedGlobalAlias(module->ir, name, strlen(name));
    return global && !LLVMIsDeclaration(global) ? global : NULL;
}

void linkage_pin_constructors(Module *module, const Strings *names) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(module->context);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(module->context), NULL, 0, false);
    EACH_FUNCTION (function, module->ir) {
        if (LLVMIsDeclaration(function) || !names->count ||
            !text_among(ir_name(function), (const char *const *)names->items))
            continue;
        LLVMPositionBuilderBefore(builder, ir_first_instruction(function));
        LLVMValueRef call = ir_build_empty_assembly(builder, type, "", NULL);
        LLVMAddCallSiteAttribute(call, ir_of_function, ir_attribute(module->context, "nounwind"));
    }
    LLVMDisposeBuilder(builder);
}

static bool is_exported_definition(LLVMValueRef global) {
    return !LLVMIsDeclaration(global) && LLVMGetLinkage(global) == LLVMExternalLinkage &&
           LLVMGetVisibility(global) == LLVMDefaultVisibility;
}

void linkage_mark_inlined(Module *module, const Strings *interposable) {
    LLVMAttributeRef mark =
        LLVMCreateStringAttribute(module->context, INLINED, strlen(INLINED), "", 0);
    EACH_FUNCTION (callee, module->ir) {
        if (!is_exported_definition(callee) || ir_has_attribute(callee, "noinline") ||
            strings_find(interposable, ir_name(callee)) >= 0)
            continue;
        EACH_USE (use, callee)
            if (ir_callee(LLVMGetUser(use)) == callee && ir_function_of(LLVMGetUser(use)) != callee)
                LLVMAddCallSiteAttribute(LLVMGetUser(use), ir_of_function, mark);
    }
}

bool linkage_bind(Module *module, const Strings *interposable, Error *error) {
    bool marked = false;
    EACH_FUNCTION (function, module->ir) {
        EACH_INSTRUCTION (call, function) {
            if (!ir_callee(call) || !is_exported_definition(ir_callee(call)) ||
                !LLVMGetCallSiteStringAttribute(call, ir_of_function, INLINED, strlen(INLINED)))
                continue;
            LLVMAddCallSiteAttribute(call, ir_of_function,
                                     ir_attribute(module->context, "alwaysinline"));
            marked = true;
        }
    }
    if (marked && !module_run(module, "always-inline", error))
        return false;
    for (int i = 0; i < interposable->count; i++) {
        LLVMValueRef global = definition_of(module, interposable->items[i]);
        if (global && is_exported_definition(global))
            LLVMSetLinkage(global, LLVMWeakAnyLinkage);
    }
    return true;
}

// The C++ library's headers have a line of assembly that only names a symbol.
// The flag is for the calls that the code generator makes by itself, as for a copy of a structure.
void linkage_bind_libc_early(Module *module) {
    static const char *const functions[] = {
        "malloc", "calloc",  "realloc", "free",    "_Znwm",  "_Znam",   "_ZdlPv",  "_ZdlPvm",
        "_ZdaPv", "memcpy",  "memmove", "memset",  "memcmp", "memchr",  "bcmp",    "strlen",
        "strcmp", "strncmp", "strchr",  "strrchr", "strcpy", "strncpy", "strcoll", "strpbrk",
        "strspn", "strcspn", "strstr",  "strdup",  NULL};
    static const char flag[] = "RtLibUseGOT";
    EACH_FUNCTION (function, module->ir)
        if (LLVMIsDeclaration(function) && text_among(ir_name(function), functions))
            LLVMAddAttributeAtIndex(function, ir_of_function,
                                    ir_attribute(module->context, "nonlazybind"));
    if (LLVMGetModuleFlag(module->ir, flag, sizeof flag - 1))
        return;
    LLVMValueRef one = LLVMConstInt(LLVMInt32TypeInContext(module->context), 1, false);
    LLVMAddModuleFlag(module->ir, LLVMModuleFlagBehaviorWarning, flag, sizeof flag - 1,
                      LLVMValueAsMetadata(one));
}

bool linkage_has_assembly(const Module *module) {
    size_t length;
    const char *text = LLVMGetModuleInlineAsm(module->ir, &length);
    return length && !text_equal(text, ".globl _ZSt21ios_base_library_initv\n");
}
