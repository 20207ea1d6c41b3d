#include "llvm/isa.h"

#include "ir/isa.h"
#include "util/memory.h"
#include "llvm/debug.h"
#include "llvm/hints.h"
#include "llvm/internal.h"

#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

#define FEATURES "target-features"
#define ADDED_FEATURES "+avx2,+bmi,+bmi2,+lzcnt,+movbe,+popcnt"

// The features that ADDED_FEATURES turn on, directly or not, as a function's flags turn them off.
static const char *const *const forbidding_features =
    LIST("-sse", "-sse2", "-sse3", "-ssse3", "-sse4.1", "-sse4.2", "-avx", "-avx2", "-bmi", "-bmi2",
         "-lzcnt", "-movbe", "-popcnt", "+soft-float");

// The sign of a zero from fmin or fmax depends on the order of the operands, and so on the width of
// the vectors. The instructions that replace a call of round depend on the rounding mode.
static const char *const *const unstable_functions =
    LIST("llvm.minnum.*", "llvm.maxnum.*", "llvm.round.*", "llvm.vector.reduce.fmin.*",
         "llvm.vector.reduce.fmax.*", "fmin", "fminf", "fmax", "fmaxf", "round", "roundf");

enum { SSE_BITS = 128 };

// The values of the variable that holds the choice. It starts as 0, so it needs no relocation.
enum { CHOICE_UNKNOWN, CHOICE_PORTABLE, CHOICE_AVX2 };

// Leaves 1 in %al if the AVX2 version can run, and else 0. XGETBV tells whether the operating
// system saves the YMM registers, and may itself run only if OSXSAVE is set.
static const char detection[] =
    "xorl %eax, %eax; cpuid; cmpl $$7, %eax; jb 1f\n"
    // SSE3, SSSE3, SSE4.1, SSE4.2, MOVBE, POPCNT, OSXSAVE and AVX
    "movl $$1, %eax; cpuid; notl %ecx; testl $$0x18d80201, %ecx; jnz 1f\n"
    "xorl %ecx, %ecx; xgetbv; notl %eax; testl $$6, %eax; jnz 1f\n"
    // BMI, AVX2 and BMI2
    "movl $$7, %eax; xorl %ecx, %ecx; cpuid; notl %ebx; testl $$0x128, %ebx; jnz 1f\n"
    // LZCNT
    "movl $$0x80000001, %eax; cpuid; notl %ecx; testl $$0x20, %ecx\n"
    "1: sete %al";

// Everything else in a partition is local, or a copy for the inliner.
static LLVMValueRef root_of(const Module *module) {
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function) && !ir_is_local(function) &&
            LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage)
            return function;
    return NULL;
}

static LLVMAttributeRef string_attribute(LLVMValueRef function, const char *name) {
    return LLVMGetStringAttributeAtIndex(function, ir_of_function, name, (unsigned)strlen(name));
}

// The caller frees the text.
static char *features_of(LLVMValueRef function) {
    LLVMAttributeRef attribute = string_attribute(function, FEATURES);
    unsigned length = 0;
    const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
    return text_slice(text, length);
}

static bool has_any_feature(LLVMValueRef function, const char *const *wanted) {
    Strings features = {0};
    char *text = features_of(function);
    strings_split(&features, text, ",");
    bool has = false;
    for (int i = 0; i < features.count; i++)
        has |= text_among(features.items[i], wanted);
    strings_release(&features);
    free(text);
    return has;
}

// AVX passes such a vector in one register, and SSE in several.
static bool has_wide_vector(const Module *module, LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMVectorTypeKind)
        return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(module->ir), type) > SSE_BITS;
    if (kind == LLVMArrayTypeKind)
        return has_wide_vector(module, LLVMGetElementType(type));
    for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        if (has_wide_vector(module, LLVMStructGetTypeAtIndex(type, i)))
            return true;
    return false;
}

// Under some other conventions a caller with AVX expects its callee to save the YMM registers.
static bool is_usual_convention(unsigned convention) {
    return convention == LLVMCCallConv || convention == LLVMFastCallConv;
}

static const char *obstacle_in_signature(const Module *module, LLVMValueRef root) {
    LLVMTypeRef type = LLVMGlobalGetValueType(root);
    if (LLVMIsFunctionVarArg(type))
        return "takes a variable number of arguments";
    if (!is_usual_convention(LLVMGetFunctionCallConv(root)))
        return "has a calling convention of its own";
    if (has_wide_vector(module, LLVMGetReturnType(type)))
        return "passes wide vectors";
    for (unsigned i = 0; i < LLVMCountParams(root); i++) {
        if (has_wide_vector(module, LLVMTypeOf(LLVMGetParam(root, i))))
            return "passes wide vectors";
    }
    return NULL;
}

// Assembly may define symbols, or mix SSE into AVX code. Empty assembly is only a barrier.
static const char *obstacle_in_assembly(LLVMValueRef assembly) {
    size_t length;
    LLVMGetInlineAsmAsmString(assembly, &length);
    return length ? "has inline assembly" : NULL;
}

static const char *obstacle_in_call(const Module *module, LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee))
        return obstacle_in_assembly(callee);
    if (LLVMIsAFunction(callee) && text_among(ir_name(callee), unstable_functions))
        return "uses fmin, fmax or round, whose results could then differ";
    if (LLVMIsAFunction(callee) && LLVMGetIntrinsicID(callee))
        return NULL;
    static const char saves_all[] = "no_caller_saved_registers";
    if (!is_usual_convention(LLVMGetInstructionCallConv(call)) ||
        LLVMGetCallSiteStringAttribute(call, ir_of_function, saves_all, sizeof saves_all - 1))
        return "calls a function with a calling convention of its own";
    if (has_wide_vector(module, LLVMTypeOf(call)))
        return "passes wide vectors";
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (has_wide_vector(module, LLVMTypeOf(LLVMGetOperand(call, i))))
            return "passes wide vectors";
    return NULL;
}

// Where a sum may be reordered, its result depends on the width of the vectors.
static const char *obstacle_in_instruction(const Module *module, LLVMValueRef instruction,
                                           bool has_pragmas) {
    if (LLVMCanValueUseFastMathFlags(instruction)) {
        if (LLVMGetFastMathFlags(instruction) != LLVMFastMathNone)
            return "has floating-point operations that the compiler may regroup or fuse";
        if (has_pragmas)
            return "has a pragma that lets the compiler regroup floating-point operations";
    }
    if (LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction) ||
        LLVMIsACallBrInst(instruction))
        return obstacle_in_call(module, instruction);
    return NULL;
}

static const char *obstacle_in_body(const Module *module, LLVMValueRef function, bool has_pragmas) {
    if (has_any_feature(function, forbidding_features))
        return "has flags or attributes that forbid some of these instructions";
    if (ir_has_attribute(function, "strictfp"))
        return "depends on the floating-point environment";
    EACH_INSTRUCTION (instruction, function) {
        const char *obstacle = obstacle_in_instruction(module, instruction, has_pragmas);
        if (obstacle)
            return obstacle;
    }
    return NULL;
}

static const char *obstacle_in_partition(const Module *module, LLVMValueRef root) {
    if (!text_starts(LLVMGetTarget(module->ir), "x86_64"))
        return "is not compiled for x86-64";
    if (has_any_feature(root, LIST("+avx2")))
        return "is compiled for AVX2 already";
    bool has_pragmas = hints_has_vector_pragmas(module);
    EACH_FUNCTION (function, module->ir) {
        const char *obstacle =
            LLVMIsDeclaration(function) ? NULL : obstacle_in_body(module, function, has_pragmas);
        if (obstacle)
            return obstacle;
    }
    return obstacle_in_signature(module, root);
}

void isa_find_obstacle(const Module *module, Buffer *reason) {
    LLVMValueRef root = root_of(module);
    const char *obstacle = obstacle_in_partition(module, root);
    const char *name = ir_name(root);
    if (obstacle)
        buffer_format(reason, "%.*s %s", (int)strcspn(name, "."), name, obstacle);
}

void isa_add_features(Module *module) {
    EACH_FUNCTION (function, module->ir) {
        if (LLVMIsDeclaration(function))
            continue;
        char *old = features_of(function);
        char *new = text_format("%s%s" ADDED_FEATURES, old, *old ? "," : "");
        LLVMAddAttributeAtIndex(function, ir_of_function,
                                LLVMCreateStringAttribute(module->context, FEATURES,
                                                          sizeof FEATURES - 1, new,
                                                          (unsigned)strlen(new)));
        free(new);
        free(old);
    }
}

// `to` is a function or a call.
static void copy_attributes_at(LLVMValueRef from, LLVMValueRef to, LLVMAttributeIndex index) {
    unsigned count = LLVMGetAttributeCountAtIndex(from, index);
    LLVMAttributeRef *attributes = (LLVMAttributeRef *)memory_new(count, sizeof(LLVMAttributeRef));
    LLVMGetAttributesAtIndex(from, index, attributes);
    for (unsigned i = 0; i < count; i++) {
        if (LLVMIsAFunction(to))
            LLVMAddAttributeAtIndex(to, index, attributes[i]);
        else
            LLVMAddCallSiteAttribute(to, index, attributes[i]);
    }
    free((void *)attributes);
}

// Index 0 is the result, and the parameters follow.
static void copy_parameter_attributes(LLVMValueRef from, LLVMValueRef to) {
    for (unsigned i = 0; i <= LLVMCountParams(from); i++)
        copy_attributes_at(from, to, i);
}

// Declares a function that is called just as `model` is. Takes ownership of `name`.
static LLVMValueRef declare_like(LLVMValueRef model, char *name) {
    LLVMValueRef function =
        LLVMAddFunction(LLVMGetGlobalParent(model), name, LLVMGlobalGetValueType(model));
    LLVMSetFunctionCallConv(function, LLVMGetFunctionCallConv(model));
    copy_parameter_attributes(model, function);
    free(name);
    return function;
}

// Makes `version` a version of the function, and returns a declaration under the function's name.
// The declaration gives the function's address, while a recursive call stays in its version.
static LLVMValueRef rename_version(LLVMValueRef version, const char *suffix) {
    char *name = text_copy(ir_name(version));
    char *new_name = text_format("%s%s", name, suffix);
    LLVMSetValueName2(version, new_name, strlen(new_name));
    free(new_name);
    LLVMValueRef declaration = declare_like(version, name);
    LLVMSetVisibility(declaration, LLVMGetVisibility(version));
    LLVMReplaceAllUsesWith(version, declaration);
    EACH_FUNCTION (function, LLVMGetGlobalParent(version))
        EACH_INSTRUCTION (call, function)
            if (ir_callee(call) == declaration)
                LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1, version);
    return declaration;
}

void isa_rename(Module *module) {
    LLVMValueRef version = root_of(module);
    rename_version(version, ISA_SUFFIX);
    LLVMSetVisibility(version, LLVMHiddenVisibility);
}

// Passes the arguments of the builder's function on to `target`. A guaranteed tail call leaves no
// frame, so the stack and the return address are as without the dispatch.
static void build_jump(LLVMBuilderRef builder, LLVMValueRef target) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    unsigned count = LLVMCountParams(function);
    LLVMValueRef *arguments = (LLVMValueRef *)memory_new(count, sizeof(LLVMValueRef));
    LLVMGetParams(function, arguments);
    LLVMValueRef call = LLVMBuildCall2(builder, type, target, arguments, count, "");
    free((void *)arguments);
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    LLVMSetTailCallKind(call, LLVMTailCallKindMustTail);
    copy_parameter_attributes(function, call);
    if (LLVMGetTypeKind(LLVMGetReturnType(type)) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(builder);
    else
        LLVMBuildRet(builder, call);
}

typedef struct {
    const Module *module;
    LLVMBuilderRef builder;
    LLVMValueRef portable, avx2;
    LLVMValueRef choice; // the variable
} Dispatch;

static LLVMTypeRef byte_type(const Dispatch *dispatch) {
    return LLVMInt8TypeInContext(dispatch->module->context);
}

static LLVMValueRef byte_of(const Dispatch *dispatch, unsigned value) {
    return LLVMConstInt(byte_type(dispatch), value, false);
}

// Threads may race to make the choice, and all store the same value.
static LLVMValueRef make_atomic(LLVMValueRef access) {
    LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
    LLVMSetAlignment(access, 1);
    return access;
}

// The new code gets the function's attributes, and with them its hardening.
static void start_body(const Dispatch *dispatch, LLVMValueRef function) {
    copy_attributes_at(dispatch->portable, function, ir_of_function);
    LLVMRemoveEnumAttributeAtIndex(function, ir_of_function, ir_attribute_kind("memory"));
    LLVMPositionBuilderAtEnd(
        dispatch->builder, LLVMAppendBasicBlockInContext(dispatch->module->context, function, ""));
    LLVMSetCurrentDebugLocation2(
        dispatch->builder, debug_describe_thunk(dispatch->module, function, dispatch->portable));
}

// Jumps to `target` if `choice` has this value, and else goes on in a new block.
static void build_case(const Dispatch *dispatch, LLVMValueRef choice, unsigned value,
                       LLVMValueRef target) {
    LLVMBuilderRef builder = dispatch->builder;
    LLVMValueRef function = ir_function_of(choice);
    LLVMBasicBlockRef taken =
        LLVMAppendBasicBlockInContext(dispatch->module->context, function, "");
    LLVMBasicBlockRef next = LLVMAppendBasicBlockInContext(dispatch->module->context, function, "");
    LLVMValueRef matches = LLVMBuildICmp(builder, LLVMIntEQ, choice, byte_of(dispatch, value), "");
    LLVMBuildCondBr(builder, matches, taken, next);
    LLVMPositionBuilderAtEnd(builder, taken);
    build_jump(builder, target);
    LLVMPositionBuilderAtEnd(builder, next);
}

// The chooser takes the first call. It is a function of its own, so that the dispatcher need not
// save the registers that CPUID overwrites.
static LLVMValueRef add_chooser(const Dispatch *dispatch, const char *name) {
    static const char constraints[] = "={ax},~{bx},~{cx},~{dx},~{flags}";
    LLVMBuilderRef builder = dispatch->builder;
    LLVMValueRef chooser = declare_like(dispatch->portable, text_format("%s.choose_isa", name));
    LLVMSetLinkage(chooser, LLVMInternalLinkage);
    start_body(dispatch, chooser);
    LLVMTypeRef type = LLVMFunctionType(byte_type(dispatch), NULL, 0, false);
    LLVMValueRef assembly =
        LLVMGetInlineAsm(type, detection, sizeof detection - 1, constraints, sizeof constraints - 1,
                         true, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef has_avx2 = LLVMBuildCall2(builder, type, assembly, NULL, 0, "");
    LLVMValueRef choice = LLVMBuildAdd(builder, has_avx2, byte_of(dispatch, CHOICE_PORTABLE), "");
    make_atomic(LLVMBuildStore(builder, choice, dispatch->choice));
    build_case(dispatch, choice, CHOICE_AVX2, dispatch->avx2);
    build_jump(builder, dispatch->portable);
    return chooser;
}

static void define_dispatcher(const Dispatch *dispatch, LLVMValueRef dispatcher) {
    LLVMValueRef chooser = add_chooser(dispatch, ir_name(dispatcher));
    start_body(dispatch, dispatcher);
    LLVMValueRef choice =
        make_atomic(LLVMBuildLoad2(dispatch->builder, byte_type(dispatch), dispatch->choice, ""));
    build_case(dispatch, choice, CHOICE_AVX2, dispatch->avx2);
    build_case(dispatch, choice, CHOICE_PORTABLE, dispatch->portable);
    build_jump(dispatch->builder, chooser);
}

void isa_add_dispatch(Module *module) {
    LLVMValueRef portable = root_of(module);
    LLVMValueRef dispatcher = rename_version(portable, ".portable");
    LLVMSetLinkage(dispatcher, LLVMGetLinkage(portable));
    LLVMSetAlignment(dispatcher, LLVMGetAlignment(portable));
    LLVMSetLinkage(portable, LLVMInternalLinkage);
    Dispatch dispatch = {
        .module = module,
        .builder = LLVMCreateBuilderInContext(module->context),
        .portable = portable,
        .avx2 = declare_like(portable, text_format("%s" ISA_SUFFIX, ir_name(dispatcher)))};
    LLVMSetVisibility(dispatch.avx2, LLVMHiddenVisibility);
    dispatch.choice = LLVMAddGlobal(module->ir, byte_type(&dispatch), "isa.choice");
    LLVMSetLinkage(dispatch.choice, LLVMPrivateLinkage);
    LLVMSetInitializer(dispatch.choice, byte_of(&dispatch, CHOICE_UNKNOWN));
    define_dispatcher(&dispatch, dispatcher);
    LLVMDisposeBuilder(dispatch.builder);
}
