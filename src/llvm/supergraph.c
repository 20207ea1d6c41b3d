#include "llvm/supergraph.h"

#include "util/memory.h"
#include "llvm/value_terms.h"

#include <stdlib.h>
#include <string.h>

// After a call of one of these, the program has crashed or continues elsewhere.
static const char *const *const never_returning =
    LIST("abort", "__assert_fail", "__cxa_throw", "__cxa_rethrow", "_ZSt9terminatev", "llvm.trap",
         "longjmp", "_longjmp", "siglongjmp");

typedef struct {
    PointsTo *pointers;
    Graph *graph;
    ValueTerms value_terms;
    Index files;
    int *shared; // for each frame, its ancestor that has no parent
    int root;
    int last;       // the point that control has reached; 0 in code that follows a jump
    int file, line; // of the user's code
} SupergraphBuilder;

// One frame while it is inlined.
typedef struct Inlining {
    const struct Inlining *caller;
    int frame;
    int handler; // where an exception that leaves the frame goes, if it is ever caught
    int setjmp;  // the label after its latest setjmp
    int exit, returns, result;
    const FrameEffect *effect; // the next one to add

    Index beginnings; // by probe
    Index block_ends; // by block: its last point
    IntSet items;     // of the directive that is about to begin
    IntSet variables; // the allocations of mapped locals, which are freed at the exit
} Inlining;

static int add(SupergraphBuilder *builder, ProgramPoint point) {
    point.root = builder->root;
    point.file = builder->file;
    point.line = builder->line;
    return graph_add(builder->graph, point);
}

static int go_to(SupergraphBuilder *builder, int point) {
    graph_link(builder->graph, builder->last, point);
    builder->last = point;
    return point;
}

static int append(SupergraphBuilder *builder, ProgramPoint point) {
    return go_to(builder, add(builder, point));
}

static int label_of(const SupergraphBuilder *builder, const Inlining *own,
                    LLVMBasicBlockRef block) {
    return index_get(&builder->value_terms.labels, value_terms_key(own->frame, block));
}

static int operand_term(SupergraphBuilder *builder, const Inlining *own, LLVMValueRef instruction,
                        int index) {
    return value_terms_term(&builder->value_terms, own->frame,
                            LLVMGetOperand(instruction, (unsigned)index));
}

// Code that is inlined from a system header keeps the place of the user's call.
static void update_place(SupergraphBuilder *builder, LLVMValueRef instruction) {
    unsigned length = 0, line = LLVMGetDebugLocLine(instruction);
    if (!line || line >= FIRST_PLAN_LINE)
        return;
    const char *name = LLVMGetDebugLocFilename(instruction, &length);
    if (!name)
        return;
    if (index_get(&builder->files, ir_key(name)) < 0) {
        index_put(&builder->files, ir_key(name), builder->graph->files.count);
        strings_adopt(&builder->graph->files, ir_file_of(instruction));
    }
    int file = index_get(&builder->files, ir_key(name));
    if (!builder->line || !text_starts(builder->graph->files.items[file], "/usr/")) {
        builder->file = file;
        builder->line = (int)line;
    }
}

// Returns the label at which an exception from the call arrives, or 0. Cleanups run only if
// something catches after them; otherwise the program ends at once.
static int handler_of(const SupergraphBuilder *builder, const Inlining *own, LLVMValueRef call) {
    if (!LLVMIsAInvokeInst(call))
        return own->handler;
    LLVMBasicBlockRef block = LLVMGetUnwindDest(call);
    LLVMValueRef pad = LLVMGetFirstInstruction(block);
    while (!LLVMIsALandingPadInst(pad))
        pad = LLVMGetNextInstruction(pad);
    if (text_starts(LLVMGetBasicBlockName(block), "terminate"))
        return 0;
    return own->handler || LLVMGetNumClauses(pad) ? label_of(builder, own, block) : 0;
}

static void add_long_jumps(SupergraphBuilder *builder, const Inlining *own) {
    for (; own; own = own->caller)
        graph_link(builder->graph, builder->last, own->setjmp);
}

static int inline_frame(SupergraphBuilder *builder, Inlining own);

static void call_inlined(SupergraphBuilder *builder, Inlining *own, const FrameEffect *effect,
                         bool certain) {
    LLVMValueRef call = effect->instruction,
                 function = builder->pointers->frames[effect->number].function;
    for (unsigned i = 0; i < LLVMCountParams(function) && i < LLVMGetNumArgOperands(call); i++) {
        int term = operand_term(builder, own, call, (int)i);
        // A struct that is passed by value has a new address in each call.
        if (points_to_copied_type(function, i)) {
            int label = append(builder, (ProgramPoint){.kind = POINT_LABEL});
            term = term_make(&builder->graph->terms,
                             (ValueTerm){.kind = TERM_UNKNOWN, .point = label});
        }
        value_terms_define(&builder->value_terms, effect->number, LLVMGetParam(function, i), term);
    }
    int file = builder->file, line = builder->line;
    int result = inline_frame(builder, (Inlining){.caller = own,
                                                  .frame = effect->number,
                                                  .handler = handler_of(builder, own, call)});
    if (result && certain)
        value_terms_define(&builder->value_terms, own->frame, call, result);
    builder->file = file;
    builder->line = line;
}

static void call_summarised(SupergraphBuilder *builder, const Inlining *own,
                            const FrameEffect *effect) {
    const CallSummary *summary = &builder->graph->summaries[effect->number];
    append(builder, (ProgramPoint){.kind = POINT_CALL,
                                   .objects = &summary->touched,
                                   .summary = summary,
                                   .name = effect->name,
                                   .omitted = effect->omission});
    if (effect->omission ||
        !(LLVMIsACallInst(effect->instruction) || LLVMIsAInvokeInst(effect->instruction)))
        return;
    LLVMValueRef callee = ir_callee(effect->instruction);
    if (!callee || !ir_has_attribute(callee, "nounwind"))
        graph_link(builder->graph, builder->last, handler_of(builder, own, effect->instruction));
    add_long_jumps(builder, own);
}

static bool is_copy(LLVMValueRef call) {
    return text_among(ir_name(LLVMGetCalledValue(call)),
                      LIST("llvm.memcpy.*", "llvm.memmove.*", "memcpy", "memmove"));
}

static void add_access(SupergraphBuilder *builder, const Inlining *own, const FrameEffect *effect) {
    static const PointKind kinds[] = {[EFFECT_READ] = POINT_READ,
                                      [EFFECT_WRITE] = POINT_WRITE,
                                      [EFFECT_FREE] = POINT_FREE,
                                      [EFFECT_HAZARD] = POINT_HAZARD};
    LLVMValueRef instruction = effect->instruction;
    ProgramPoint point = {.kind = kinds[effect->kind],
                          .objects = &effect->objects,
                          .member = effect->member,
                          .omitted = effect->omission};
    bool stores = LLVMIsAStoreInst(instruction) != NULL,
         loads = LLVMIsALoadInst(instruction) != NULL;
    if (!effect->omission)
        point.address = operand_term(builder, own, instruction, stores ? 1 : effect->number);
    if (stores || loads)
        point.size =
            value_terms_size_of(&builder->value_terms,
                                LLVMTypeOf(stores ? LLVMGetOperand(instruction, 0) : instruction));
    else if (is_copy(instruction))
        point.size = operand_term(builder, own, instruction, 2);
    if (stores)
        point.value = operand_term(builder, own, instruction, 0);
    else if (!loads && point.kind == POINT_WRITE &&
             builder->graph->points[builder->last].kind == POINT_READ && is_copy(instruction))
        point.source = builder->last;
    int index = append(builder, point);
    if (loads && !LLVMGetVolatile(instruction) &&
        LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic)
        value_terms_define(
            &builder->value_terms, own->frame, instruction,
            term_make(&builder->graph->terms, (ValueTerm){.kind = TERM_LOAD, .point = index}));
}

static void add_allocation(SupergraphBuilder *builder, Inlining *own, const FrameEffect *effect) {
    LLVMValueRef instruction = effect->instruction;
    bool certain =
        !effect->name || (text_starts(effect->name, "_Zn") && !strstr(effect->name, "nothrow"));
    int point = append(
        builder,
        (ProgramPoint){.kind = POINT_ALLOCATE, .objects = &effect->objects, .certain = certain});
    ValueTerm address = {.kind = TERM_ALLOCATION, .number = effect->number, .point = point};
    if (!effect->name && builder->graph->objects[effect->number].is_mapped)
        int_set_put(&own->variables, point);
    if (LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMPointerTypeKind ||
        (effect->name && !ir_callee(instruction)))
        return;
    address.a = value_terms_allocated(&builder->value_terms, own->frame, instruction, effect->name);
    value_terms_define(&builder->value_terms, own->frame, instruction,
                       term_make(&builder->graph->terms, address));
}

static void add_item(SupergraphBuilder *builder, Inlining *own, const FrameEffect *effect) {
    Terms *terms = &builder->graph->terms;
    LLVMValueRef call = effect->instruction;
    if (LLVMIsAConstantPointerNull(LLVMGetOperand(call, 1)))
        return;
    int start = operand_term(builder, own, call, 1), element = operand_term(builder, own, call, 2);
    int lower = operand_term(builder, own, call, 3), length = operand_term(builder, own, call, 4);
    ProgramPoint item = {.kind = POINT_ITEM, .objects = &effect->objects, .probe = effect->number};
    item.address = term_add(terms, start, term_multiply(terms, lower, element));
    item.size = term_multiply(terms, length, element);
    int_set_put(&own->items, append(builder, item));
}

static void add_mark(SupergraphBuilder *builder, Inlining *own, const FrameEffect *effect) {
    Graph *graph = builder->graph;
    Hash key = hash_number(0, (uint64_t)effect->number);
    if (effect->size == MARK_BEGIN) {
        int begin = append(builder, (ProgramPoint){.kind = POINT_BEGIN,
                                                   .probe = effect->number,
                                                   .items = own->items.items,
                                                   .item_count = own->items.count});
        for (int i = 0; i < own->items.count; i++)
            graph->points[own->items.items[i]].partner = begin;
        own->items = (IntSet){0};
        index_put(&own->beginnings, key, begin);
    } else if (effect->size == MARK_END && index_get(&own->beginnings, key) >= 0) {
        int begin = index_get(&own->beginnings, key);
        int end = append(
            builder, (ProgramPoint){.kind = POINT_END, .probe = effect->number, .partner = begin});
        graph->points[begin].partner = end;
    }
}

static bool has_directive(const PointsToFrame *frame) {
    for (int i = 0; i < frame->effect_count; i++)
        if (frame->effects[i].kind == EFFECT_PROBE)
            return true;
    return false;
}

// Omitted code that jumps may leave an added data region, and the patch would then not compile.
static void add_omitted_jump(SupergraphBuilder *builder, Inlining *own, unsigned effects) {
    if (effects & OMITTED_JUMPS ||
        (effects & OMITTED_RETURNS && has_directive(&builder->pointers->frames[own->frame])))
        append(builder, (ProgramPoint){.kind = POINT_NONLOCAL, .omitted = true});
    if (effects & OMITTED_EXITS)
        graph_link(builder->graph, builder->last, add(builder, (ProgramPoint){.kind = POINT_EXIT}));
    if (effects & OMITTED_RETURNS) {
        graph_link(builder->graph, builder->last, own->exit);
        own->returns++;
        own->result = 0;
    }
}

static void add_nonlocal(SupergraphBuilder *builder, Inlining *own, const FrameEffect *effect) {
    if (effect->omission)
        add_omitted_jump(builder, own, (unsigned)effect->number);
    else if (strstr(effect->name, "setjmp"))
        own->setjmp = append(builder, (ProgramPoint){.kind = POINT_LABEL});
    else if (strstr(effect->name, "longjmp"))
        add_long_jumps(builder, own);
    else
        append(builder, (ProgramPoint){.kind = POINT_NONLOCAL});
}

static void add_effect(SupergraphBuilder *builder, Inlining *own, const FrameEffect *effect,
                       bool certain) {
    switch (effect->kind) {
    case EFFECT_CALL:
        if (builder->pointers->frames[effect->number].parent == own->frame)
            call_inlined(builder, own, effect, certain);
        else
            call_summarised(builder, own, effect);
        break;
    case EFFECT_ALLOCATE:
        add_allocation(builder, own, effect);
        break;
    case EFFECT_PROBE:
        add_item(builder, own, effect);
        break;
    case EFFECT_MARK:
        add_mark(builder, own, effect);
        break;
    case EFFECT_NONLOCAL:
        add_nonlocal(builder, own, effect);
        break;
    case EFFECT_CATCH:
    case EFFECT_COUNT:
        break;
    default:
        add_access(builder, own, effect);
    }
}

static bool never_returns(LLVMValueRef call) {
    const char *name = ir_name(LLVMGetCalledValue(call));
    return text_among(name, never_returning) ||
           (text_starts(name, "_ZSt") && strstr(name, "__throw_"));
}

// A call through a pointer may have each of its effects or not, so each gets an edge around it.
// The effects of a memcpy come in the order of its arguments, and are reversed to read first.
static void add_effects(SupergraphBuilder *builder, Inlining *own, LLVMValueRef instruction) {
    const PointsToFrame *frame = &builder->pointers->frames[own->frame];
    const FrameEffect *first = own->effect;
    int calls = 0;
    const FrameEffect *end = frame->effects + frame->effect_count;
    while (own->effect < end && own->effect->instruction == instruction) {
        if (own->effect->kind == EFFECT_CALL && !own->effect->omission)
            calls++;
        own->effect++;
    }
    bool is_call = LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
    bool certain = calls <= 1 && (!is_call || LLVMIsAConstant(LLVMGetCalledValue(instruction)));
    bool backwards = is_call && is_copy(instruction);
    for (long i = 0, count = own->effect - first; i < count; i++) {
        int before = builder->last;
        add_effect(builder, own, first + (backwards ? count - 1 - i : i), certain);
        if (!certain && builder->last != before)
            graph_link(builder->graph, before,
                       append(builder, (ProgramPoint){.kind = POINT_LABEL}));
    }
    if (is_call && never_returns(instruction))
        builder->last = 0;
}

static void add_branch(SupergraphBuilder *builder, const Inlining *own, LLVMValueRef branch) {
    LLVMValueRef condition = LLVMGetCondition(branch);
    if (LLVMIsAConstantInt(condition)) {
        graph_link(builder->graph, builder->last,
                   label_of(builder, own, LLVMGetSuccessor(branch, LLVMIsNull(condition) != 0)));
        return;
    }
    append(builder,
           (ProgramPoint){.kind = POINT_BRANCH,
                          .value = value_terms_term(&builder->value_terms, own->frame, condition),
                          .omitted = LLVMGetDebugLocLine(branch) >= FIRST_PLAN_LINE});
    for (unsigned i = 0; i < 2; i++)
        graph_link(builder->graph, builder->last,
                   label_of(builder, own, LLVMGetSuccessor(branch, i)));
}

static void add_terminator(SupergraphBuilder *builder, Inlining *own, LLVMValueRef terminator) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(terminator);
    if (opcode == LLVMBr && LLVMIsConditional(terminator)) {
        add_branch(builder, own, terminator);
    } else if (opcode == LLVMRet) {
        bool only = !own->returns && LLVMGetNumOperands(terminator);
        own->result = only ? operand_term(builder, own, terminator, 0) : 0;
        own->returns++;
        graph_link(builder->graph, builder->last, own->exit);
    } else if (opcode == LLVMResume) {
        graph_link(builder->graph, builder->last, own->handler);
    } else if (opcode == LLVMUnreachable) {
        append(builder, (ProgramPoint){.kind = POINT_EXIT});
    } else {
        // An invoke's edge for exceptions has been added with its call.
        unsigned count = opcode == LLVMInvoke ? 1 : LLVMGetNumSuccessors(terminator);
        for (unsigned i = 0; i < count; i++)
            graph_link(builder->graph, builder->last,
                       label_of(builder, own, LLVMGetSuccessor(terminator, i)));
    }
}

static void add_phis(SupergraphBuilder *builder, const Inlining *own, LLVMBasicBlockRef block) {
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        int term = value_terms_term(&builder->value_terms, own->frame, phi);
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            int from = index_get(&own->block_ends, ir_key(LLVMGetIncomingBlock(phi, i)));
            int value =
                value_terms_term(&builder->value_terms, own->frame, LLVMGetIncomingValue(phi, i));
            index_put(&builder->graph->incoming, graph_pair(term, from), value);
        }
    }
}

// Returns the term of the frame's result, or 0.
static int inline_frame(SupergraphBuilder *builder, Inlining own) {
    const PointsToFrame *frame = &builder->pointers->frames[own.frame];
    LLVMBasicBlockRef first = LLVMGetFirstBasicBlock(frame->function);
    for (LLVMBasicBlockRef block = first; block; block = LLVMGetNextBasicBlock(block))
        index_put(&builder->value_terms.labels, value_terms_key(own.frame, block),
                  add(builder, (ProgramPoint){.kind = POINT_LABEL}));
    own.exit = add(builder, (ProgramPoint){.kind = POINT_LABEL});
    own.effect = frame->effects;
    go_to(builder, label_of(builder, &own, first));
    for (LLVMBasicBlockRef block = first; block; block = LLVMGetNextBasicBlock(block)) {
        builder->last = label_of(builder, &own, block);
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
             at = LLVMGetNextInstruction(at)) {
            update_place(builder, at);
            add_effects(builder, &own, at);
        }
        add_terminator(builder, &own, LLVMGetBasicBlockTerminator(block));
        index_put(&own.block_ends, ir_key(block), builder->last);
    }
    for (LLVMBasicBlockRef block = first; block; block = LLVMGetNextBasicBlock(block))
        add_phis(builder, &own, block);
    builder->last = own.exit;
    for (int i = 0; i < own.variables.count; i++)
        append(builder,
               (ProgramPoint){.kind = POINT_FREE,
                              .objects = builder->graph->points[own.variables.items[i]].objects,
                              .certain = true});
    index_release(&own.beginnings);
    index_release(&own.block_ends);
    free(own.items.items);
    free(own.variables.items);
    return own.result;
}

static void add_root(SupergraphBuilder *builder, int frame) {
    Graph *graph = builder->graph;
    LLVMValueRef function = builder->pointers->frames[frame].function;
    builder->root = graph->root_count;
    builder->last = builder->line = 0;
    GraphRoot root = {.entry = append(builder, (ProgramPoint){.kind = POINT_LABEL}),
                      .is_main = text_equal(ir_name(function), "main")};
    *APPEND(graph->roots, graph->root_count) = root;
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        value_terms_define(
            &builder->value_terms, frame, LLVMGetParam(function, i),
            term_make(&graph->terms,
                      (ValueTerm){.kind = TERM_UNKNOWN, .number = i, .point = root.entry}));
    inline_frame(builder, (Inlining){.frame = frame});
    const CallSummary *outside = &graph->summaries[FRAME_OUTSIDE];
    // Destructors and functions given to atexit run last.
    if (root.is_main)
        append(builder, (ProgramPoint){.kind = POINT_READ, .objects = &outside->touched});
    append(builder, (ProgramPoint){.kind = POINT_RETURN});
}

static bool summarise_effect(SupergraphBuilder *builder, CallSummary *summary,
                             const FrameEffect *effect) {
    bool grown = false;
    if (effect->kind != EFFECT_ALLOCATE)
        grown |= int_set_add(&summary->touched, &effect->objects);
    if (effect->kind == EFFECT_WRITE || effect->kind == EFFECT_FREE)
        grown |= int_set_add(&summary->written, &effect->objects);
    if (effect->kind == EFFECT_PROBE && !builder->graph->probes[effect->number].added)
        grown |= int_set_add(&summary->mapped, &effect->objects);
    if (effect->kind == EFFECT_CALL && builder->shared[effect->number] == effect->number) {
        const CallSummary *callee = &builder->graph->summaries[effect->number];
        grown |= int_set_add(&summary->touched, &callee->touched);
        grown |= int_set_add(&summary->written, &callee->written);
        grown |= int_set_add(&summary->mapped, &callee->mapped);
    }
    return grown;
}

static void summarise(SupergraphBuilder *builder) {
    const PointsTo *pointers = builder->pointers;
    Graph *graph = builder->graph;
    graph->summary_count = pointers->frame_count;
    graph->summaries = memory_new((size_t)pointers->frame_count, sizeof(CallSummary));
    for (int i = 0; i < pointers->frame_count; i++)
        builder->shared[i] =
            pointers->frames[i].parent < 0 ? i : builder->shared[pointers->frames[i].parent];
    for (bool grown = true; grown;) {
        grown = false;
        for (int i = 0; i < pointers->frame_count; i++) {
            LLVMValueRef root = pointers->frames[builder->shared[i]].function;
            // Nothing calls main again, and its summary would be the largest.
            if (root && text_equal(ir_name(root), "main"))
                continue;
            for (int k = 0; k < pointers->frames[i].effect_count; k++)
                grown |= summarise_effect(builder, &graph->summaries[builder->shared[i]],
                                          &pointers->frames[i].effects[k]);
        }
    }
}

// Fills in the graph's objects. Returns, for each frame with no parent, whether there is a probe
// under it. The caller frees the array.
static bool *describe_objects(SupergraphBuilder *builder) {
    const PointsTo *pointers = builder->pointers;
    Graph *graph = builder->graph;
    bool *offloads = memory_new((size_t)pointers->frame_count, sizeof *offloads);
    graph->object_count = pointers->graph.count;
    graph->objects = memory_new((size_t)graph->object_count, sizeof *graph->objects);
    for (int i = 0; i < graph->object_count; i++)
        graph->objects[i] = (GraphObject){.storage = pointers->graph.objects[i]->storage,
                                          .escaped = pointers->graph.objects[i]->escaped};
    for (int i = 0; i < pointers->frame_count; i++) {
        const PointsToFrame *frame = &pointers->frames[i];
        for (const FrameEffect *effect = frame->effects;
             effect < frame->effects + frame->effect_count; effect++) {
            if (effect->kind != EFFECT_PROBE)
                continue;
            offloads[builder->shared[i]] = true;
            for (int k = 0; k < effect->objects.count; k++)
                graph->objects[effect->objects.items[k]].is_mapped = true;
        }
    }
    return offloads;
}

void supergraph_build(PointsTo *pointers, Graph *graph) {
    SupergraphBuilder builder = {.pointers = pointers,
                                 .graph = graph,
                                 .value_terms = {.pointers = pointers, .graph = graph},
                                 .shared = memory_new((size_t)pointers->frame_count, sizeof(int))};
    summarise(&builder);
    bool *offloads = describe_objects(&builder);
    for (int frame = 1; frame < pointers->frame_count; frame++)
        if (offloads[frame])
            add_root(&builder, frame);
    graph_finish(graph);
    free(offloads);
    free(builder.shared);
    index_release(&builder.files);
    index_release(&builder.value_terms.terms);
    index_release(&builder.value_terms.labels);
}
