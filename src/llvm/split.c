#include "llvm/split.h"

#include "util/memory.h"
#include "llvm/cfg.h"
#include "llvm/debug.h"
#include "llvm/site_ids.h"

#include <llvm-c/Comdat.h>
#include <stdlib.h>
#include <string.h>

// Both limits are in instructions. The inliner takes no callee above LARGEST_COPY, even at a hot
// call. MOST_COPIED keeps a partition far quicker to compile than a large file.
enum { LARGEST_COPY = 1500, MOST_COPIED = 12000 };
enum { LARGEST_COLD_COPY = LARGEST_COPY / 30 };

// A call is cold if it runs at most this share as often as the root function's hottest block.
static const double least_share_of_calls = 1e-3;

typedef enum { PLACEMENT_ELSEWHERE, PLACEMENT_OWN, PLACEMENT_COPY } Placement;

typedef struct {
    Module *module;
    const char *suffix;
    LLVMValueRef *roots; // NULL where a function is not extracted
    int count;
    Index shared; // by name, the globals that some partition takes from the main one
} ModuleSplit;

// What a partition gets of the module. Globals are keyed by name, since a partition is a clone.
typedef struct {
    Index placements;
    LLVMValueRef *bodies; // of the whole module, in the order that they were taken
    int body_count, copied;
} Selection;

static Placement placement_of(const Selection *selection, LLVMValueRef global) {
    int placement = index_get(&selection->placements, hash_text(0, ir_name(global)));
    return placement < 0 ? PLACEMENT_ELSEWHERE : (Placement)placement;
}

static bool is_root(const ModuleSplit *split, LLVMValueRef function) {
    for (int i = 0; i < split->count; i++)
        if (split->roots[i] == function)
            return true;
    return false;
}

// Whether a copy of the global's definition is as good as the one that the linker will choose.
static bool is_final(LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return !LLVMIsDeclaration(global) &&
           (ir_is_local(global) || linkage == LLVMExternalLinkage ||
            linkage == LLVMLinkOnceODRLinkage || linkage == LLVMWeakODRLinkage);
}

// Whether the value is a local constant whose address is never compared.
static bool is_movable_constant(LLVMValueRef value) {
    return LLVMIsAGlobalVariable(value) && LLVMIsGlobalConstant(value) && ir_is_local(value) &&
           LLVMGetUnnamedAddress(value) != LLVMNoUnnamedAddr &&
           !(LLVMGetSection(value) && *LLVMGetSection(value));
}

// Whether only the partition's own code uses a constant.
static bool is_confined(const Selection *selection, LLVMValueRef constant, int depth) {
    EACH_USE (use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAInstruction(user)) {
            if (placement_of(selection, ir_function_of(user)) != PLACEMENT_OWN)
                return false;
            continue;
        }
        if (LLVMIsAGlobalValue(user) && !is_movable_constant(user))
            return false;
        if (depth > 8 || !is_confined(selection, user, depth + 1))
            return false;
    }
    return true;
}

// Whether the function takes the address of a label. Unless `selection` is NULL, only the labels
// that are used outside the selection count.
static bool has_labels(LLVMValueRef function, const Selection *selection) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        EACH_USE (use, LLVMBasicBlockAsValue(block))
            if (LLVMIsABlockAddress(LLVMGetUser(use)) &&
                !(selection && is_confined(selection, LLVMGetUser(use), 0)))
                return true;
    return false;
}

static bool only_called_by_own(const Selection *selection, LLVMValueRef function) {
    EACH_USE (use, function) {
        LLVMValueRef user = LLVMGetUser(use);
        if (ir_callee(user) != function ||
            use != LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1) ||
            (placement_of(selection, ir_function_of(user)) != PLACEMENT_OWN &&
             ir_function_of(user) != function))
            return false;
    }
    return ir_is_local(function);
}

static void take(Selection *selection, LLVMValueRef function, Placement placement) {
    if (placement_of(selection, function) == PLACEMENT_ELSEWHERE)
        *APPEND(selection->bodies, selection->body_count) = function;
    index_put(&selection->placements, hash_text(0, ir_name(function)), (int)placement);
}

static void take_callees(const ModuleSplit *split, Selection *selection, LLVMValueRef caller,
                         double *busiest) {
    Cfg cfg;
    cfg_read(caller, &cfg);
    for (int i = 0; caller == selection->bodies[0] && i < cfg.count; i++)
        if (cfg.blocks[i].runs > *busiest)
            *busiest = cfg.blocks[i].runs;
    EACH_INSTRUCTION (call, caller) {
        LLVMValueRef callee = ir_callee(call);
        if (!callee || placement_of(selection, callee) != PLACEMENT_ELSEWHERE ||
            !is_final(callee) || has_labels(callee, NULL))
            continue;
        double runs = cfg.blocks[cfg_block_of(&cfg, call)].runs;
        int size = ir_size(callee);
        bool busy = runs > least_share_of_calls * *busiest;
        if (runs > 0 && !is_root(split, callee) && only_called_by_own(selection, callee)) {
            take(selection, callee, PLACEMENT_OWN);
        } else if (busy && size <= LARGEST_COPY && selection->copied + size <= MOST_COPIED) {
            take(selection, callee, PLACEMENT_COPY);
            selection->copied += size;
        } else if (!busy && size <= LARGEST_COLD_COPY) {
            take(selection, callee, PLACEMENT_COPY);
        }
    }
    cfg_release(&cfg);
}

static void select_partition(const ModuleSplit *split, LLVMValueRef root, Selection *selection) {
    *selection = (Selection){0};
    take(selection, root, PLACEMENT_OWN);
    double busiest = 0;
    for (int i = 0; i < selection->body_count; i++)
        take_callees(split, selection, selection->bodies[i], &busiest);
    bool labelled = has_labels(root, NULL);
    EACH_VARIABLE (variable, split->module->ir) {
        // A table of labels must be with its function. Any other constant exists once, since
        // programs compare and subtract even the addresses of string literals.
        bool own = labelled && is_movable_constant(variable) && is_confined(selection, variable, 0);
        if (own || (LLVMIsGlobalConstant(variable) && is_final(variable)))
            index_put(&selection->placements, hash_text(0, ir_name(variable)),
                      own ? PLACEMENT_OWN : PLACEMENT_COPY);
    }
}

static void selection_release(Selection *selection) {
    index_release(&selection->placements);
    free((void *)selection->bodies);
}

// An alias needs its function's body in its own module, and a label's address too.
static bool can_extract(LLVMValueRef function) {
    EACH_USE (use, function)
        if (LLVMIsAGlobalAlias(LLVMGetUser(use)) || LLVMIsAGlobalIFunc(LLVMGetUser(use)))
            return false;
    Selection alone = {0};
    take(&alone, function, PLACEMENT_OWN);
    bool can = is_final(function) && !has_labels(function, &alone);
    selection_release(&alone);
    return can;
}

typedef void GlobalVisitor(void *context, LLVMValueRef global);

static void each_global(LLVMModuleRef ir, GlobalVisitor *visit, void *context) {
    EACH_FUNCTION (function, ir)
        visit(context, function);
    EACH_VARIABLE (variable, ir)
        visit(context, variable);
}

static void each_alias(LLVMModuleRef ir, GlobalVisitor *visit, void *context) {
    for (LLVMValueRef at = LLVMGetFirstGlobalAlias(ir); at; at = LLVMGetNextGlobalAlias(at))
        visit(context, at);
    for (LLVMValueRef at = LLVMGetFirstGlobalIFunc(ir); at; at = LLVMGetNextGlobalIFunc(at))
        visit(context, at);
}

static void rename_global(LLVMValueRef global, const char *suffix) {
    char *name = text_format("%s%s", ir_name(global), suffix);
    LLVMSetValueName2(global, name, strlen(name));
    free(name);
}

// Gives a global a linkage under which other modules can reach it. A local one is renamed, so that
// it cannot clash with a symbol of another file or of the C library.
static void publish(LLVMValueRef global, LLVMLinkage linkage, const char *suffix) {
    bool local = ir_is_local(global);
    LLVMSetLinkage(global, linkage);
    if (local) {
        LLVMSetVisibility(global, LLVMHiddenVisibility);
        rename_global(global, suffix);
    }
    if (LLVMIsAFunction(global) || LLVMIsAGlobalVariable(global))
        LLVMSetComdat(global, NULL);
}

static void keep_published(LLVMValueRef global, const char *suffix) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    if (ir_is_local(global))
        publish(global, LLVMExternalLinkage, suffix);
    else if (linkage == LLVMLinkOnceODRLinkage)
        LLVMSetLinkage(global, LLVMWeakODRLinkage);
    else if (linkage == LLVMLinkOnceAnyLinkage)
        LLVMSetLinkage(global, LLVMWeakAnyLinkage);
}

typedef struct {
    ModuleSplit *split;
    const Selection *selection;
    LLVMValueRef *copies;
    int copy_count;
} Extraction;

// The alias itself is then unused, and goes with the dead code.
static void declare_alias(void *context, LLVMValueRef alias) {
    const Extraction *extraction = context;
    publish(alias, LLVMExternalLinkage, extraction->split->suffix);
    char *name = text_copy(ir_name(alias));
    LLVMSetValueName2(alias, "", 0);
    LLVMModuleRef ir = LLVMGetGlobalParent(alias);
    LLVMTypeRef type = LLVMGlobalGetValueType(alias);
    bool function = LLVMGetTypeKind(type) == LLVMFunctionTypeKind;
    LLVMValueRef declared =
        function ? LLVMAddFunction(ir, name, type) : LLVMAddGlobal(ir, type, name);
    LLVMValueRef aliasee = LLVMIsAGlobalAlias(alias) ? LLVMAliasGetAliasee(alias) : NULL;
    if (aliasee && LLVMIsAFunction(aliasee) && function)
        LLVMSetFunctionCallConv(declared, LLVMGetFunctionCallConv(aliasee));
    if (aliasee && LLVMIsAGlobalVariable(aliasee) && !function)
        LLVMSetThreadLocalMode(declared, LLVMGetThreadLocalMode(aliasee));
    LLVMSetVisibility(declared, LLVMGetVisibility(alias));
    LLVMReplaceAllUsesWith(alias, declared);
    LLVMSetLinkage(alias, LLVMInternalLinkage);
    free(name);
}

// The C API cannot delete a body, but a pass deletes all that are available_externally. Copies are
// protected from that pass by being external until it has run.
static void apply_placement(void *context, LLVMValueRef global) {
    Extraction *extraction = context;
    Placement placement = placement_of(extraction->selection, global);
    if (LLVMIsDeclaration(global) || placement == PLACEMENT_OWN ||
        LLVMGetLinkage(global) == LLVMAppendingLinkage) {
        LLVMSetComdat(global, NULL);
        return;
    }
    bool copy =
        placement == PLACEMENT_COPY || LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage;
    publish(global, copy ? LLVMExternalLinkage : LLVMAvailableExternallyLinkage,
            extraction->split->suffix);
    if (copy)
        *APPEND(extraction->copies, extraction->copy_count) = global;
}

// Deletes the bodies that belong elsewhere, makes the copies available_externally again, and
// releases the extraction.
static bool drop_bodies(Module *module, Extraction *extraction, Error *error) {
    bool done = module_run(module, "elim-avail-extern", error);
    for (int i = 0; i < extraction->copy_count; i++)
        LLVMSetLinkage(extraction->copies[i], LLVMAvailableExternallyLinkage);
    free((void *)extraction->copies);
    if (!done)
        return false;
    return module_run(module, "globaldce", error);
}

static void note_shared(void *context, LLVMValueRef global) {
    if (LLVMIsDeclaration(global) || LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage)
        index_put(&((ModuleSplit *)context)->shared, hash_text(0, ir_name(global)), 0);
}

// Constructors, module-level assembly and the like stay in the main partition alone.
static void drop_module_lists(LLVMModuleRef ir) {
    LLVMSetModuleInlineAsm2(ir, "", 0);
    for (LLVMValueRef variable = LLVMGetFirstGlobal(ir), next; variable; variable = next) {
        next = LLVMGetNextGlobal(variable);
        if (LLVMGetLinkage(variable) == LLVMAppendingLinkage)
            LLVMDeleteGlobal(variable);
    }
}

static bool extract_partition(ModuleSplit *split, int index, Hash checksum, const char *folder,
                              Buffer *listing, Error *error) {
    Selection selection;
    select_partition(split, split->roots[index], &selection);
    Module partition = *split->module;
    partition.ir = LLVMCloneModule(partition.ir);
    LLVMValueRef root = LLVMGetNamedFunction(partition.ir, ir_name(split->roots[index]));
    Extraction extraction = {.split = split, .selection = &selection};
    drop_module_lists(partition.ir);
    debug_keep_variables(&partition, root);
    each_alias(partition.ir, declare_alias, &extraction);
    each_global(partition.ir, apply_placement, &extraction);
    keep_published(root, split->suffix);
    bool done = drop_bodies(&partition, &extraction, error);
    each_global(partition.ir, note_shared, split);
    debug_trim(&partition, root);
    site_ids_list(&partition, checksum, listing);
    char *path = text_format("%s/" HASH_FORMAT ".bc", folder, checksum);
    if (done)
        done = module_write(&partition, path, error);
    free(path);
    LLVMDisposeModule(partition.ir);
    selection_release(&selection);
    return done;
}

static void publish_if_shared(void *context, LLVMValueRef global) {
    const ModuleSplit *split = context;
    char *name = text_format("%s%s", ir_name(global), ir_is_local(global) ? split->suffix : "");
    if (index_get(&split->shared, hash_text(0, name)) >= 0)
        keep_published(global, split->suffix);
    free(name);
}

static void protect_copy(void *context, LLVMValueRef global) {
    Extraction *extraction = context;
    if (LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage)
        return;
    LLVMSetLinkage(global, LLVMExternalLinkage);
    *APPEND(extraction->copies, extraction->copy_count) = global;
}

static bool make_main_partition(ModuleSplit *split, Error *error) {
    Module *module = split->module;
    Extraction extraction = {.split = split};
    each_global(module->ir, protect_copy, &extraction);
    for (LLVMValueRef *root = split->roots; root < split->roots + split->count; root++) {
        if (!*root)
            continue;
        publish(*root, LLVMAvailableExternallyLinkage, split->suffix);
        if (ir_size(*root) <= LARGEST_COPY && !has_labels(*root, NULL))
            protect_copy(&extraction, *root);
    }
    each_global(module->ir, publish_if_shared, split);
    each_alias(module->ir, publish_if_shared, split);
    return drop_bodies(module, &extraction, error);
}

// Whether code uses a local symbol that is marked `used`: assembly may know it by its name.
static bool has_pinned_local(LLVMModuleRef ir, const char *list_name) {
    LLVMValueRef list = LLVMGetNamedGlobal(ir, list_name);
    if (list)
        list = LLVMGetInitializer(list);
    for (int i = 0; list && i < LLVMGetNumOperands(list); i++) {
        LLVMValueRef global = LLVMIsAGlobalValue(LLVMGetOperand(list, (unsigned)i));
        if (global && ir_is_local(global) &&
            (LLVMIsAFunction(global) || LLVMGetNextUse(LLVMGetFirstUse(global))))
            return true;
    }
    return false;
}

static void hash_if_unique(void *hash, LLVMValueRef global) {
    if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) == LLVMExternalLinkage)
        *(Hash *)hash = hash_text(*(Hash *)hash, ir_name(global));
}

// The suffix has a form that debuggers and demanglers know. It is unique, because no two modules of
// a program define the same external names.
static char *make_suffix(LLVMModuleRef ir, const Hash *checksums, int count) {
    Hash hash = hash_bytes(0, checksums, (size_t)count * sizeof *checksums);
    each_global(ir, hash_if_unique, &hash);
    return text_format(".llvm.%" PRIu64, hash);
}

static bool make_partitions(ModuleSplit *split, const Hash *checksums, const char *folder,
                            Buffer *listing, Error *error) {
    if (!module_run(split->module, "name-anon-globals", error))
        return false;
    EACH_FUNCTION (function, split->module->ir)
        for (int i = 0; i < split->count; i++)
            if (!split->roots[i] && site_ids_read(function, NULL) == checksums[i] &&
                can_extract(function))
                split->roots[i] = function;
    for (int i = 0; i < split->count; i++)
        if (split->roots[i] && !extract_partition(split, i, checksums[i], folder, listing, error))
            return false;
    if (!make_main_partition(split, error))
        return false;
    site_ids_list(split->module, 0, listing);
    return true;
}

bool split_module(Module *module, const Hash *checksums, int count, const char *folder,
                  Buffer *listing, Error *error) {
    if (has_pinned_local(module->ir, "llvm.used") ||
        has_pinned_local(module->ir, "llvm.compiler.used"))
        count = 0;
    char *suffix = make_suffix(module->ir, checksums, count);
    ModuleSplit split = {.module = module,
                         .suffix = suffix,
                         .roots = (LLVMValueRef *)memory_new((size_t)count, sizeof(LLVMValueRef)),
                         .count = count};
    bool done = make_partitions(&split, checksums, folder, listing, error);
    index_release(&split.shared);
    free((void *)split.roots);
    free(suffix);
    return done;
}
