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
    Cfg flow;
    int *depths; // of each block, in loops
    int size;
} FunctionTerms;

static void scene_read(FunctionTerms *scene) {
    const Cfg *flow = &scene->flow;
    cfg_read(scene->function, &scene->flow);
    scene->depths = memory_new((size_t)flow->count, sizeof(int));
    scene->size = ir_size(scene->function);
    for (int header = 0; header < flow->count; header++) {
        bool *inside = flow->blocks[header].latch_count ? cfg_loop(flow, header) : NULL;
        for (int i = 0; inside && i < flow->count; i++)
            scene->depths[i] += inside[i];
        free(inside);
    }
}

static double judge(const FunctionTerms *scene, int block, double *terms) {
    terms[TERM_DEPTH] = scene->depths[block];
    terms[TERM_HEAT] = log10(fmax(1, scene->flow.blocks[block].runs));
    return formula_value(scene->formula, terms);
}

static void decide_call(const FunctionTerms *scene, LLVMValueRef call) {
    LLVMValueRef callee = ir_callee(call);
    if (!callee || LLVMIsDeclaration(callee))
        return;
    double terms[MOST_TERMS] = {[TERM_SIZE] = ir_size(callee),
                                [TERM_CALLER_SIZE] = scene->size,
                                [TERM_ARGUMENTS] = LLVMGetNumArgOperands(call),
                                [TERM_LOCAL] = ir_is_local(callee)};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        terms[TERM_CONSTANTS] += LLVMIsConstant(LLVMGetOperand(call, i)) != 0;
    EACH_USE (use, callee)
        if (++terms[TERM_CALLERS] >= (double)MOST_CALLERS)
            break;
    double priority = judge(scene, cfg_block_of(&scene->flow, call), terms);
    if (fabs(priority) >= 1)
        hints_put(scene->module, call, "inline", priority > 0 ? MARK_INLINE_LATER : "off");
}

static void count_block(const Block *block, double *terms) {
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

// 0 for a loop with another inside.
static double judge_loop(const FunctionTerms *scene, int header) {
    const Cfg *flow = &scene->flow;
    const Block *first = &flow->blocks[header];
    double terms[MOST_TERMS] = {0}, entries = 0;
    bool *inside = cfg_loop(flow, header), outer = false;
    for (int i = 0; i < flow->count; i++) {
        if (inside[i])
            count_block(&flow->blocks[i], terms);
        outer |= inside[i] && scene->depths[i] > scene->depths[header];
    }
    for (int i = 0; i < first->predecessor_count; i++)
        entries += inside[first->predecessors[i]] ? 0 : flow->blocks[first->predecessors[i]].runs;
    free(inside);
    terms[TERM_TRIPS] = flow->blocks[first->latches[0]].runs / fmax(1, entries);
    return outer ? 0 : judge(scene, header, terms);
}

static void decide_loop(const FunctionTerms *scene, int header, HeuristicKind kind) {
    const Block *first = &scene->flow.blocks[header];
    LLVMValueRef latch = scene->flow.blocks[first->latches[0]].terminator;
    double value = LLVMIsABranchInst(latch) ? judge_loop(scene, header) : 0;
    char number[16];
    if (kind == HEURISTIC_PREFETCH && value >= 1) {
        snprintf(number, sizeof number, "%d", LINE_BYTES * (int)fmin(value, MOST_LINES));
        hints_put(scene->module, latch, "prefetch", number);
    } else if (kind == HEURISTIC_UNROLL && (value >= 2 || value <= -1)) {
        snprintf(number, sizeof number, "%d", value < 0 ? 1 : 1 << ilogb(fmin(value, MOST_COPIES)));
        hints_put(scene->module, latch, "unroll", number);
    }
}

// The chance that the condition holds, by the profile; a half without one.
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
static void prefer_branch(const FunctionTerms *scene, LLVMValueRef select, bool holds) {
    LLVMContextRef context = scene->module->context;
    LLVMTypeRef type = LLVMInt32TypeInContext(context);
    const LLVMValueRef weights[] = {ir_string(context, "branch_weights"),
                                    LLVMConstInt(type, holds ? 200 : 1, false),
                                    LLVMConstInt(type, holds ? 1 : 200, false)};
    ir_attach(select, "prof", ir_node(context, weights, COUNT(weights)));
}

static void decide_choice(const FunctionTerms *scene, LLVMValueRef choice) {
    const Cfg *flow = &scene->flow;
    bool select = LLVMIsASelectInst(choice) != NULL;
    LLVMValueRef condition = select ? LLVMGetOperand(choice, 0) : LLVMGetCondition(choice);
    double chance = chance_of(choice);
    double terms[MOST_TERMS] = {[TERM_SIZE] = select,
                                [TERM_BIAS] = fabs(2 * chance - 1),
                                [TERM_LOADED] = tests_a_load(condition)};
    for (unsigned i = 0; !select && i < 2; i++) {
        const Block *arm = &flow->blocks[cfg_index(flow, LLVMGetSuccessor(choice, i))];
        terms[TERM_SIZE] += arm->predecessor_count == 1 ? arm->size : 0;
    }
    double value = judge(scene, cfg_block_of(flow, choice), terms);
    if (value >= 1)
        ir_attach(choice, "unpredictable", ir_node(scene->module->context, NULL, 0));
    else if (value <= -1 && select)
        prefer_branch(scene, choice, chance >= 0.5);
}

// A prefetch would stop the vectoriser, and selects are made by the optimiser.
static void decide_function(const FunctionTerms *scene, HeuristicKind kind, bool after) {
    EACH_INSTRUCTION (at, scene->function) {
        if (kind == HEURISTIC_INLINE && !after)
            decide_call(scene, at);
        if (kind == HEURISTIC_SELECT && (after ? LLVMIsASelectInst(at) != NULL
                                               : LLVMIsABranchInst(at) && LLVMIsConditional(at)))
            decide_choice(scene, at);
    }
    for (int i = 0; i < scene->flow.count; i++)
        if (scene->flow.blocks[i].latch_count &&
            kind == (after ? HEURISTIC_PREFETCH : HEURISTIC_UNROLL))
            decide_loop(scene, i, kind);
}

bool formulas_apply(Module *module, const char *decision, bool after, Error *error) {
    char *knob = text_slice(decision, strcspn(decision, "="));
    const Heuristic *heuristic = decision[strlen(knob)] ? heuristic_named(knob) : NULL;
    Formula formula;
    bool read = heuristic && formula_parse(decision + strlen(knob) + 1, heuristic->terms, &formula);
    free(knob);
    if (!read)
        return error_set(error, ERROR_USAGE, "%.200s is no formula", decision);

    EACH_FUNCTION (function, module->ir) {
        if (LLVMIsDeclaration(function))
            continue;
        FunctionTerms scene = {module, &formula, function};
        scene_read(&scene);
        decide_function(&scene, (HeuristicKind)(heuristic - heuristics), after);
        free(scene.depths);
        cfg_release(&scene.flow);
    }
    return true;
}
