#include "ir/deeds.h"

#include "base/memory.h"
#include "ir/heap.h"
#include "ir/inner.h"
#include "ir/library.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

// Beyond these, all calls of a function share one frame.
enum { MOST_INSTRUCTIONS = 300000, MOST_DEPTH = 40 };

typedef struct {
    LLVMValueRef function;
    int parent, depth;
    Set *values; // for each parameter and instruction, and last for its result
    int value_count;
} Frame;

typedef struct {
    LLVMValueRef function;
    int next;    // with the same name, in another program; or -1
    bool starts; // the program
} Definition;

typedef struct {
    Heap heap;
    Frame *frames;
    Definition *definitions;
    int frame_count, definition_count;
    Index frames_by_key, definitions_by_key, slots, defined, files_by_key;
    Set **constants;
    int constant_count;
    Index constants_by_key;
    long instructions;
    Buffer *listing; // only in the last walk
    Buffer files;
    // The instruction in hand.
    int frame;
    LLVMValueRef at;
} Walk;

static const Set no_objects;

static const Set *outside(const Walk *walk) {
    return &walk->heap.objects[OBJECT_OUTSIDE]->itself;
}

static Hash key_of_global(LLVMValueRef global) {
    return ir_is_local(global) ? ir_key(global) : hash_text(0, ir_name(global));
}

static Object *object_of_global(Walk *walk, LLVMValueRef global) {
    Object *object = heap_object(&walk->heap, key_of_global(global),
                                 LLVMIsAGlobalVariable(global) ? STORAGE_GLOBAL : STORAGE_CODE, -1,
                                 ir_name(global));
    if (object->storage == STORAGE_GLOBAL && index_get(&walk->defined, key_of_global(global)) < 0)
        heap_escape(&walk->heap, &object->itself);
    return object;
}

static void add_constant(Walk *walk, LLVMValueRef constant, Set *set) {
    if (LLVMIsAGlobalAlias(constant))
        add_constant(walk, LLVMAliasGetAliasee(constant), set);
    else if (LLVMIsAGlobalValue(constant))
        set_add(set, &object_of_global(walk, constant)->itself);
    else if (LLVMIsAConstantPointerNull(constant))
        set_add(set, &walk->heap.objects[OBJECT_NULL]->itself);
    else if (LLVMIsAConstant(constant))
        for (int i = 0; i < LLVMGetNumOperands(constant); i++)
            add_constant(walk, LLVMGetOperand(constant, (unsigned)i), set);
}

static Set *slot_of(const Walk *walk, int frame, LLVMValueRef value) {
    return &walk->frames[frame].values[index_get(&walk->slots, ir_key(value))];
}

static const Set *targets_of(Walk *walk, LLVMValueRef value) {
    if (LLVMIsAInstruction(value) || LLVMIsAArgument(value))
        return slot_of(walk, walk->frame, value);
    if (!LLVMIsAConstant(value) || LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value))
        return &no_objects;
    if (index_get(&walk->constants_by_key, ir_key(value)) < 0) {
        Set *set = memory_new(1, sizeof *set);
        add_constant(walk, value, set);
        index_put(&walk->constants_by_key, ir_key(value), walk->constant_count);
        *APPEND(walk->constants, walk->constant_count) = set;
    }
    return walk->constants[index_get(&walk->constants_by_key, ir_key(value))];
}

static const Set *operand(Walk *walk, int index) {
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

static Tag tag_of(LLVMValueRef address) {
    LLVMTypeRef type = LLVMIsAGetElementPtrInst(address) && LLVMGetNumOperands(address) == 3
                           ? LLVMGetGEPSourceElementType(address)
                           : NULL;
    const char *name =
        type && LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    // Clang numbers nameless structs, and the kinds of a template, in each module anew.
    bool named = name && !strstr(name, "anon") && strchr(name, '.') == strrchr(name, '.');
    return name ? (Tag){(int)((named ? hash_text(0, name) : ir_key(type)) >> 34) + 1,
                        (int)LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2))}
                : (Tag){0};
}

static void list_place(Walk *walk, LLVMValueRef instruction) {
    unsigned length = 0, folder_length = 0,
             line = instruction ? LLVMGetDebugLocLine(instruction) : 0;
    const char *name = line ? LLVMGetDebugLocFilename(instruction, &length) : NULL;
    Hash key = ir_key(name);
    if (name && index_get(&walk->files_by_key, key) < 0) {
        const char *folder = LLVMGetDebugLocDirectory(instruction, &folder_length);
        index_put(&walk->files_by_key, key, (int)walk->files_by_key.count);
        buffer_format(&walk->files, "F %.*s/%.*s\n", *name == '/' ? 0 : (int)folder_length,
                      folder_length ? folder : "", (int)length, name);
    }
    buffer_format(walk->listing, " %d %u %u", name ? index_get(&walk->files_by_key, key) : -1, line,
                  line ? LLVMGetDebugLocColumn(instruction) : 0);
}

static void list_rest(Buffer *listing, const char *name, const Set *objects) {
    buffer_format(listing, " %.*s", *name ? (int)strcspn(name, " \n") : 1, *name ? name : "-");
    for (int i = 0; i < objects->count; i++)
        buffer_format(listing, " %d", objects->items[i]);
    buffer_add(listing, "\n");
}

typedef struct {
    Act act;
    const Set *objects;
    Tag tag;
    int number;
    long long size;
    const char *name;
} Note;

static void note(Walk *walk, Note deed) {
    if (!walk->listing)
        return;
    buffer_format(walk->listing, "D %d %d", walk->frame, deed.act);
    list_place(walk, walk->at);
    buffer_format(walk->listing, " %d %lld %d %d", deed.number, deed.size, deed.tag.record,
                  deed.tag.field);
    list_rest(walk->listing, deed.name ? deed.name : "", deed.objects ? deed.objects : &no_objects);
}

static bool is_under(const Walk *walk, int frame, LLVMValueRef function) {
    while (frame > 0 && walk->frames[frame].function != function)
        frame = walk->frames[frame].parent;
    return frame > 0;
}

// `caller` is -1 for the function's shared frame.
static int frame_for(Walk *walk, LLVMValueRef function, int caller) {
    Hash key = hash_number(hash_number(ir_key(function), (uint64_t)caller),
                           caller < 0 ? 0 : ir_key(walk->at));
    if (index_get(&walk->frames_by_key, key) >= 0)
        return index_get(&walk->frames_by_key, key);
    int index = walk->frame_count, depth = caller < 0 ? 0 : walk->frames[caller].depth + 1,
        count = 0;
    if (caller >= 0 && (walk->instructions > MOST_INSTRUCTIONS || depth > MOST_DEPTH ||
                        is_under(walk, caller, function))) {
        index = frame_for(walk, function, -1);
    } else {
        for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter;
             parameter = LLVMGetNextParam(parameter))
            index_put(&walk->slots, ir_key(parameter), count++);
        EACH_INSTRUCTION (instruction, function)
            index_put(&walk->slots, ir_key(instruction), count++);
        *APPEND(walk->frames, walk->frame_count) =
            (Frame){function, caller, depth, memory_new((size_t)count + 1, sizeof(Set)), count + 1};
        walk->instructions += count;
        walk->heap.grown = true;
    }
    index_put(&walk->frames_by_key, key, index);
    return index;
}

static Set *result_of(const Walk *walk, int frame) {
    return &walk->frames[frame].values[walk->frames[frame].value_count - 1];
}

static void walk_frame(Walk *walk, int frame);

static void call_defined(Walk *walk, LLVMValueRef function) {
    int callee = frame_for(walk, function, walk->frame), caller = walk->frame;
    LLVMValueRef call = walk->at;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (i < LLVMCountParams(function))
            heap_join(&walk->heap, &walk->frames[callee].values[i], operand(walk, (int)i));
        else if (is_pointer(LLVMGetOperand(call, i)))
            heap_escape(&walk->heap, operand(walk, (int)i));
    }
    note(walk, (Note){ACT_CALL, .number = callee, .name = ir_name(function)});
    if (!walk->listing && walk->frames[callee].parent == caller)
        walk_frame(walk, callee);
    walk->frame = caller;
    walk->at = call;
    heap_join(&walk->heap, slot_of(walk, caller, call), result_of(walk, callee));
}

static void call_unknown(Walk *walk, const char *name) {
    for (int i = 0; i < LLVMGetNumOperands(walk->at); i++) {
        LLVMValueRef value = LLVMGetOperand(walk->at, (unsigned)i);
        if (is_pointer(value) && (i + 1 < LLVMGetNumOperands(walk->at) || !LLVMIsAFunction(value)))
            heap_escape(&walk->heap, operand(walk, i));
    }
    if (is_pointer(walk->at))
        heap_join(&walk->heap, slot_of(walk, walk->frame, walk->at), outside(walk));
    note(walk, (Note){ACT_CALL, .number = FRAME_OUTSIDE, .name = name});
}

static const Set *allocate(Walk *walk, Storage storage) {
    return &heap_object(&walk->heap, hash_number(ir_key(walk->at), (uint64_t)walk->frame), storage,
                        walk->frame, ir_name(walk->at))
                ->itself;
}

static void call_library(Walk *walk, const Conduct *conduct, const char *name) {
    Set *result = slot_of(walk, walk->frame, walk->at);
    const char *letter = conduct->arguments;
    for (int i = 0; i < (int)LLVMGetNumArgOperands(walk->at); i++, letter += letter[1] != '\0') {
        const Set *objects =
            is_pointer(LLVMGetOperand(walk->at, (unsigned)i)) ? operand(walk, i) : &no_objects;
        if (*letter == 'c')
            heap_copy(&walk->heap, operand(walk, 0), objects);
        if (*letter == 'm')
            heap_copy(&walk->heap, allocate(walk, conduct->gives), objects);
        if (*letter == 'p')
            heap_store(&walk->heap, objects, (Tag){0}, allocate(walk, STORAGE_FRESH));
        if (objects->count && strchr("rwcm", *letter))
            note(walk, (Note){ACT_READ, objects});
        if (objects->count && strchr("wopfm", *letter))
            note(walk, (Note){strchr("fm", *letter) ? ACT_FREE : ACT_WRITE, objects});
        if (!conduct->gives && is_pointer(walk->at))
            heap_join(&walk->heap, result, objects);
    }
    if (conduct->gives)
        heap_join(&walk->heap, result, allocate(walk, conduct->gives));
    if (conduct->act)
        note(walk, (Note){conduct->act, .name = name});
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
    const Object *object = walk->heap.objects[target];
    int definition = index_get(&walk->definitions_by_key, hash_number(0, (uint64_t)target));
    const Conduct *conduct = definition < 0 ? library_conduct(object->name) : NULL;
    if (target != OBJECT_OUTSIDE && object->storage != STORAGE_CODE)
        return;
    if (text_equal(object->name, "__cxa_begin_catch"))
        note(walk, (Note){ACT_CATCH});
    if (text_equal(object->name, PROBE)) {
        LLVMValueRef size = LLVMGetOperand(walk->at, 2);
        note(walk, (Note){ACT_PROBE, operand(walk, 1),
                          .number = (int)LLVMConstIntGetSExtValue(LLVMGetOperand(walk->at, 0)),
                          .size = LLVMIsAConstantInt(size) ? LLVMConstIntGetSExtValue(size) : 0});
    } else if (conduct) {
        call_library(walk, conduct, object->name);
    } else if (definition < 0 &&
               (!text_starts(object->name, "llvm.") || touches_pointers(walk->at))) {
        call_unknown(walk, object->name);
    }
    for (; definition >= 0; definition = walk->definitions[definition].next) {
        LLVMValueRef function = walk->definitions[definition].function;
        if (direct || LLVMCountParams(function) <= LLVMGetNumArgOperands(walk->at))
            call_defined(walk, function);
    }
}

static void walk_call(Walk *walk) {
    LLVMValueRef callee = LLVMGetCalledValue(walk->at);
    Set targets = {0};
    set_add(&targets, LLVMIsAInlineAsm(callee) ? outside(walk) : targets_of(walk, callee));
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

static void walk_access(Walk *walk, Set *own) {
    bool stores = LLVMIsAStoreInst(walk->at) != NULL;
    Tag tag = tag_of(LLVMGetOperand(walk->at, stores));
    if (stores && may_point(LLVMGetOperand(walk->at, 0)))
        heap_store(&walk->heap, operand(walk, 1), tag, operand(walk, 0));
    else if (!stores && may_point(walk->at))
        heap_load(&walk->heap, operand(walk, 0), tag, own);
    note(walk, (Note){stores ? ACT_WRITE : ACT_READ, operand(walk, stores), tag});
    // Another thread may be waiting for it.
    if (LLVMGetOrdering(walk->at) != LLVMAtomicOrderingNotAtomic || LLVMGetVolatile(walk->at))
        note(walk, (Note){ACT_CALL, .number = FRAME_OUTSIDE});
}

static void walk_instruction(Walk *walk) {
    Set *own = slot_of(walk, walk->frame, walk->at);
    int count = LLVMGetNumOperands(walk->at);
    switch (LLVMGetInstructionOpcode(walk->at)) {
    case LLVMAlloca:
        heap_join(&walk->heap, own, allocate(walk, STORAGE_STACK));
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
            heap_join(&walk->heap, result_of(walk, walk->frame), operand(walk, 0));
        break;
    case LLVMPtrToInt:
        heap_escape(&walk->heap, only_measures(walk->at) ? &no_objects : operand(walk, 0));
        break;
    case LLVMIntToPtr:
    case LLVMLandingPad:
    case LLVMVAArg:
        heap_escape(&walk->heap, count ? operand(walk, 0) : &no_objects);
        heap_join(&walk->heap, own, outside(walk));
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMCallBr:
        heap_escape(&walk->heap, operand(walk, count - 1));
        call_unknown(walk, "");
        break;
    default:
        // An index does not change which object an address is in.
        for (int i = 0; may_point(walk->at) && i < (LLVMIsAGetElementPtrInst(walk->at) ? 1 : count);
             i++)
            heap_join(&walk->heap, own, operand(walk, i));
    }
}

static void walk_frame(Walk *walk, int frame) {
    EACH_INSTRUCTION (instruction, walk->frames[frame].function) {
        walk->frame = frame;
        walk->at = instruction;
        walk_instruction(walk);
    }
}

static int enter_from_outside(Walk *walk, LLVMValueRef function) {
    int frame = frame_for(walk, function, -1);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (is_pointer(LLVMGetParam(function, i)))
            heap_join(&walk->heap, &walk->frames[frame].values[i], outside(walk));
    heap_escape(&walk->heap, result_of(walk, frame));
    return frame;
}

static void walk_outside(Walk *walk) {
    walk->frame = FRAME_OUTSIDE;
    walk->at = NULL;
    note(walk, (Note){ACT_READ, outside(walk)});
    note(walk, (Note){ACT_WRITE, outside(walk)});
    for (const Definition *definition = walk->definitions;
         definition < walk->definitions + walk->definition_count; definition++) {
        const char *name = ir_name(definition->function);
        if (object_of_global(walk, definition->function)->escaped)
            note(walk, (Note){ACT_CALL, .number = enter_from_outside(walk, definition->function),
                              .name = name});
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
        heap_object(&walk->heap, key_of_global(symbol), STORAGE_CODE, -1, ir_name(symbol));
    Hash key = hash_number(0, (uint64_t)object->itself.items[0]);
    int earlier = index_get(&walk->definitions_by_key, key);
    bool repeated = LLVMGetLinkage(symbol) == LLVMLinkOnceODRLinkage ||
                    LLVMGetLinkage(symbol) == LLVMWeakODRLinkage;
    if (earlier >= 0 && repeated)
        return;
    index_put(&walk->definitions_by_key, key, walk->definition_count);
    *APPEND(walk->definitions, walk->definition_count) = (Definition){
        function, earlier, text_equal(ir_name(symbol), "main") || is_constructor(function)};
    if (open && !ir_is_local(symbol) && !repeated)
        heap_escape(&walk->heap, &object->itself);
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

static void list_all(Walk *walk, Buffer *listing) {
    Buffer rest = {0};
    walk->listing = &rest;
    for (int i = 0; i < walk->heap.count; i++) {
        const Object *object = walk->heap.objects[i];
        buffer_format(&rest, "O %d %d %d", object->storage, object->escaped, object->frame);
        list_rest(&rest, object->name, &no_objects);
    }
    for (int i = 0; i < walk->frame_count; i++) {
        LLVMValueRef last = NULL;
        for (LLVMValueRef at = i ? ir_first_instruction(walk->frames[i].function) : NULL; at;
             at = ir_next_instruction(at))
            last = LLVMGetDebugLocLine(at) && !(last && LLVMIsAReturnInst(last)) ? at : last;
        buffer_format(&rest, "R %d", walk->frames[i].parent);
        list_place(walk, last);
        buffer_add(&rest, "\n");
    }
    walk_outside(walk);
    for (int i = 1; i < walk->frame_count; i++)
        walk_frame(walk, i);
    buffer_add(listing, buffer_text(&walk->files));
    buffer_add(listing, buffer_text(&rest));
    buffer_release(&rest);
    walk->listing = NULL;
}

static void release(Walk *walk) {
    for (int i = 0; i < walk->frame_count; i++) {
        for (int k = 0; k < walk->frames[i].value_count; k++)
            free(walk->frames[i].values[k].items);
        free(walk->frames[i].values);
    }
    for (int i = 0; i < walk->constant_count; i++) {
        free(walk->constants[i]->items);
        free(walk->constants[i]);
    }
    Index *const indexes[] = {&walk->frames_by_key, &walk->definitions_by_key,
                              &walk->slots,         &walk->defined,
                              &walk->files_by_key,  &walk->constants_by_key};
    for (int i = 0; i < COUNT(indexes); i++)
        index_release(indexes[i]);
    free((void *)walk->constants);
    free(walk->frames);
    free(walk->definitions);
    buffer_release(&walk->files);
    heap_release(&walk->heap);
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

bool deeds_list(Module *const *modules, int count, bool open, Buffer *listing, Error *error) {
    for (int i = 0; i < count; i++)
        if (!simplify(modules[i], error))
            return false;
    Walk walk = {0};
    heap_init(&walk.heap);
    APPEND(walk.frames, walk.frame_count)->parent = -1;
    for (int i = 0; i < count; i++)
        define_all(&walk, modules[i]->ir, open);
    for (int i = 0; i < count; i++)
        EACH_VARIABLE (variable, modules[i]->ir)
            if (!LLVMIsDeclaration(variable))
                heap_store(&walk.heap, &object_of_global(&walk, variable)->itself, (Tag){0},
                           targets_of(&walk, LLVMGetInitializer(variable)));
    do {
        walk.heap.grown = false;
        walk_outside(&walk);
        for (int i = 1; i < walk.frame_count; i++)
            if (walk.frames[i].parent < 0)
                walk_frame(&walk, i);
    } while (walk.heap.grown);
    list_all(&walk, listing);
    release(&walk);
    return true;
}
