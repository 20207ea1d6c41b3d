#include "llvm/points_to_result.h"

#include <stdlib.h>

Hash points_to_global_key(LLVMValueRef global) {
    return ir_is_local(global) ? ir_key(global) : hash_text(0, ir_name(global));
}

PointsToObject *points_to_global(PointsTo *pointers, LLVMValueRef global) {
    bool is_variable = LLVMIsAGlobalVariable(global) != NULL;
    PointsToObject *object =
        points_to_object(&pointers->graph, points_to_global_key(global),
                         is_variable ? STORAGE_GLOBAL : STORAGE_CODE, -1, ir_name(global));
    object->is_pointer =
        is_variable && LLVMGetTypeKind(LLVMGlobalGetValueType(global)) == LLVMPointerTypeKind;
    return object;
}

LLVMTypeRef points_to_copied_type(LLVMValueRef function, unsigned parameter) {
    LLVMAttributeRef attribute =
        LLVMGetEnumAttributeAtIndex(function, parameter + 1, ir_attribute_kind("byval"));
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

void points_to_free(PointsTo *pointers) {
    for (PointsToFrame *frame = pointers->frames; frame < pointers->frames + pointers->frame_count;
         frame++) {
        for (int i = 0; i < frame->value_count; i++)
            free(frame->values[i].items);
        for (int i = 0; i < frame->effect_count; i++)
            free(frame->effects[i].objects.items);
        free(frame->values);
        free(frame->effects);
    }
    free(pointers->frames);
    points_to_release(&pointers->graph);
}
