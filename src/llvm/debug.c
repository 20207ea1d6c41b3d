#include "llvm/debug.h"

#include "util/memory.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

// Operands of a DISubprogram and of a DICompileUnit, for which the C API has no accessors.
enum { SUBPROGRAM_UNIT = 5 };
enum { UNIT_ENUMS = 4, UNIT_GLOBALS = 6, UNIT_IMPORTS = 7 };

static LLVMValueRef unit_of(LLVMValueRef function) {
    return ir_operand(ir_attached(function, "dbg"), SUBPROGRAM_UNIT);
}

void debug_keep_variables(const Module *partition, LLVMValueRef function) {
    LLVMValueRef described = ir_operand(unit_of(function), UNIT_GLOBALS), *kept = NULL;
    Index of_unit = {0};
    for (int i = 0; i < ir_operand_count(described); i++)
        index_put(&of_unit, ir_key(ir_operand(described, i)), i);
    int count = 0;
    EACH_VARIABLE (variable, partition->ir)
        if (LLVMGetLinkage(variable) == LLVMInternalLinkage && !LLVMIsGlobalConstant(variable) &&
            !LLVMIsThreadLocal(variable) &&
            index_get(&of_unit, ir_key(ir_attached(variable, "dbg"))) >= 0)
            *APPEND(kept, count) = variable;
    if (count) {
        LLVMValueRef list = LLVMConstArray2(LLVMTypeOf(kept[0]), kept, (uint64_t)count);
        LLVMValueRef used = LLVMAddGlobal(partition->ir, LLVMTypeOf(list), "llvm.compiler.used");
        LLVMSetInitializer(used, list);
        LLVMSetLinkage(used, LLVMAppendingLinkage);
        LLVMSetSection(used, "llvm.metadata");
    }
    free((void *)kept);
    index_release(&of_unit);
}

static void replace_list(const Module *partition, LLVMValueRef unit, unsigned operand,
                         const LLVMValueRef *items, int count) {
    LLVMReplaceMDNodeOperandWith(unit, operand,
                                 LLVMValueAsMetadata(ir_node(partition->context, items, count)));
}

void debug_trim(const Module *partition, LLVMValueRef function) {
    static const char list[] = "llvm.dbg.cu";
    Index present = {0};
    EACH_VARIABLE (variable, partition->ir)
        index_put(&present, ir_key(ir_attached(variable, "dbg")), 0);
    unsigned unit_count = LLVMGetNamedMetadataNumOperands(partition->ir, list);
    LLVMValueRef *units = (LLVMValueRef *)memory_new(unit_count, sizeof(LLVMValueRef));
    LLVMGetNamedMetadataOperands(partition->ir, list, units);
    for (unsigned u = 0; u < unit_count; u++) {
        LLVMValueRef globals = ir_operand(units[u], UNIT_GLOBALS), *kept = NULL;
        int count = 0;
        for (int i = 0; i < ir_operand_count(globals); i++)
            if (index_get(&present, ir_key(ir_operand(globals, i))) >= 0)
                *APPEND(kept, count) = ir_operand(globals, i);
        for (unsigned i = UNIT_ENUMS; units[u] != unit_of(function) && i <= UNIT_IMPORTS; i++)
            replace_list(partition, units[u], i, NULL, 0);
        replace_list(partition, units[u], UNIT_GLOBALS, kept, count);
        free((void *)kept);
    }
    free((void *)units);
    index_release(&present);
}

LLVMMetadataRef debug_describe_thunk(const Module *partition, LLVMValueRef thunk,
                                     LLVMValueRef target) {
    LLVMMetadataRef described = LLVMGetSubprogram(target);
    if (!described)
        return NULL;
    LLVMDIBuilderRef builder = LLVMCreateDIBuilder(partition->ir);
    LLVMMetadataRef file = LLVMDIScopeGetFile(described);
    LLVMMetadataRef type =
        LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero);
    unsigned line = LLVMDISubprogramGetLine(described);
    static const char name[] = "<dispatch>";
    LLVMMetadataRef subprogram =
        LLVMDIBuilderCreateFunction(builder, file, name, sizeof name - 1, "", 0, file, line, type,
                                    true, true, line, LLVMDIFlagArtificial, true);
    LLVMDisposeDIBuilder(builder);
    LLVMReplaceMDNodeOperandWith(LLVMMetadataAsValue(partition->context, subprogram),
                                 SUBPROGRAM_UNIT, LLVMValueAsMetadata(unit_of(target)));
    LLVMSetSubprogram(thunk, subprogram);
    return LLVMDIBuilderCreateDebugLocation(partition->context, line, 0, subprogram, NULL);
}
