#include "llvm/points_to.h"

#include "ir/probes.h"
#include "util/memory.h"
#include "llvm/points_to_transfer.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

static int enter_from_outside(PointsToSolver *solver, LLVMValueRef function) {
    int frame = solver_frame_for(solver, function, -1);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (solver_is_pointer(LLVMGetParam(function, i)))
            points_to_join(solver->graph, &solver->pointers->frames[frame].values[i],
                           solver_outside(solver));
    points_to_escape(solver->graph, solver_result(solver, frame));
    return frame;
}

static void walk_outside(PointsToSolver *solver) {
    solver->frame = FRAME_OUTSIDE;
    solver->instruction = NULL;
    solver_record(solver, (FrameEffect){.kind = EFFECT_READ}, solver_outside(solver));
    solver_record(solver, (FrameEffect){.kind = EFFECT_WRITE}, solver_outside(solver));
    for (const DefinedFunction *definition = solver->definitions;
         definition < solver->definitions + solver->definition_count; definition++) {
        const char *name = ir_name(definition->function);
        if (solver_global(solver, definition->function)->escaped) {
            int frame = enter_from_outside(solver, definition->function);
            solver_record(solver, (FrameEffect){.kind = EFFECT_CALL, .number = frame, .name = name},
                          NULL);
        } else if (definition->starts) {
            enter_from_outside(solver, definition->function);
        }
    }
}

static bool has_probe(LLVMValueRef function) {
    EACH_INSTRUCTION (instruction, function)
        if (ir_callee(instruction) && text_equal(ir_name(ir_callee(instruction)), PROBE))
            return true;
    return false;
}

// An entry of llvm.global_ctors is a struct of a priority, the function and its data.
static bool is_constructor(LLVMValueRef function) {
    EACH_USE (use, function)
        if (LLVMIsAConstantStruct(LLVMGetUser(use)) && LLVMGetNumOperands(LLVMGetUser(use)) == 3 &&
            LLVMIsAConstantInt(LLVMGetOperand(LLVMGetUser(use), 0)))
            return true;
    return false;
}

static void define(PointsToSolver *solver, LLVMValueRef symbol, LLVMValueRef function, bool open) {
    PointsToObject *object = points_to_object(solver->graph, points_to_global_key(symbol),
                                              STORAGE_CODE, -1, ir_name(symbol));
    Hash key = hash_number(0, (uint64_t)object->number);
    int earlier = index_get(&solver->definitions_by_key, key);
    bool repeated = LLVMGetLinkage(symbol) == LLVMLinkOnceODRLinkage ||
                    LLVMGetLinkage(symbol) == LLVMWeakODRLinkage;
    if (earlier >= 0 && repeated)
        return;
    index_put(&solver->definitions_by_key, key, solver->definition_count);
    *APPEND(solver->definitions, solver->definition_count) = (DefinedFunction){
        .function = function,
        .next = earlier,
        .starts = text_equal(ir_name(symbol), "main") || is_constructor(function)};
    if (open && !ir_is_local(symbol) && !repeated && !text_equal(ir_name(symbol), "main"))
        points_to_escape(solver->graph, &object->start);
}

static void define_all(PointsToSolver *solver, LLVMModuleRef ir, bool open) {
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            define(solver, function, function, open);
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(ir); alias;
         alias = LLVMGetNextGlobalAlias(alias))
        if (LLVMIsAFunction(LLVMAliasGetAliasee(alias)))
            define(solver, alias, LLVMAliasGetAliasee(alias), open);
    EACH_VARIABLE (variable, ir)
        if (!LLVMIsDeclaration(variable) && (!open || ir_is_local(variable)))
            index_put(&solver->defined, points_to_global_key(variable), 0);
}

static void record_effects(PointsToSolver *solver) {
    solver->recording = true;
    walk_outside(solver);
    for (int i = 1; i < solver->pointers->frame_count; i++)
        solver_walk_frame(solver, i);
}

// The user's variables stay in memory, where a change to them can be seen. The variables of
// functions from system headers need not, and promoting them makes the analysis smaller.
static bool simplify(Module *module, Error *error) {
    EACH_FUNCTION (function, module->ir) {
        if (LLVMIsDeclaration(function) || !LLVMGetSubprogram(function))
            continue;
        unsigned length = 0;
        const char *file = LLVMGetDebugLocFilename(function, &length);
        if (!file || !text_starts(file, "/usr/") || has_probe(function))
            continue;
        if (!ir_run(module, function, "mem2reg", error))
            return false;
    }
    return true;
}

static void store_initialisers(PointsToSolver *solver, LLVMModuleRef ir) {
    // The C library calls the destructors, as it does a function that is given to atexit.
    LLVMValueRef destructors = LLVMGetNamedGlobal(ir, "llvm.global_dtors");
    if (destructors)
        points_to_escape(solver->graph, solver_targets(solver, LLVMGetInitializer(destructors)));
    EACH_VARIABLE (variable, ir) {
        if (LLVMIsDeclaration(variable))
            continue;
        IntSet anywhere = {0};
        points_to_shift(solver->graph, &solver_global(solver, variable)->start, ANY_OFFSET,
                        &anywhere);
        points_to_store(solver->graph, &anywhere, (FieldId){0},
                        solver_targets(solver, LLVMGetInitializer(variable)));
        free(anywhere.items);
    }
}

bool points_to_analyse(Module *const *modules, int count, bool open, PointsTo *pointers,
                       Error *error) {
    for (int i = 0; i < count; i++)
        if (!simplify(modules[i], error))
            return false;
    *pointers = (PointsTo){.layout = LLVMGetModuleDataLayout(modules[0]->ir)};
    PointsToSolver solver = {.pointers = pointers, .graph = &pointers->graph};
    points_to_init(solver.graph);
    APPEND(pointers->frames, pointers->frame_count)->parent = -1;
    for (int i = 0; i < count; i++)
        define_all(&solver, modules[i]->ir, open);
    for (int i = 0; i < count; i++)
        store_initialisers(&solver, modules[i]->ir);
    do {
        solver.graph->grown = false;
        walk_outside(&solver);
        for (int i = 1; i < pointers->frame_count; i++)
            if (pointers->frames[i].parent < 0)
                solver_walk_frame(&solver, i);
    } while (solver.graph->grown);
    record_effects(&solver);
    solver_release(&solver);
    return true;
}
