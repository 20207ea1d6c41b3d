#include "llvm/points_to.h"

#include "ir/probes.h"
#include "util/memory.h"
#include "llvm/libc_model.h"
#include "llvm/omitted.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

// Beyond these, all calls of a function share one frame.
enum { MOST_INSTRUCTIONS = 300000, MOST_DEPTH = 40 };

typedef struct {
    LLVMValueRef function;
    int next;    // with the same name, in another program; or -1
    bool starts; // the program
} Definition;

typedef struct {
    PointsTo *pointers;
    PointsToGraph *heap;
    Definition *definitions;
    int definition_count;
    Index frames_by_key, definitions_by_key, slots, defined;
    IntSet **constants;
    int constant_count;
    Index constants_by_key;
    long instructions;
    bool noting; // only in the last walk
    // The instruction in hand.
    int frame;
    LLVMValueRef at;
} Walk;

static const IntSet no_objects;

static const IntSet *outside(const Walk *walk) {
    return &walk->heap->objects[OBJECT_OUTSIDE]->start;
}

static Hash key_of_global(LLVMValueRef global) {
    return ir_is_local(global) ? ir_key(global) : hash_text(0, ir_name(global));
}

Object *points_to_global(PointsTo *pointers, LLVMValueRef global) {
    bool is_variable = LLVMIsAGlobalVariable(global) != NULL;
    Object *object =
        points_to_object(&pointers->heap, key_of_global(global),
                         is_variable ? STORAGE_GLOBAL : STORAGE_CODE, -1, ir_name(global));
    object->is_pointer =
        is_variable && LLVMGetTypeKind(LLVMGlobalGetValueType(global)) == LLVMPointerTypeKind;
    return object;
}

static Object *object_of_global(Walk *walk, LLVMValueRef global) {
    Object *object = points_to_global(walk->pointers, global);
    if (object->storage == STORAGE_GLOBAL && index_get(&walk->defined, key_of_global(global)) < 0)
        points_to_escape(walk->heap, &object->start);
    return object;
}

static void add_constant(Walk *walk, LLVMValueRef constant, IntSet *set);

static void add_constant_address(Walk *walk, LLVMValueRef gep, IntSet *set) {
    IntSet base = {0};
    add_constant(walk, LLVMGetOperand(gep, 0), &base);
    points_to_shift(walk->heap, &base, ir_gep_offset(walk->pointers->layout, gep, NULL), set);
    free(base.items);
}

static void add_constant(Walk *walk, LLVMValueRef constant, IntSet *set) {
    if (LLVMIsAGlobalAlias(constant))
        add_constant(walk, LLVMAliasGetAliasee(constant), set);
    else if (LLVMIsAGlobalValue(constant))
        int_set_add(set, &object_of_global(walk, constant)->start);
    else if (LLVMIsAConstantPointerNull(constant))
        int_set_add(set, &walk->heap->objects[OBJECT_NULL]->start);
    else if (ir_is_gep(constant))
        add_constant_address(walk, constant, set);
    else if (LLVMIsAConstant(constant))
        for (int i = 0; i < LLVMGetNumOperands(constant); i++)
            add_constant(walk, LLVMGetOperand(constant, (unsigned)i), set);
}

static IntSet *slot_of(const Walk *walk, int frame, LLVMValueRef value) {
    return &walk->pointers->frames[frame].values[index_get(&walk->slots, ir_key(value))];
}

static const IntSet *targets_of(Walk *walk, LLVMValueRef value) {
    if (LLVMIsAInstruction(value) || LLVMIsAArgument(value))
        return slot_of(walk, walk->frame, value);
    if (!LLVMIsAConstant(value) || LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value))
        return &no_objects;
    int index = index_get(&walk->constants_by_key, ir_key(value));
    if (index >= 0 && walk->constants)
        return walk->constants[index];
    IntSet *set = memory_new(1, sizeof *set);
    add_constant(walk, value, set);
    index_put(&walk->constants_by_key, ir_key(value), walk->constant_count);
    return *APPEND(walk->constants, walk->constant_count) = set;
}

static const IntSet *operand(Walk *walk, int index) {
    return targets_of(walk, LLVMGetOperand(walk->at, (unsigned)index));
}

// A union may carry a pointer as a 64-bit number.
static bool may_point(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMPointerTypeKind || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
           (kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) >= 64);
}

static bool is_pointer(LLVMValueRef value) {
    return may_point(value) && LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMIntegerTypeKind;
}

static FieldId tag_of(LLVMValueRef address) {
    LLVMTypeRef type = LLVMIsAGetElementPtrInst(address) && LLVMGetNumOperands(address) == 3
                           ? LLVMGetGEPSourceElementType(address)
                           : NULL;
    const char *name =
        type && LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    // Clang numbers nameless structs, and the kinds of a template, in each module anew.
    bool named = name && !strstr(name, "anon") && strchr(name, '.') == strrchr(name, '.');
    return name ? (FieldId){(int)((named ? hash_text(0, name) : ir_key(type)) >> 34) + 1,
                            (int)LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2))}
                : (FieldId){0};
}

// `locations` may be NULL.
static void note(Walk *walk, FrameEffect effect, const IntSet *locations) {
    if (!walk->noting)
        return;
    Frame *frame = &walk->pointers->frames[walk->frame];
    effect.instruction = walk->at;
    points_to_objects_of(walk->heap, locations ? locations : &no_objects, &effect.objects);
    *APPEND(frame->effects, frame->effect_count) = effect;
}

static bool is_under(const Walk *walk, int frame, LLVMValueRef function) {
    while (frame > 0 && walk->pointers->frames[frame].function != function)
        frame = walk->pointers->frames[frame].parent;
    return frame > 0;
}

// `caller` is -1 for the function's shared frame.
static int frame_for(Walk *walk, LLVMValueRef function, int caller) {
    Hash key = hash_number(hash_number(ir_key(function), (uint64_t)caller),
                           caller < 0 ? 0 : ir_key(walk->at));
    if (index_get(&walk->frames_by_key, key) >= 0)
        return index_get(&walk->frames_by_key, key);
    int index = walk->pointers->frame_count,
        depth = caller < 0 ? 0 : walk->pointers->frames[caller].depth + 1, count = 0;
    if (caller >= 0 && (walk->instructions > MOST_INSTRUCTIONS || depth > MOST_DEPTH ||
                        is_under(walk, caller, function))) {
        index = frame_for(walk, function, -1);
    } else {
        for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter;
             parameter = LLVMGetNextParam(parameter))
            index_put(&walk->slots, ir_key(parameter), count++);
        EACH_INSTRUCTION (instruction, function)
            index_put(&walk->slots, ir_key(instruction), count++);
        *APPEND(walk->pointers->frames, walk->pointers->frame_count) = (Frame){
            function, caller, depth, memory_new((size_t)count + 1, sizeof(IntSet)), count + 1};
        walk->instructions += count;
        walk->heap->grown = true;
    }
    index_put(&walk->frames_by_key, key, index);
    return index;
}

static IntSet *result_of(const Walk *walk, int frame) {
    return &walk->pointers->frames[frame].values[walk->pointers->frames[frame].value_count - 1];
}

static void walk_frame(Walk *walk, int frame);

LLVMTypeRef points_to_copied_type(LLVMValueRef function, unsigned parameter) {
    LLVMAttributeRef attribute =
        LLVMGetEnumAttributeAtIndex(function, parameter + 1, ir_attribute_kind("byval"));
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

// The callee gets a copy of a struct that is passed by value.
static const IntSet *pass_argument(Walk *walk, int callee, unsigned index) {
    const IntSet *targets = operand(walk, (int)index);
    LLVMValueRef parameter = LLVMGetParam(walk->pointers->frames[callee].function, index);
    LLVMTypeRef type = points_to_copied_type(walk->pointers->frames[callee].function, index);
    if (!type)
        return targets;
    Object *copy = points_to_object(walk->heap, hash_number(ir_key(parameter), (uint64_t)callee),
                                    STORAGE_STACK, callee, ir_name(parameter));
    points_to_copy(walk->heap, &copy->start, targets,
                   (long long)LLVMABISizeOfType(walk->pointers->layout, type));
    note(walk, (FrameEffect){.kind = EFFECT_READ, .number = (int)index}, targets);
    return &copy->start;
}

static void call_defined(Walk *walk, LLVMValueRef function) {
    int callee = frame_for(walk, function, walk->frame), caller = walk->frame;
    LLVMValueRef call = walk->at;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (i < LLVMCountParams(function))
            points_to_join(walk->heap, &walk->pointers->frames[callee].values[i],
                           pass_argument(walk, callee, i));
        else if (is_pointer(LLVMGetOperand(call, i)))
            points_to_escape(walk->heap, operand(walk, (int)i));
    }
    note(walk, (FrameEffect){.kind = EFFECT_CALL, .number = callee, .name = ir_name(function)},
         NULL);
    if (!walk->noting && walk->pointers->frames[callee].parent == caller)
        walk_frame(walk, callee);
    walk->frame = caller;
    walk->at = call;
    points_to_join(walk->heap, slot_of(walk, caller, call), result_of(walk, callee));
}

static void call_unknown(Walk *walk, const char *name) {
    for (int i = 0; i < LLVMGetNumOperands(walk->at); i++) {
        LLVMValueRef value = LLVMGetOperand(walk->at, (unsigned)i);
        if (is_pointer(value) && (i + 1 < LLVMGetNumOperands(walk->at) || !LLVMIsAFunction(value)))
            points_to_escape(walk->heap, operand(walk, i));
    }
    if (is_pointer(walk->at))
        points_to_join(walk->heap, slot_of(walk, walk->frame, walk->at), outside(walk));
    note(walk, (FrameEffect){.kind = EFFECT_CALL, .number = FRAME_OUTSIDE, .name = name}, NULL);
}

static Object *allocate(Walk *walk, Storage storage) {
    return points_to_object(walk->heap, hash_number(ir_key(walk->at), (uint64_t)walk->frame),
                            storage, walk->frame, ir_name(walk->at));
}

static void give_object(Walk *walk, Object *object, const char *allocator) {
    points_to_join(walk->heap, slot_of(walk, walk->frame, walk->at), &object->start);
    note(walk, (FrameEffect){.kind = EFFECT_ALLOCATE, .number = object->number, .name = allocator},
         &object->start);
}

static void join_shifted(Walk *walk, IntSet *set, const IntSet *locations, long long bytes) {
    IntSet shifted = {0};
    points_to_shift(walk->heap, locations, bytes, &shifted);
    points_to_join(walk->heap, set, &shifted);
    free(shifted.items);
}

static long long constant_argument(const Walk *walk, unsigned index, long long otherwise) {
    LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(walk->at, index));
    return constant ? LLVMConstIntGetSExtValue(constant) : otherwise;
}

static void call_library(Walk *walk, const FunctionModel *function_model, const char *name) {
    const char *letter = function_model->arguments;
    for (int i = 0; i < (int)LLVMGetNumArgOperands(walk->at); i++, letter += letter[1] != '\0') {
        const IntSet *targets =
            is_pointer(LLVMGetOperand(walk->at, (unsigned)i)) ? operand(walk, i) : &no_objects;
        if (*letter == 'c')
            points_to_copy(walk->heap, operand(walk, 0), targets,
                           constant_argument(walk, 2, ANY_OFFSET));
        if (*letter == 'm')
            points_to_copy(walk->heap, &allocate(walk, function_model->gives)->start, targets,
                           ANY_OFFSET);
        if (*letter == 'p') {
            const Object *object = allocate(walk, STORAGE_FRESH);
            points_to_store(walk->heap, targets, (FieldId){0}, &object->start);
            note(walk,
                 (FrameEffect){.kind = EFFECT_ALLOCATE, .number = object->number, .name = name},
                 &object->start);
        }
        if (targets->count && strchr("rwcm", *letter))
            note(walk, (FrameEffect){.kind = EFFECT_READ, .number = i}, targets);
        if (targets->count && strchr("wopfm", *letter))
            note(walk,
                 (FrameEffect){.kind = strchr("fm", *letter) ? EFFECT_FREE : EFFECT_WRITE,
                               .number = i},
                 targets);
        if (!function_model->gives && is_pointer(walk->at))
            join_shifted(walk, slot_of(walk, walk->frame, walk->at), targets, ANY_OFFSET);
    }
    if (function_model->gives)
        give_object(walk, allocate(walk, function_model->gives), name);
    if (function_model->kind)
        note(walk, (FrameEffect){.kind = function_model->kind, .name = name}, NULL);
}

static void add_arguments(const Walk *walk, bool only_this, IntSet *locations) {
    const Frame *frame = &walk->pointers->frames[walk->frame];
    for (unsigned i = 0; i < LLVMCountParams(frame->function); i++)
        if (!only_this || text_equal(ir_name(LLVMGetParam(frame->function, i)), "this"))
            int_set_add(locations, &frame->values[i]);
}

static void call_omitted(Walk *walk) {
    unsigned effects = (unsigned)constant_argument(walk, 1, 0);
    IntSet variables = {0}, read = {0}, written = {0};
    LLVMValueRef name = LLVMIsAGlobalVariable(LLVMGetOperand(walk->at, 3));
    size_t length;
    int_set_add(&variables, operand(walk, 2));
    const char *text = name && LLVMIsConstantString(LLVMGetInitializer(name))
                           ? LLVMGetAsString(LLVMGetInitializer(name), &length)
                           : "";
    omitted_find_globals(walk->heap, text, STORAGE_GLOBAL, &variables);
    // Omitted code may call such a function with data of its own.
    IntSet functions = {0};
    if (effects & OMITTED_ENTERS)
        omitted_find_globals(walk->heap, text, STORAGE_CODE, &functions);
    points_to_escape(walk->heap, &functions);
    free(functions.items);
    if (effects & (OMITTED_OF_THIS | OMITTED_OF_ARGUMENTS))
        add_arguments(walk, !(effects & OMITTED_OF_ARGUMENTS), &variables);
    omitted_apply(walk->heap, &variables, effects, &read, &written);

    int omission = (int)constant_argument(walk, 0, 0) + 1;
    note(walk,
         (FrameEffect){.kind = effects & OMITTED_AT_ANY_TIME ? EFFECT_HAZARD : EFFECT_READ,
                       .omission = omission},
         &read);
    if (written.count)
        note(walk, (FrameEffect){.kind = EFFECT_WRITE, .omission = omission}, &written);
    if (effects & OMITTED_CALLS)
        note(walk,
             (FrameEffect){.kind = EFFECT_CALL, .number = FRAME_OUTSIDE, .omission = omission},
             NULL);
    if (effects & (OMITTED_JUMPS | OMITTED_RETURNS | OMITTED_EXITS))
        note(walk,
             (FrameEffect){.kind = EFFECT_NONLOCAL, .number = (int)effects, .omission = omission},
             NULL);
    free(written.items);
    free(read.items);
    free(variables.items);
}

static bool touches_pointers(LLVMValueRef call) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (is_pointer(LLVMGetOperand(call, i)))
            return true;
    return false;
}

// Through a table of virtual functions, a call seems to lead to all of them; those of another shape
// are left out.
static void call_object(Walk *walk, int target, bool direct) {
    const Object *object = walk->heap->objects[target];
    int definition = index_get(&walk->definitions_by_key, hash_number(0, (uint64_t)target));
    const FunctionModel *function_model = definition < 0 ? libc_model_of(object->name) : NULL;
    if (target != OBJECT_OUTSIDE && object->storage != STORAGE_CODE)
        return;
    if (text_equal(object->name, "__cxa_begin_catch"))
        note(walk, (FrameEffect){.kind = EFFECT_CATCH}, NULL);
    if (text_equal(object->name, PROBE)) {
        note(walk,
             (FrameEffect){.kind = EFFECT_PROBE,
                           .number = (int)constant_argument(walk, 0, 0),
                           .size = constant_argument(walk, 2, 0)},
             operand(walk, 1));
    } else if (text_equal(object->name, MARK)) {
        note(walk,
             (FrameEffect){.kind = EFFECT_MARK,
                           .number = (int)constant_argument(walk, 0, 0),
                           .size = constant_argument(walk, 1, 0)},
             NULL);
    } else if (text_equal(object->name, OMITTED)) {
        call_omitted(walk);
    } else if (function_model) {
        call_library(walk, function_model, object->name);
    } else if (definition < 0 &&
               (!text_starts(object->name, "llvm.") || touches_pointers(walk->at))) {
        call_unknown(walk, object->name);
    }
    for (; definition >= 0 && walk->definitions; definition = walk->definitions[definition].next) {
        LLVMValueRef function = walk->definitions[definition].function;
        if (direct || LLVMCountParams(function) <= LLVMGetNumArgOperands(walk->at))
            call_defined(walk, function);
    }
}

static void walk_call(Walk *walk) {
    LLVMValueRef callee = LLVMGetCalledValue(walk->at);
    IntSet targets = {0};
    points_to_objects_of(
        walk->heap, LLVMIsAInlineAsm(callee) ? outside(walk) : targets_of(walk, callee), &targets);
    for (int i = 0; i < targets.count; i++)
        call_object(walk, targets.items[i], LLVMIsAConstant(callee) != NULL);
    free(targets.items);
}

static bool only_measures(LLVMValueRef number) {
    EACH_USE (use, number) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMGetInstructionOpcode(user) != LLVMSub ||
            !LLVMIsAPtrToIntInst(LLVMGetOperand(user, 0)) ||
            !LLVMIsAPtrToIntInst(LLVMGetOperand(user, 1)))
            return false;
    }
    return true;
}

static void walk_access(Walk *walk, IntSet *own) {
    bool stores = LLVMIsAStoreInst(walk->at) != NULL;
    LLVMValueRef value = stores ? LLVMGetOperand(walk->at, 0) : walk->at;
    FieldId tag = tag_of(LLVMGetOperand(walk->at, stores));
    const IntSet *addresses = operand(walk, stores);
    IntSet anywhere = {0}, loaded = {0};
    if (may_point(value) &&
        LLVMABISizeOfType(walk->pointers->layout, LLVMTypeOf(value)) > sizeof(void *)) {
        points_to_shift(walk->heap, addresses, ANY_OFFSET, &anywhere);
        addresses = &anywhere;
    }
    if (may_point(value) && stores)
        points_to_store(walk->heap, addresses, tag, operand(walk, 0));
    else if (may_point(value))
        points_to_load(walk->heap, addresses, tag, &loaded);
    points_to_join(walk->heap, own, &loaded);
    note(walk, (FrameEffect){.kind = stores ? EFFECT_WRITE : EFFECT_READ, .tag = tag}, addresses);
    // Another thread may be waiting for it.
    if (LLVMGetOrdering(walk->at) != LLVMAtomicOrderingNotAtomic || LLVMGetVolatile(walk->at))
        note(walk, (FrameEffect){.kind = EFFECT_CALL, .number = FRAME_OUTSIDE}, NULL);
    free(loaded.items);
    free(anywhere.items);
}

// Only a member's offset is kept, since a pointer that steps through an array would take them all.
static long long member_offset(const Walk *walk) {
    for (int i = 1; i < LLVMGetNumOperands(walk->at); i++) {
        LLVMValueRef index = LLVMIsAConstantInt(LLVMGetOperand(walk->at, (unsigned)i));
        if (!index || (i == 1 && !LLVMIsNull(index)))
            return ANY_OFFSET;
    }
    return ir_gep_offset(walk->pointers->layout, walk->at, NULL);
}

static void walk_variable(Walk *walk) {
    Object *object = allocate(walk, STORAGE_STACK);
    object->is_pointer = LLVMGetTypeKind(LLVMGetAllocatedType(walk->at)) == LLVMPointerTypeKind &&
                         LLVMIsAConstant(LLVMGetOperand(walk->at, 0));
    give_object(walk, object, NULL);
}

static void walk_instruction(Walk *walk) {
    IntSet *own = slot_of(walk, walk->frame, walk->at);
    int count = LLVMGetNumOperands(walk->at);
    switch (LLVMGetInstructionOpcode(walk->at)) {
    case LLVMAlloca:
        walk_variable(walk);
        break;
    case LLVMLoad:
    case LLVMStore:
        walk_access(walk, own);
        break;
    case LLVMCall:
    case LLVMInvoke:
        walk_call(walk);
        break;
    case LLVMRet:
        if (count)
            points_to_join(walk->heap, result_of(walk, walk->frame), operand(walk, 0));
        break;
    case LLVMPtrToInt:
        points_to_escape(walk->heap, only_measures(walk->at) ? &no_objects : operand(walk, 0));
        break;
    case LLVMIntToPtr:
    case LLVMLandingPad:
    case LLVMVAArg:
        points_to_escape(walk->heap, count ? operand(walk, 0) : &no_objects);
        points_to_join(walk->heap, own, outside(walk));
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMCallBr:
        points_to_escape(walk->heap, operand(walk, count - 1));
        call_unknown(walk, "");
        break;
    case LLVMGetElementPtr:
        join_shifted(walk, own, operand(walk, 0), member_offset(walk));
        break;
    default:
        for (int i = 0; may_point(walk->at) && i < count; i++) {
            if (LLVMIsABinaryOperator(walk->at))
                join_shifted(walk, own, operand(walk, i), ANY_OFFSET);
            else
                points_to_join(walk->heap, own, operand(walk, i));
        }
    }
}

static void walk_frame(Walk *walk, int frame) {
    EACH_INSTRUCTION (instruction, walk->pointers->frames[frame].function) {
        walk->frame = frame;
        walk->at = instruction;
        walk_instruction(walk);
    }
}

static int enter_from_outside(Walk *walk, LLVMValueRef function) {
    int frame = frame_for(walk, function, -1);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (is_pointer(LLVMGetParam(function, i)))
            points_to_join(walk->heap, &walk->pointers->frames[frame].values[i], outside(walk));
    points_to_escape(walk->heap, result_of(walk, frame));
    return frame;
}

static void walk_outside(Walk *walk) {
    walk->frame = FRAME_OUTSIDE;
    walk->at = NULL;
    note(walk, (FrameEffect){.kind = EFFECT_READ}, outside(walk));
    note(walk, (FrameEffect){.kind = EFFECT_WRITE}, outside(walk));
    for (const Definition *definition = walk->definitions;
         definition < walk->definitions + walk->definition_count; definition++) {
        const char *name = ir_name(definition->function);
        if (object_of_global(walk, definition->function)->escaped)
            note(walk,
                 (FrameEffect){.kind = EFFECT_CALL,
                               .number = enter_from_outside(walk, definition->function),
                               .name = name},
                 NULL);
        else if (definition->starts)
            enter_from_outside(walk, definition->function);
    }
}

static bool has_probe(LLVMValueRef function) {
    EACH_INSTRUCTION (instruction, function)
        if (ir_callee(instruction) && text_equal(ir_name(ir_callee(instruction)), PROBE))
            return true;
    return false;
}

static bool is_constructor(LLVMValueRef function) {
    EACH_USE (use, function)
        if (LLVMIsAConstantStruct(LLVMGetUser(use)) && LLVMGetNumOperands(LLVMGetUser(use)) == 3 &&
            LLVMIsAConstantInt(LLVMGetOperand(LLVMGetUser(use), 0)))
            return true;
    return false;
}

static void define(Walk *walk, LLVMValueRef symbol, LLVMValueRef function, bool open) {
    Object *object =
        points_to_object(walk->heap, key_of_global(symbol), STORAGE_CODE, -1, ir_name(symbol));
    Hash key = hash_number(0, (uint64_t)object->number);
    int earlier = index_get(&walk->definitions_by_key, key);
    bool repeated = LLVMGetLinkage(symbol) == LLVMLinkOnceODRLinkage ||
                    LLVMGetLinkage(symbol) == LLVMWeakODRLinkage;
    if (earlier >= 0 && repeated)
        return;
    index_put(&walk->definitions_by_key, key, walk->definition_count);
    *APPEND(walk->definitions, walk->definition_count) = (Definition){
        function, earlier, text_equal(ir_name(symbol), "main") || is_constructor(function)};
    if (open && !ir_is_local(symbol) && !repeated && !text_equal(ir_name(symbol), "main"))
        points_to_escape(walk->heap, &object->start);
}

static void define_all(Walk *walk, LLVMModuleRef ir, bool open) {
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            define(walk, function, function, open);
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(ir); alias;
         alias = LLVMGetNextGlobalAlias(alias))
        if (LLVMIsAFunction(LLVMAliasGetAliasee(alias)))
            define(walk, alias, LLVMAliasGetAliasee(alias), open);
    EACH_VARIABLE (variable, ir)
        if (!LLVMIsDeclaration(variable) && (!open || ir_is_local(variable)))
            index_put(&walk->defined, key_of_global(variable), 0);
}

static void note_all(Walk *walk) {
    walk->noting = true;
    walk_outside(walk);
    for (int i = 1; i < walk->pointers->frame_count; i++)
        walk_frame(walk, i);
}

void points_to_free(PointsTo *pointers) {
    for (Frame *frame = pointers->frames; frame < pointers->frames + pointers->frame_count;
         frame++) {
        for (int i = 0; i < frame->value_count; i++)
            free(frame->values[i].items);
        for (int i = 0; i < frame->effect_count; i++)
            free(frame->effects[i].objects.items);
        free(frame->values);
        free(frame->effects);
    }
    free(pointers->frames);
    points_to_release(&pointers->heap);
}

static void release(Walk *walk) {
    for (int i = 0; i < walk->constant_count; i++) {
        free(walk->constants[i]->items);
        free(walk->constants[i]);
    }
    Index *const indexes[] = {&walk->frames_by_key, &walk->definitions_by_key, &walk->slots,
                              &walk->defined, &walk->constants_by_key};
    for (int i = 0; i < COUNT(indexes); i++)
        index_release(indexes[i]);
    free((void *)walk->constants);
    free(walk->definitions);
}

// The user's variables stay in memory, where a change to them can be seen; the libraries' need not.
static bool simplify(Module *module, Error *error) {
    EACH_FUNCTION (function, module->ir) {
        unsigned length = 0;
        const char *file =
            LLVMGetSubprogram(function) ? LLVMGetDebugLocFilename(function, &length) : NULL;
        if (!LLVMIsDeclaration(function) && file && text_starts(file, "/usr/") &&
            !has_probe(function) && !ir_run(module, function, "mem2reg", error))
            return false;
    }
    return true;
}

static void store_initialisers(Walk *walk, LLVMModuleRef ir) {
    // The C library calls the destructors, as it does a function that is given to atexit.
    LLVMValueRef destructors = LLVMGetNamedGlobal(ir, "llvm.global_dtors");
    if (destructors)
        points_to_escape(walk->heap, targets_of(walk, LLVMGetInitializer(destructors)));
    EACH_VARIABLE (variable, ir) {
        if (LLVMIsDeclaration(variable))
            continue;
        IntSet anywhere = {0};
        points_to_shift(walk->heap, &object_of_global(walk, variable)->start, ANY_OFFSET,
                        &anywhere);
        points_to_store(walk->heap, &anywhere, (FieldId){0},
                        targets_of(walk, LLVMGetInitializer(variable)));
        free(anywhere.items);
    }
}

bool points_to_analyse(Module *const *modules, int count, bool open, PointsTo *pointers,
                       Error *error) {
    for (int i = 0; i < count; i++)
        if (!simplify(modules[i], error))
            return false;
    *pointers = (PointsTo){.layout = LLVMGetModuleDataLayout(modules[0]->ir)};
    Walk walk = {.pointers = pointers, .heap = &pointers->heap};
    points_to_init(walk.heap);
    APPEND(pointers->frames, pointers->frame_count)->parent = -1;
    for (int i = 0; i < count; i++)
        define_all(&walk, modules[i]->ir, open);
    for (int i = 0; i < count; i++)
        store_initialisers(&walk, modules[i]->ir);
    do {
        walk.heap->grown = false;
        walk_outside(&walk);
        for (int i = 1; i < pointers->frame_count; i++)
            if (pointers->frames[i].parent < 0)
                walk_frame(&walk, i);
    } while (walk.heap->grown);
    note_all(&walk);
    release(&walk);
    return true;
}
