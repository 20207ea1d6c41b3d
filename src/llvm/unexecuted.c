#include "llvm/unexecuted.h"

#include "llvm/internal.h"

#include <string.h>

// A function that the source declares cold also has `optsize`, and stays cold.
void unexecuted_forget_profile(Module *module) {
    unsigned profile = LLVMGetMDKindIDInContext(module->context, "prof", strlen("prof"));
    EACH_FUNCTION (function, module->ir) {
        if (LLVMIsDeclaration(function) || ir_operand_number(ir_attached(function, "prof"), 1) != 0)
            continue;
        LLVMGlobalEraseMetadata(function, profile);
        if (!ir_has_attribute(function, "optsize"))
            LLVMRemoveEnumAttributeAtIndex(function, ir_of_function, ir_attribute_kind("cold"));
    }
}
