#include "llvm/internal.h"

#include "util/memory.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>
#include <string.h>

bool ir_check_diagnostics(const Module *module, Error *error) {
    char *message = *module->first_error;
    if (!message)
        return true;
    *module->first_error = NULL;
    error_set(error, ERROR_MACHINE, "%s", message);
    LLVMDisposeMessage(message);
    return false;
}

static LLVMErrorRef run_on_function(LLVMValueRef function, const char *pipeline,
                                    const Module *module, LLVMPassBuilderOptionsRef options) {
#if LLVM_VERSION_MAJOR >= 20
    return LLVMRunPassesOnFunction(function, pipeline, module->machine, options);
#else
    (void)function, (void)pipeline, (void)module, (void)options;
    return LLVMCreateStringError("this LLVM cannot run passes on a single function");
#endif
}

bool ir_run(Module *module, LLVMValueRef function, const char *pipeline, Error *error) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = function ? run_on_function(function, pipeline, module, options)
                                    : LLVMRunPasses(module->ir, pipeline, module->machine, options);
    LLVMDisposePassBuilderOptions(options);
    bool quiet = ir_check_diagnostics(module, error);
    if (!failure)
        return quiet;
    char *message = LLVMGetErrorMessage(failure);
    error_set(error, ERROR_MACHINE, "%s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

void ir_set_option(const char *option) {
    const char *arguments[] = {"honecc-passes", option};
    LLVMParseCommandLineOptions(COUNT(arguments), arguments, NULL);
}

LLVMValueRef ir_first_instruction(LLVMValueRef function) {
    LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef ir_next_instruction(LLVMValueRef instruction) {
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    if (next)
        return next;
    LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef ir_function_of(LLVMValueRef instruction) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

const char *ir_name(LLVMValueRef value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

Hash ir_key(const void *thing) {
    return hash_number(0, (uintptr_t)thing);
}

bool ir_is_local(LLVMValueRef global) {
    return LLVMGetLinkage(global) == LLVMInternalLinkage ||
           LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

int ir_size(LLVMValueRef function) {
    int size = 0;
    EACH_INSTRUCTION (instruction, function)
        size++;
    return size;
}

LLVMValueRef ir_callee(LLVMValueRef instruction) {
    if (!LLVMIsACallInst(instruction) && !LLVMIsAInvokeInst(instruction))
        return NULL;
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(instruction));
    return callee && !LLVMGetIntrinsicID(callee) ? callee : NULL;
}

// NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result)
const LLVMAttributeIndex ir_of_function = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;

unsigned ir_attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef ir_attribute(LLVMContextRef context, const char *name) {
    return LLVMCreateEnumAttribute(context, ir_attribute_kind(name), 0);
}

bool ir_has_attribute(LLVMValueRef function, const char *name) {
    return LLVMGetEnumAttributeAtIndex(function, ir_of_function, ir_attribute_kind(name)) != NULL;
}

LLVMValueRef ir_build_empty_assembly(LLVMBuilderRef builder, LLVMTypeRef type,
                                     const char *constraints, LLVMValueRef *argument) {
    LLVMValueRef assembly = LLVMGetInlineAsm(type, "", 0, constraints, strlen(constraints),
                                             !argument, false, LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(builder, type, assembly, argument, argument != NULL, "");
}

static LLVMContextRef context_of(LLVMValueRef value) {
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

static unsigned kind_for(LLVMValueRef value, const char *kind) {
    return LLVMGetMDKindIDInContext(context_of(value), kind, (unsigned)strlen(kind));
}

LLVMValueRef ir_attached(LLVMValueRef value, const char *kind) {
    if (LLVMIsAInstruction(value))
        return LLVMHasMetadata(value) ? LLVMGetMetadata(value, kind_for(value, kind)) : NULL;
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(value, &count);
    LLVMValueRef found = NULL;
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == kind_for(value, kind))
            found = LLVMMetadataAsValue(context_of(value),
                                        LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return found;
}

void ir_attach(LLVMValueRef value, const char *kind, LLVMValueRef node) {
    if (LLVMIsAInstruction(value))
        LLVMSetMetadata(value, kind_for(value, kind), node);
    else
        LLVMGlobalSetMetadata(value, kind_for(value, kind), LLVMValueAsMetadata(node));
}

LLVMValueRef ir_string(LLVMContextRef context, const char *text) {
    return LLVMMetadataAsValue(context, LLVMMDStringInContext2(context, text, strlen(text)));
}

LLVMValueRef ir_node(LLVMContextRef context, const LLVMValueRef *operands, int count) {
    LLVMMetadataRef *parts = (LLVMMetadataRef *)memory_new((size_t)count, sizeof(LLVMMetadataRef));
    for (int i = 0; i < count; i++)
        parts[i] = operands[i] ? LLVMValueAsMetadata(operands[i]) : NULL;
    LLVMMetadataRef node = LLVMMDNodeInContext2(context, parts, (size_t)count);
    free((void *)parts);
    return LLVMMetadataAsValue(context, node);
}

int ir_operand_count(LLVMValueRef node) {
    return node && LLVMIsAMDNode(node) ? (int)LLVMGetMDNodeNumOperands(node) : 0;
}

LLVMValueRef ir_operand(LLVMValueRef node, int index) {
    return index < ir_operand_count(node) ? LLVMGetOperand(node, (unsigned)index) : NULL;
}

double ir_operand_number(LLVMValueRef node, int index) {
    LLVMValueRef operand = LLVMIsAConstantInt(ir_operand(node, index));
    return operand ? (double)LLVMConstIntGetZExtValue(operand) : -1;
}

char *ir_operand_text(LLVMValueRef node, int index) {
    LLVMValueRef operand = ir_operand(node, index);
    unsigned length = 0;
    const char *text = operand ? LLVMGetMDString(operand, &length) : NULL;
    return text_slice(text ? text : "", length);
}

bool ir_operand_starts(LLVMValueRef node, int index, const char *prefix) {
    char *text = ir_operand_text(node, index);
    bool starts = text_starts(text, prefix);
    free(text);
    return starts;
}

// A loop ID is distinct from every other node because its first operand is itself.
LLVMValueRef ir_loop_with(LLVMValueRef loop, LLVMValueRef property, const char *replaced) {
    LLVMContextRef context = context_of(property);
    LLVMValueRef *operands =
        (LLVMValueRef *)memory_new((size_t)ir_operand_count(loop) + 2, sizeof(LLVMValueRef));
    LLVMMetadataRef itself = LLVMTemporaryMDNode(context, NULL, 0);
    int count = 0;
    operands[count++] = LLVMMetadataAsValue(context, itself);
    for (int i = 1; i < ir_operand_count(loop); i++)
        if (!ir_operand_starts(ir_operand(loop, i), 0, replaced))
            operands[count++] = ir_operand(loop, i);
    operands[count++] = property;
    LLVMMetadataRef node = LLVMValueAsMetadata(ir_node(context, operands, count));
    free((void *)operands);
    LLVMMetadataReplaceAllUsesWith(itself, node);
    return LLVMMetadataAsValue(context, node);
}

char *ir_file_of(LLVMValueRef instruction) {
    unsigned length = 0, folder_length = 0;
    const char *name = LLVMGetDebugLocFilename(instruction, &length);
    const char *folder = LLVMGetDebugLocDirectory(instruction, &folder_length);
    if (!length || *name == '/' || !folder_length)
        return text_slice(length ? name : "", length);
    return text_format("%.*s/%.*s", (int)folder_length, folder, (int)length, name);
}

bool ir_is_gep(LLVMValueRef value) {
    return LLVMIsAGetElementPtrInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

long long ir_gep_offset(LLVMTargetDataRef layout, LLVMValueRef gep, long long *strides) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    long long offset = 0;
    for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
        LLVMValueRef index = LLVMIsAConstantInt(LLVMGetOperand(gep, (unsigned)i));
        long long number = index ? LLVMConstIntGetSExtValue(index) : 0;
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            offset += (long long)LLVMOffsetOfElement(layout, type, (unsigned)number);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)number);
            continue;
        }
        if (i > 1)
            type = LLVMGetElementType(type);
        long long stride = (long long)LLVMABISizeOfType(layout, type);
        offset += number * stride;
        if (strides && !index)
            strides[i] = stride;
    }
    return offset;
}
