#include "llvm/profile_data.h"

#include "llvm/internal.h"

#include <string.h>

static unsigned profile_kind(const Module *module) {
    return LLVMGetMDKindIDInContext(module->context, "prof", strlen("prof"));
}

// A function that the source declares cold also has `optsize`, and stays cold.
static void drop_count(const Module *module, LLVMValueRef function) {
    LLVMGlobalEraseMetadata(function, profile_kind(module));
    if (!ir_has_attribute(function, "optsize"))
        LLVMRemoveEnumAttributeAtIndex(function, ir_of_function, ir_attribute_kind("cold"));
}

void profile_data_drop_unexecuted(Module *module) {
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function) &&
            ir_operand_number(ir_attached(function, "prof"), 1) == 0)
            drop_count(module, function);
}

void profile_data_drop_counts(Module *module) {
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function))
            drop_count(module, function);
}

void profile_data_drop_all(Module *module) {
    unsigned kind = profile_kind(module);
    profile_data_drop_counts(module);
    EACH_FUNCTION (function, module->ir)
        EACH_INSTRUCTION (instruction, function)
            LLVMSetMetadata(instruction, kind, NULL);
}
