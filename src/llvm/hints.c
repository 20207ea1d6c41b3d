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
} Hint;

static LLVMAttributeRef attribute(const Hint *hint, const char *name) {
    return ir_attribute(hint->module->context, name);
}

static void hint_size(const Hint *hint, LLVMValueRef function) {
    if (!ir_has_attribute(function, "optnone"))
        LLVMAddAttributeAtIndex(function, ir_of_function, attribute(hint, "optsize"));
}

static void hint_heat(const Hint *hint, LLVMValueRef function) {
    LLVMRemoveEnumAttributeAtIndex(function, ir_of_function, ir_attribute_kind("hot"));
    LLVMRemoveEnumAttributeAtIndex(function, ir_of_function, ir_attribute_kind("cold"));
    LLVMAddAttributeAtIndex(function, ir_of_function, attribute(hint, hint->value));
}

static void set_loop_property(const Hint *hint, LLVMValueRef latch, const char *name,
                              LLVMValueRef value, const char *replaced) {
    LLVMContextRef context = hint->module->context;
    LLVMValueRef property =
        ir_node(context, (LLVMValueRef[]){ir_string(context, name), value}, value ? 2 : 1);
    LLVMValueRef old = ir_attached(latch, "llvm.loop");
    if (old && ir_operand(old, ir_operand_count(old) - 1) == property)
        return;
    LLVMValueRef new = ir_loop_with(old, property, replaced ? replaced : name);
    if (!old) {
        ir_attach(latch, "llvm.loop", new);
        return;
    }
    EACH_INSTRUCTION (other, ir_function_of(latch))
        if (LLVMIsABranchInst(other) && ir_attached(other, "llvm.loop") == old)
            ir_attach(other, "llvm.loop", new);
}

static LLVMValueRef integer(const Hint *hint, unsigned bits, unsigned value) {
    return LLVMConstInt(LLVMIntTypeInContext(hint->module->context, bits), value, false);
}

static void hint_align(const Hint *hint, LLVMValueRef site) {
    if (!LLVMIsAFunction(site))
        set_loop_property(hint, site, "llvm.loop.align", integer(hint, 32, hint->number), NULL);
    else if (LLVMGetAlignment(site) < hint->number)
        LLVMSetAlignment(site, hint->number);
}

static void hint_unroll(const Hint *hint, LLVMValueRef latch) {
    if (hint->number > 1)
        set_loop_property(hint, latch, "llvm.loop.unroll.count", integer(hint, 32, hint->number),
                          "llvm.loop.unroll.");
    else
        set_loop_property(hint, latch, "llvm.loop.unroll.disable", NULL, "llvm.loop.unroll.");
}

static void hint_width(const Hint *hint, LLVMValueRef latch) {
    if (hint->module->source_reorders)
        return;
    if (hint->number > 1)
        set_loop_property(hint, latch, "llvm.loop.vectorize.enable", integer(hint, 1, 1), NULL);
    set_loop_property(hint, latch, "llvm.loop.vectorize.width", integer(hint, 32, hint->number),
                      NULL);
}

static void hint_interleave(const Hint *hint, LLVMValueRef latch) {
    if (!hint->module->source_reorders)
        set_loop_property(hint, latch, "llvm.loop.interleave.count",
                          integer(hint, 32, hint->number), NULL);
}

static void hint_distribute(const Hint *hint, LLVMValueRef latch) {
    set_loop_property(hint, latch, "llvm.loop.distribute.enable", integer(hint, 1, 1), NULL);
}

// A prefetch never faults, so the address may lie outside of any object.
static void prefetch(const Hint *hint, LLVMValueRef load) {
    LLVMContextRef context = hint->module->context;
    LLVMValueRef address = LLVMGetOperand(load, 0), distance = integer(hint, 32, hint->number);
    LLVMTypeRef pointer = LLVMTypeOf(address);
    LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(
        hint->module->ir, LLVMLookupIntrinsicID("llvm.prefetch", strlen("llvm.prefetch")), &pointer,
        1);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderBefore(builder, load);
    // The constants ask for a read, into the nearest cache, of data.
    LLVMValueRef arguments[] = {
        LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), address, &distance, 1, ""),
        integer(hint, 32, 0), integer(hint, 32, 3), integer(hint, 32, 1)};
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(intrinsic), intrinsic, arguments,
                   COUNT(arguments), "");
    LLVMDisposeBuilder(builder);
}

// Returns the base pointer of the load, if its address is computed in the loop; else NULL.
static LLVMValueRef stream_of(LLVMValueRef load, const Cfg *cfg, const bool *inside) {
    LLVMValueRef address = LLVMGetOperand(load, 0);
    if (LLVMGetVolatile(load) || !LLVMIsAInstruction(address) ||
        !inside[cfg_block_of(cfg, address)])
        return NULL;
    while (LLVMIsAGetElementPtrInst(address))
        address = LLVMGetOperand(address, 0);
    return address;
}

// LLVM has no loop property for prefetching. This is meant to run after the passes, since a
// prefetch would stop the vectoriser.
static void hint_prefetch(const Hint *hint, LLVMValueRef latch) {
    LLVMValueRef function = ir_function_of(latch);
    Cfg cfg;
    cfg_read(function, &cfg);
    Index streams = {0};
    for (int header = 0; header < cfg.count; header++) {
        const CfgBlock *block = &cfg.blocks[header];
        if (!block->latch_count || cfg.blocks[block->latches[0]].terminator != latch)
            continue;
        bool *inside = cfg_loop(&cfg, header);
        EACH_INSTRUCTION (load, function) {
            bool wanted = LLVMIsALoadInst(load) && streams.count < MOST_PREFETCHES &&
                          inside[cfg_block_of(&cfg, load)];
            LLVMValueRef stream = wanted ? stream_of(load, &cfg, inside) : NULL;
            if (stream && index_get(&streams, ir_key(stream)) < 0) {
                index_put(&streams, ir_key(stream), 0);
                prefetch(hint, load);
            }
        }
        free(inside);
    }
    index_release(&streams);
    cfg_release(&cfg);
}

static LLVMAttributeRef features_of(LLVMValueRef function) {
    static const char name[] = "target-features";
    return LLVMGetStringAttributeAtIndex(function, ir_of_function, name, sizeof name - 1);
}

// The inliner heeds a call's own threshold only if it has not given up on the callee before.
static void inline_later(const Hint *hint, LLVMValueRef call) {
    static const char name[] = "function-inline-threshold", threshold[] = "10000";
    if (!hint->module->full_inline_cost)
        ir_set_option("-inline-cost-full=true");
    hint->module->full_inline_cost = true;
    LLVMAddCallSiteAttribute(call, ir_of_function,
                             LLVMCreateStringAttribute(hint->module->context, name, sizeof name - 1,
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
static void hint_inline(const Hint *hint, LLVMValueRef call) {
    LLVMValueRef callee = ir_callee(call);
    LLVMValueRef caller = ir_function_of(call);
    if (!callee || callee == caller || is_replaceable(callee) ||
        ir_has_attribute(callee, "alwaysinline") || ir_has_attribute(callee, "noinline") ||
        features_of(callee) != features_of(caller) ||
        ir_has_attribute(callee, "strictfp") != ir_has_attribute(caller, "strictfp") ||
        LLVMGetCallSiteEnumAttribute(call, ir_of_function, ir_attribute_kind("alwaysinline")) ||
        LLVMGetCallSiteEnumAttribute(call, ir_of_function, ir_attribute_kind("noinline")))
        return;
    // Forced inlining runs before all other inlining, and would duplicate calls that are only worth
    // inlining while they have a single call site.
    bool wanted = text_equal(hint->value, "on");
    if (text_equal(hint->value, HINT_INLINE_LATER) ||
        (wanted && ir_has_attribute(caller, "minsize")))
        inline_later(hint, call);
    else
        LLVMAddCallSiteAttribute(call, ir_of_function,
                                 attribute(hint, wanted ? "alwaysinline" : "noinline"));
}

#define INSTCOMBINE "instcombine<no-verify-fixpoint>"
#define MERGING_SIMPLIFYCFG "simplifycfg<switch-range-to-icmp;hoist-common-insts;sink-common-insts>"

// These four were chosen from 27 orders, for what they save together on the functions of eight
// programs.
static void hint_late_order(const Hint *hint, LLVMValueRef function) {
    static const char *const orders[][2] = {
        {"hoist-sink", "gvn-hoist," INSTCOMBINE "," MERGING_SIMPLIFYCFG ",sink"},
        {"rebuild-ssa", "reg2mem,sroa"},
        {"scalarise", "scalarizer," INSTCOMBINE},
        {"merge-paths", "gvn," INSTCOMBINE "," MERGING_SIMPLIFYCFG},
    };
    Error ignored;
    for (int i = 0; i < COUNT(orders); i++)
        if (text_equal(hint->value, orders[i][0]) && !ir_has_attribute(function, "optnone"))
            ir_run(hint->module, function, orders[i][1], &ignored);
}

typedef void HintSetter(const Hint *hint, LLVMValueRef site);

static HintSetter *setter_for(const char *knob) {
    static const struct {
        const char *knob;
        HintSetter *setter;
    } setters[] = {{"size", hint_size},
                   {"heat", hint_heat},
                   {"align", hint_align},
                   {"unroll", hint_unroll},
                   {"width", hint_width},
                   {"interleave", hint_interleave},
                   {"distribute", hint_distribute},
                   {"prefetch", hint_prefetch},
                   {"inline", hint_inline},
                   {"late-order", hint_late_order}};
    for (int i = 0; i < COUNT(setters); i++)
        if (text_equal(setters[i].knob, knob))
            return setters[i].setter;
    return NULL;
}

void hints_put(Module *module, LLVMValueRef site, const char *knob, const char *value) {
    Hint hint = {.module = module, .value = value, .number = (unsigned)strtoul(value, NULL, 10)};
    setter_for(knob)(&hint, site);
}

typedef struct {
    Hash key;
    LLVMValueRef value;
} SiteValue;

static void collect_site(LLVMValueRef value, SiteValue **all, int *count) {
    char *name = NULL;
    Hash checksum = site_ids_read(value, &name);
    if (checksum)
        *APPEND(*all, *count) = (SiteValue){.key = hash_text(checksum, name), .value = value};
    free(name);
}

bool hints_has_vector_pragmas(const Module *module) {
    EACH_FUNCTION (function, module->ir) {
        EACH_INSTRUCTION (latch, function) {
            LLVMValueRef loop = LLVMIsABranchInst(latch) ? ir_attached(latch, "llvm.loop") : NULL;
            for (int i = 1; i < ir_operand_count(loop); i++)
                if (ir_operand_starts(ir_operand(loop, i), 0, "llvm.loop.vectorize."))
                    return true;
        }
    }
    return false;
}

// A vector hint lets LLVM reorder a floating-point sum, and only an option for the whole process
// forbids that. Where the source's own pragmas allow it, their loops must stay as they are: then
// the option is left alone, and no vector hint is added.
static void forbid_reordering(Module *module) {
    if (module->reordering_checked)
        return;
    module->reordering_checked = true;
    module->source_reorders = hints_has_vector_pragmas(module);
    if (!module->source_reorders)
        ir_set_option("-hints-allow-reordering=false");
}

static bool apply_hint(Module *module, const char *text, const SiteValue *all, int count,
                       Error *error) {
    Strings fields = {0};
    strings_split(&fields, text, ":=");
    Hash checksum = 0;
    bool known =
        fields.count == 4 && hash_parse(fields.items[0], &checksum) && setter_for(fields.items[2]);
    if (known) {
        Hash key = hash_text(checksum, fields.items[1]);
        for (int i = 0; i < count; i++)
            if (all[i].key == key)
                hints_put(module, all[i].value, fields.items[2], fields.items[3]);
    }
    strings_release(&fields);
    if (!known)
        return error_set(error, ERROR_USAGE, "%s is not a valid hint", text);
    return true;
}

static bool apply_some(Module *module, const Strings *hints, bool orders, Error *error) {
    SiteValue *all = NULL;
    int count = 0;
    EACH_FUNCTION (function, module->ir) {
        collect_site(function, &all, &count);
        EACH_INSTRUCTION (instruction, function)
            collect_site(instruction, &all, &count);
    }
    bool applied = true;
    for (int i = 0; applied && i < hints->count; i++)
        if ((strstr(hints->items[i], ":late-order=") != NULL) == orders)
            applied = apply_hint(module, hints->items[i], all, count, error);
    free(all);
    return applied;
}

// The orders come last, since their passes may delete the sites of other hints.
bool hints_apply(Module *module, const Strings *hints, Error *error) {
    forbid_reordering(module);
    if (!apply_some(module, hints, false, error))
        return false;
    return apply_some(module, hints, true, error);
}

void hints_tune(Module *module, const char *cpu) {
    static const char name[] = "tune-cpu";
    LLVMAttributeRef tune = LLVMCreateStringAttribute(module->context, name, sizeof name - 1, cpu,
                                                      (unsigned)strlen(cpu));
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function))
            LLVMAddAttributeAtIndex(function, ir_of_function, tune);
}
