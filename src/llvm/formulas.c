#include "llvm/formulas.h"

#include "ir/heuristic.h"
#include "util/memory.h"
#include "llvm/cfg.h"
#include "llvm/hints.h"
#include "llvm/internal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COPIES = 16, MOST_LINES = 32, LINE_BYTES = 64, MOST_CALLERS = 100 };

// One function, as the formula sees it.
typedef struct {
    Module *module;
    const Formula *formula;
    LLVMValueRef function;
    Cfg cfg;
    int *depths; // of each block, in loops
    int size;
} FunctionTerms;

static void read_function(FunctionTerms *context) {
    const Cfg *cfg = &context->cfg;
    cfg_read(context->function, &context->cfg);
    context->depths = memory_new((size_t)cfg->count, sizeof(int));
    context->size = ir_size(context->function);
    for (int header = 0; header < cfg->count; header++) {
        bool *inside = cfg->blocks[header].latch_count ? cfg_loop(cfg, header) : NULL;
        for (int i = 0; inside && i < cfg->count; i++)
            context->depths[i] += inside[i];
        free(inside);
    }
}

static double evaluate(const FunctionTerms *context, int block, double *terms) {
    terms[TERM_DEPTH] = context->depths[block];
    terms[TERM_HEAT] = log10(fmax(1, context->cfg.blocks[block].runs));
    return formula_value(context->formula, terms);
}

static void decide_call(const FunctionTerms *context, LLVMValueRef call) {
    LLVMValueRef callee = ir_callee(call);
    if (!callee || LLVMIsDeclaration(callee))
        return;
    double terms[MOST_TERMS] = {[TERM_SIZE] = ir_size(callee),
                                [TERM_CALLER_SIZE] = context->size,
                                [TERM_ARGUMENTS] = LLVMGetNumArgOperands(call),
                                [TERM_LOCAL] = ir_is_local(callee)};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        terms[TERM_CONSTANTS] += LLVMIsConstant(LLVMGetOperand(call, i)) != 0;
    EACH_USE (use, callee)
        if (++terms[TERM_CALLERS] >= (double)MOST_CALLERS)
            break;
    double priority = evaluate(context, cfg_block_of(&context->cfg, call), terms);
    if (fabs(priority) >= 1)
        hints_put(context->module, call, "inline", priority > 0 ? HINT_INLINE_LATER : "off");
}

static void count_block(const CfgBlock *block, double *terms) {
    terms[TERM_BLOCKS]++;
    terms[TERM_SIZE] += block->size;
    for (LLVMValueRef at = block->terminator; at; at = LLVMGetPreviousInstruction(at)) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
        bool intrinsic = LLVMIsAIntrinsicInst(at) != NULL;
        terms[TERM_CALLS] += (opcode == LLVMCall && !intrinsic) || opcode == LLVMInvoke;
        terms[TERM_LOADS] += opcode == LLVMLoad;
        terms[TERM_STORES] += opcode == LLVMStore;
        terms[TERM_FLOATS] +=
            opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul || opcode == LLVMFDiv ||
            (intrinsic && text_starts(ir_name(LLVMGetCalledValue(at)), "llvm.fmuladd"));
    }
}

// Returns 0 for a loop that is not innermost.
static double evaluate_loop(const FunctionTerms *context, int header) {
    const Cfg *cfg = &context->cfg;
    const CfgBlock *first = &cfg->blocks[header];
    double terms[MOST_TERMS] = {0}, entries = 0;
    bool *inside = cfg_loop(cfg, header), outer = false;
    for (int i = 0; i < cfg->count; i++) {
        if (inside[i])
            count_block(&cfg->blocks[i], terms);
        outer |= inside[i] && context->depths[i] > context->depths[header];
    }
    for (int i = 0; i < first->predecessor_count; i++)
        if (!inside[first->predecessors[i]])
            entries += cfg->blocks[first->predecessors[i]].runs;
    free(inside);
    terms[TERM_TRIPS] = cfg->blocks[first->latches[0]].runs / fmax(1, entries);
    return outer ? 0 : evaluate(context, header, terms);
}

static void decide_loop(const FunctionTerms *context, int header, HeuristicKind kind) {
    const CfgBlock *first = &context->cfg.blocks[header];
    LLVMValueRef latch = context->cfg.blocks[first->latches[0]].terminator;
    double value = LLVMIsABranchInst(latch) ? evaluate_loop(context, header) : 0;
    char number[16];
    if (kind == HEURISTIC_PREFETCH && value >= 1) {
        snprintf(number, sizeof number, "%d", LINE_BYTES * (int)fmin(value, MOST_LINES));
        hints_put(context->module, latch, "prefetch", number);
    } else if (kind == HEURISTIC_UNROLL && (value >= 2 || value <= -1)) {
        snprintf(number, sizeof number, "%d", value < 0 ? 1 : 1 << ilogb(fmin(value, MOST_COPIES)));
        hints_put(context->module, latch, "unroll", number);
    }
}

// Returns the probability that the condition holds, by the profile, or a half without one.
static double chance_of(LLVMValueRef choice) {
    LLVMValueRef weights = ir_attached(choice, "prof");
    double counts[2] = {0};
    for (int i = 0; i < 2 && ir_operand_count(weights) >= 3; i++)
        counts[i] = fmax(0, ir_operand_number(weights, ir_operand_count(weights) - 2 + i));
    return (counts[0] + 1) / (counts[0] + counts[1] + 2);
}

static bool tests_a_load(LLVMValueRef condition) {
    return LLVMIsACmpInst(condition) && (LLVMIsALoadInst(LLVMGetOperand(condition, 0)) ||
                                         LLVMIsALoadInst(LLVMGetOperand(condition, 1)));
}

// The code generator makes a branch of a select that nearly always goes one way.
static void prefer_branch(LLVMContextRef context, LLVMValueRef select, bool holds) {
    LLVMTypeRef type = LLVMInt32TypeInContext(context);
    const LLVMValueRef weights[] = {ir_string(context, "branch_weights"),
                                    LLVMConstInt(type, holds ? 200 : 1, false),
                                    LLVMConstInt(type, holds ? 1 : 200, false)};
    ir_attach(select, "prof", ir_node(context, weights, COUNT(weights)));
}

static void decide_choice(const FunctionTerms *context, LLVMValueRef choice) {
    const Cfg *cfg = &context->cfg;
    bool select = LLVMIsASelectInst(choice) != NULL;
    LLVMValueRef condition = select ? LLVMGetOperand(choice, 0) : LLVMGetCondition(choice);
    double chance = chance_of(choice);
    double terms[MOST_TERMS] = {[TERM_SIZE] = select,
                                [TERM_BIAS] = fabs(2 * chance - 1),
                                [TERM_LOADED] = tests_a_load(condition)};
    for (unsigned i = 0; !select && i < 2; i++) {
        const CfgBlock *arm = &cfg->blocks[cfg_index(cfg, LLVMGetSuccessor(choice, i))];
        terms[TERM_SIZE] += arm->predecessor_count == 1 ? arm->size : 0;
    }
    double value = evaluate(context, cfg_block_of(cfg, choice), terms);
    if (value >= 1)
        ir_attach(choice, "unpredictable", ir_node(context->module->context, NULL, 0));
    else if (value <= -1 && select)
        prefer_branch(context->module->context, choice, chance >= 0.5);
}

// Prefetches and selects are decided `after` the optimiser: a prefetch would stop the vectoriser,
// and it is the optimiser that makes the selects.
static void decide_function(const FunctionTerms *context, HeuristicKind kind, bool after) {
    EACH_INSTRUCTION (at, context->function) {
        if (kind == HEURISTIC_INLINE && !after)
            decide_call(context, at);
        bool is_choice =
            after ? LLVMIsASelectInst(at) != NULL : LLVMIsABranchInst(at) && LLVMIsConditional(at);
        if (kind == HEURISTIC_SELECT && is_choice)
            decide_choice(context, at);
    }
    for (int i = 0; i < context->cfg.count; i++)
        if (context->cfg.blocks[i].latch_count &&
            kind == (after ? HEURISTIC_PREFETCH : HEURISTIC_UNROLL))
            decide_loop(context, i, kind);
}

bool formulas_apply(Module *module, const char *decision, bool after, Error *error) {
    char *knob = text_slice(decision, strcspn(decision, "="));
    const Heuristic *heuristic = decision[strlen(knob)] ? heuristic_named(knob) : NULL;
    Formula formula;
    bool read = heuristic && formula_parse(decision + strlen(knob) + 1, heuristic->terms, &formula);
    free(knob);
    if (!read)
        return error_set(error, ERROR_USAGE, "%.200s is not a valid formula", decision);

    EACH_FUNCTION (function, module->ir) {
        if (LLVMIsDeclaration(function))
            continue;
        FunctionTerms context = {.module = module, .formula = &formula, .function = function};
        read_function(&context);
        decide_function(&context, (HeuristicKind)(heuristic - heuristics), after);
        free(context.depths);
        cfg_release(&context.cfg);
    }
    return true;
}
