// A block only stores its conditions and addresses in its own WatchedBlock, and tests one counter.
// So the program runs at nearly its usual speed between two bursts of counting.
#include "llvm/site_profile.h"

#include "ir/site.h"
#include "runtime/site_counts.h"
#include "util/memory.h"
#include "llvm/cfg.h"
#include "llvm/site_ids.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Module *module;
    Hash partition;
    LLVMBuilderRef builder;
    LLVMTypeRef word;
    LLVMValueRef end_block; // the function that each block calls
} Instrumenter;

static LLVMValueRef word_of(const Instrumenter *instrumenter, uint64_t value) {
    return LLVMConstInt(instrumenter->word, value, false);
}

// The C API cannot split a block, but the inliner can.
static LLVMValueRef define_end_block(const Instrumenter *instrumenter) {
    LLVMContextRef context = instrumenter->module->context;
    LLVMModuleRef ir = instrumenter->module->ir;
    LLVMBuilderRef builder = instrumenter->builder;
    LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false);
    LLVMValueRef countdown = LLVMAddGlobal(ir, instrumenter->word, "honecc_block_countdown");
    LLVMValueRef count = LLVMAddFunction(ir, "honecc_count_block", type);
    LLVMSetVisibility(countdown, LLVMHiddenVisibility);
    LLVMSetVisibility(count, LLVMHiddenVisibility);
    LLVMAddAttributeAtIndex(count, ir_of_function, ir_attribute(context, "cold"));
    LLVMAddAttributeAtIndex(count, ir_of_function, ir_attribute(context, "nounwind"));

    LLVMValueRef function = LLVMAddFunction(ir, "honecc_end_block", type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMAddAttributeAtIndex(function, ir_of_function, ir_attribute(context, "alwaysinline"));
    LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(context, function, "");
    LLVMBasicBlockRef counting = LLVMAppendBasicBlockInContext(context, function, "");
    LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(context, function, "");
    LLVMPositionBuilderAtEnd(builder, entry);
    LLVMValueRef before = LLVMBuildLoad2(builder, instrumenter->word, countdown, "");
    LLVMValueRef after = LLVMBuildSub(builder, before, word_of(instrumenter, 1), "");
    LLVMBuildStore(builder, after, countdown);
    LLVMBuildCondBr(builder,
                    LLVMBuildICmp(builder, LLVMIntSLT, after, word_of(instrumenter, 0), ""),
                    counting, end);
    LLVMPositionBuilderAtEnd(builder, counting);
    LLVMBuildCall2(builder, type, count, (LLVMValueRef[]){LLVMGetParam(function, 0)}, 1, "");
    LLVMBuildBr(builder, end);
    LLVMPositionBuilderAtEnd(builder, end);
    LLVMBuildRetVoid(builder);
    return function;
}

static bool is_vector(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

static bool is_scalar_select(LLVMValueRef instruction) {
    return LLVMIsASelectInst(instruction) && !is_vector(LLVMGetOperand(instruction, 0));
}

static bool is_access(LLVMValueRef instruction) {
    if (!LLVMIsALoadInst(instruction))
        return false;
    LLVMValueRef address = LLVMGetOperand(instruction, 0);
    return !LLVMIsConstant(address) && !LLVMIsAAllocaInst(address);
}

static bool is_arithmetic_on_floats(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (LLVMIsAIntrinsicInst(instruction))
        return text_starts(ir_name(LLVMGetCalledValue(instruction)), "llvm.fmuladd");
    return opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul || opcode == LLVMFDiv ||
           opcode == LLVMFCmp;
}

static void count_instruction(LLVMValueRef instruction, uint64_t *counts) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    counts[SITE_INSTRUCTIONS] += opcode != LLVMPHI;
    counts[SITE_PHIS] += opcode == LLVMPHI;
    counts[SITE_LOADS] += opcode == LLVMLoad;
    counts[SITE_STORES] += opcode == LLVMStore;
    counts[SITE_FLOATS] += is_arithmetic_on_floats(instruction);
    counts[SITE_VECTORS] += is_vector(instruction);
    counts[SITE_MULTIPLIES] += opcode == LLVMMul || opcode == LLVMUDiv || opcode == LLVMSDiv ||
                               opcode == LLVMURem || opcode == LLVMSRem;
    counts[SITE_CALLS] +=
        (opcode == LLVMCall && !LLVMIsAIntrinsicInst(instruction)) || opcode == LLVMInvoke;
    counts[SITE_BRANCHES] += opcode == LLVMBr && LLVMIsConditional(instruction);
    counts[SITE_JUMPS] += opcode == LLVMSwitch || opcode == LLVMIndirectBr;
    counts[SITE_SELECTS] += is_scalar_select(instruction);
    counts[SITE_ACCESSES] += is_access(instruction);
}

static LLVMValueRef define_watched_block(const Instrumenter *instrumenter,
                                         const WatchedBlock *block) {
    uint64_t watched = block->counts[SITE_SELECTS] + block->counts[SITE_ACCESSES];
    size_t count = (sizeof *block + watched * sizeof(WatchedValue)) / sizeof(uint64_t);
    LLVMValueRef *words = (LLVMValueRef *)memory_new(count, sizeof(LLVMValueRef));
    uint64_t *values = memory_new(count, sizeof *values);
    memcpy(values, block, sizeof *block);
    for (size_t i = 0; i < count; i++)
        words[i] = word_of(instrumenter, values[i]);
    LLVMValueRef content = LLVMConstArray2(instrumenter->word, words, count);
    LLVMValueRef variable = LLVMAddGlobal(instrumenter->module->ir, LLVMTypeOf(content), "block");
    LLVMSetInitializer(variable, content);
    LLVMSetLinkage(variable, LLVMPrivateLinkage);
    free(values);
    free((void *)words);
    return variable;
}

// Stores the first operand of the instruction, which is a condition or an address.
static void store_operand(const Instrumenter *instrumenter, LLVMValueRef instruction,
                          LLVMValueRef variable, size_t offset) {
    LLVMBuilderRef builder = instrumenter->builder;
    LLVMValueRef value = LLVMGetOperand(instruction, 0);
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind)
        value = LLVMBuildPtrToInt(builder, value, instrumenter->word, "");
    else
        value = LLVMBuildIntCast2(builder, value, instrumenter->word, false, "");
    LLVMValueRef index = word_of(instrumenter, offset / sizeof(uint64_t));
    LLVMBuildStore(builder, value, LLVMConstGEP2(instrumenter->word, variable, &index, 1));
}

// Nothing may stand between a tail call and its return.
static LLVMValueRef end_of(LLVMValueRef terminator) {
    LLVMValueRef previous = LLVMGetPreviousInstruction(terminator);
    if (LLVMIsAReturnInst(terminator) && previous && LLVMIsACallInst(previous))
        return previous;
    return terminator;
}

static void instrument_block(const Instrumenter *instrumenter, LLVMValueRef terminator, Hash loop) {
    WatchedBlock block = {
        .function = site_key(instrumenter->partition, instrumenter->partition, FUNCTION_SITE),
        .loop = loop,
        .counts[SITE_BLOCKS] = 1};
    for (LLVMValueRef at = terminator; at; at = LLVMGetPreviousInstruction(at))
        count_instruction(at, block.counts);
    LLVMValueRef variable = define_watched_block(instrumenter, &block);

    LLVMValueRef end = end_of(terminator);
    LLVMPositionBuilderBefore(instrumenter->builder, end);
    size_t select = offsetof(WatchedBlock, watched);
    size_t access = select + block.counts[SITE_SELECTS] * sizeof(WatchedValue);
    for (LLVMValueRef at = LLVMGetFirstInstruction(LLVMGetInstructionParent(end)); at != end;
         at = LLVMGetNextInstruction(at)) {
        if (!is_scalar_select(at) && !is_access(at))
            continue;
        size_t *offset = is_access(at) ? &access : &select;
        store_operand(instrumenter, at, variable, *offset);
        *offset += sizeof(WatchedValue);
    }
    if (block.counts[SITE_BRANCHES] || block.counts[SITE_JUMPS])
        store_operand(instrumenter, terminator, variable, offsetof(WatchedBlock, outcome));
    LLVMBuildCall2(instrumenter->builder, LLVMGlobalGetValueType(instrumenter->end_block),
                   instrumenter->end_block, &variable, 1, "");
}

// Returns 0 for a loop that has no ID.
static Hash key_of_loop(const Instrumenter *instrumenter, const Cfg *cfg, int header) {
    char *name = NULL;
    Hash checksum = site_ids_read(cfg->blocks[cfg->blocks[header].latches[0]].terminator, &name);
    Hash key = checksum ? site_key(instrumenter->partition, checksum, name) : 0;
    free(name);
    return key;
}

static void instrument_function(const Instrumenter *instrumenter, LLVMValueRef function) {
    Cfg cfg;
    cfg_read(function, &cfg);
    int *headers = cfg_innermost(&cfg);
    for (int i = 0; i < cfg.count; i++)
        instrument_block(instrumenter, cfg.blocks[i].terminator,
                         headers[i] < 0 ? 0 : key_of_loop(instrumenter, &cfg, headers[i]));
    free(headers);
    cfg_release(&cfg);
}

bool site_profile_instrument(Module *module, Hash partition, Error *error) {
    Instrumenter instrumenter = {.module = module,
                                 .partition = partition,
                                 .builder = LLVMCreateBuilderInContext(module->context),
                                 .word = LLVMInt64TypeInContext(module->context)};
    instrumenter.end_block = define_end_block(&instrumenter);
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function) && function != instrumenter.end_block &&
            !ir_has_attribute(function, "naked"))
            instrument_function(&instrumenter, function);
    LLVMDisposeBuilder(instrumenter.builder);
    return module_run(module, "always-inline", error);
}
