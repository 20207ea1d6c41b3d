#include "llvm/hints.h"

#include "util/memory.h"
#include "llvm/cfg.h"
#include "llvm/site_ids.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PREFETCHES = 4 };

typedef struct {
    Module *module;
    const char *value;
    unsigned number; // the value, if it is one
} Mark;

static LLVMAttributeRef attribute(const Mark *mark, const char *name) {
    return ir_attribute(mark->module->context, name);
}

static void mark_size(const Mark *mark, LLVMValueRef function) {
    if (!ir_has_attribute(function, "optnone"))
        LLVMAddAttributeAtIndex(function, ir_of_function, attribute(mark, "optsize"));
}

static void mark_heat(const Mark *mark, LLVMValueRef function) {
    LLVMRemoveEnumAttributeAtIndex(function, ir_of_function, ir_attribute_kind("hot"));
    LLVMRemoveEnumAttributeAtIndex(function, ir_of_function, ir_attribute_kind("cold"));
    LLVMAddAttributeAtIndex(function, ir_of_function, attribute(mark, mark->value));
}

static void hint(const Mark *mark, LLVMValueRef latch, const char *name, LLVMValueRef value,
                 const char *replaced) {
    LLVMContextRef context = mark->module->context;
    LLVMValueRef property =
        ir_node(context, (LLVMValueRef[]){ir_string(context, name), value}, value ? 2 : 1);
    LLVMValueRef old = ir_attached(latch, "llvm.loop");
    if (old && ir_operand(old, ir_operand_count(old) - 1) == property)
        return;
    LLVMValueRef new = ir_loop_with(old, property, replaced ? replaced : name);
    EACH_INSTRUCTION (other, ir_function_of(latch))
        if (old ? LLVMIsABranchInst(other) && ir_attached(other, "llvm.loop") == old
                : other == latch)
            ir_attach(other, "llvm.loop", new);
}

static LLVMValueRef integer(const Mark *mark, unsigned bits, unsigned value) {
    return LLVMConstInt(LLVMIntTypeInContext(mark->module->context, bits), value, false);
}

static void mark_align(const Mark *mark, LLVMValueRef site) {
    if (!LLVMIsAFunction(site))
        hint(mark, site, "llvm.loop.align", integer(mark, 32, mark->number), NULL);
    else if (LLVMGetAlignment(site) < mark->number)
        LLVMSetAlignment(site, mark->number);
}

static void mark_unroll(const Mark *mark, LLVMValueRef latch) {
    if (mark->number > 1)
        hint(mark, latch, "llvm.loop.unroll.count", integer(mark, 32, mark->number),
             "llvm.loop.unroll.");
    else
        hint(mark, latch, "llvm.loop.unroll.disable", NULL, "llvm.loop.unroll.");
}

static void mark_width(const Mark *mark, LLVMValueRef latch) {
    if (mark->module->reorders)
        return;
    if (mark->number > 1)
        hint(mark, latch, "llvm.loop.vectorize.enable", integer(mark, 1, 1), NULL);
    hint(mark, latch, "llvm.loop.vectorize.width", integer(mark, 32, mark->number), NULL);
}

static void mark_interleave(const Mark *mark, LLVMValueRef latch) {
    if (!mark->module->reorders)
        hint(mark, latch, "llvm.loop.interleave.count", integer(mark, 32, mark->number), NULL);
}

static void mark_distribute(const Mark *mark, LLVMValueRef latch) {
    hint(mark, latch, "llvm.loop.distribute.enable", integer(mark, 1, 1), NULL);
}

// A prefetch never faults, so the address may lie outside of any object.
static void prefetch(const Mark *mark, LLVMValueRef load) {
    LLVMContextRef context = mark->module->context;
    LLVMValueRef address = LLVMGetOperand(load, 0), distance = integer(mark, 32, mark->number);
    LLVMTypeRef pointer = LLVMTypeOf(address);
    LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(
        mark->module->ir, LLVMLookupIntrinsicID("llvm.prefetch", strlen("llvm.prefetch")), &pointer,
        1);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderBefore(builder, load);
    // For reading, into the nearest cache, of data.
    LLVMValueRef arguments[] = {
        LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), address, &distance, 1, ""),
        integer(mark, 32, 0), integer(mark, 32, 3), integer(mark, 32, 1)};
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(intrinsic), intrinsic, arguments,
                   COUNT(arguments), "");
    LLVMDisposeBuilder(builder);
}

// What the load walks through, if its address is computed in the loop; else NULL.
static LLVMValueRef stream_of(LLVMValueRef load, const Cfg *flow, const bool *inside) {
    LLVMValueRef address = LLVMGetOperand(load, 0);
    if (LLVMGetVolatile(load) || !LLVMIsAInstruction(address) ||
        !inside[cfg_block_of(flow, address)])
        return NULL;
    while (LLVMIsAGetElementPtrInst(address))
        address = LLVMGetOperand(address, 0);
    return address;
}

// LLVM has no hint for this. It is meant for after the passes, since it would stop the vectoriser.
static void mark_prefetch(const Mark *mark, LLVMValueRef latch) {
    LLVMValueRef function = ir_function_of(latch);
    Cfg flow;
    cfg_read(function, &flow);
    Index streams = {0};
    for (int header = 0; header < flow.count; header++) {
        const Block *block = &flow.blocks[header];
        if (!block->latch_count || flow.blocks[block->latches[0]].terminator != latch)
            continue;
        bool *inside = cfg_loop(&flow, header);
        EACH_INSTRUCTION (load, function) {
            bool wanted = LLVMIsALoadInst(load) && streams.count < MOST_PREFETCHES &&
                          inside[cfg_block_of(&flow, load)];
            LLVMValueRef stream = wanted ? stream_of(load, &flow, inside) : NULL;
            if (stream && index_get(&streams, ir_key(stream)) < 0) {
                index_put(&streams, ir_key(stream), 0);
                prefetch(mark, load);
            }
        }
        free(inside);
    }
    index_release(&streams);
    cfg_release(&flow);
}

static LLVMAttributeRef features_of(LLVMValueRef function) {
    static const char name[] = "target-features";
    return LLVMGetStringAttributeAtIndex(function, ir_of_function, name, sizeof name - 1);
}

// The inliner heeds a call's own threshold only if it has not given up on the callee before.
static void inline_later(const Mark *mark, LLVMValueRef call) {
    static const char name[] = "function-inline-threshold", threshold[] = "10000";
    if (!mark->module->weighs_fully)
        ir_set_option("-inline-cost-full=true");
    mark->module->weighs_fully = true;
    LLVMAddCallSiteAttribute(call, ir_of_function,
                             LLVMCreateStringAttribute(mark->module->context, name, sizeof name - 1,
                                                       threshold, sizeof threshold - 1));
}

// Whether the linker, or under -fsemantic-interposition the loader, may take another body for it.
static bool is_replaceable(LLVMValueRef function) {
    static const char flag[] = "SemanticInterposition";
    LLVMLinkage linkage = LLVMGetLinkage(function);
    return linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage ||
           (!ir_is_local(function) && LLVMGetVisibility(function) == LLVMDefaultVisibility &&
            LLVMGetModuleFlag(LLVMGetGlobalParent(function), flag, sizeof flag - 1));
}

// A forced inlining skips the inliner's checks, so what the source asks for is checked here.
static void mark_inline(const Mark *mark, LLVMValueRef call) {
    LLVMValueRef callee = ir_callee(call);
    LLVMValueRef caller = ir_function_of(call);
    if (!callee || callee == caller || is_replaceable(callee) ||
        ir_has_attribute(callee, "alwaysinline") || ir_has_attribute(callee, "noinline") ||
        features_of(callee) != features_of(caller) ||
        ir_has_attribute(callee, "strictfp") != ir_has_attribute(caller, "strictfp") ||
        LLVMGetCallSiteEnumAttribute(call, ir_of_function, ir_attribute_kind("alwaysinline")) ||
        LLVMGetCallSiteEnumAttribute(call, ir_of_function, ir_attribute_kind("noinline")))
        return;
    // Forcing comes first of all, and would copy calls that are worth inlining only while single.
    bool wanted = text_equal(mark->value, "on");
    if (text_equal(mark->value, MARK_INLINE_LATER) ||
        (wanted && ir_has_attribute(caller, "minsize")))
        inline_later(mark, call);
    else
        LLVMAddCallSiteAttribute(call, ir_of_function,
                                 attribute(mark, wanted ? "alwaysinline" : "noinline"));
}

typedef void Marker(const Mark *mark, LLVMValueRef site);

static Marker *marker_named(const char *knob) {
    static const struct {
        const char *knob;
        Marker *marker;
    } markers[] = {{"size", mark_size},
                   {"heat", mark_heat},
                   {"align", mark_align},
                   {"unroll", mark_unroll},
                   {"width", mark_width},
                   {"interleave", mark_interleave},
                   {"distribute", mark_distribute},
                   {"prefetch", mark_prefetch},
                   {"inline", mark_inline}};
    for (int i = 0; i < COUNT(markers); i++)
        if (text_equal(markers[i].knob, knob))
            return markers[i].marker;
    return NULL;
}

void hints_put(Module *module, LLVMValueRef site, const char *knob, const char *value) {
    marker_named(knob)(&(Mark){module, value, (unsigned)strtoul(value, NULL, 10)}, site);
}

typedef struct {
    Hash key;
    LLVMValueRef value;
} Tagged;

static void note_tag(LLVMValueRef value, Tagged **all, int *count) {
    char *name = NULL;
    Hash checksum = site_ids_read(value, &name);
    if (checksum)
        *APPEND(*all, *count) = (Tagged){hash_text(checksum, name), value};
    free(name);
}

// A vector hint lets LLVM reorder a floating-point sum, and only an option for the whole process
// forbids that. Where the source's own pragmas allow it, their loops must stay as they are: then
// the option is left alone, and no vector hint is added.
static void guard_sums(Module *module) {
    if (module->guarded)
        return;
    module->guarded = true;
    EACH_FUNCTION (function, module->ir) {
        EACH_INSTRUCTION (latch, function) {
            LLVMValueRef loop = LLVMIsABranchInst(latch) ? ir_attached(latch, "llvm.loop") : NULL;
            for (int i = 1; i < ir_operand_count(loop); i++)
                module->reorders |=
                    ir_operand_starts(ir_operand(loop, i), 0, "llvm.loop.vectorize.");
        }
    }
    if (!module->reorders)
        ir_set_option("-hints-allow-reordering=false");
}

static bool apply_mark(Module *module, const char *text, const Tagged *all, int count,
                       Error *error) {
    Strings fields = {0};
    strings_split(&fields, text, ":=");
    Hash checksum = 0;
    bool known = fields.count == 4 && hash_parse(fields.items[0], &checksum) &&
                 marker_named(fields.items[2]);
    if (known) {
        Hash key = hash_text(checksum, fields.items[1]);
        for (int i = 0; i < count; i++)
            if (all[i].key == key)
                hints_put(module, all[i].value, fields.items[2], fields.items[3]);
    }
    strings_release(&fields);
    return known || error_set(error, ERROR_USAGE, "%s is no mark", text);
}

bool hints_apply(Module *module, const Strings *marks, Error *error) {
    Tagged *all = NULL;
    int count = 0;
    guard_sums(module);
    EACH_FUNCTION (function, module->ir) {
        note_tag(function, &all, &count);
        EACH_INSTRUCTION (instruction, function)
            note_tag(instruction, &all, &count);
    }
    bool applied = true;
    for (int i = 0; applied && i < marks->count; i++)
        applied = apply_mark(module, marks->items[i], all, count, error);
    free(all);
    return applied;
}

void hints_tune(Module *module, const char *cpu) {
    static const char name[] = "tune-cpu";
    LLVMAttributeRef tune = LLVMCreateStringAttribute(module->context, name, sizeof name - 1, cpu,
                                                      (unsigned)strlen(cpu));
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function))
            LLVMAddAttributeAtIndex(function, ir_of_function, tune);
}
