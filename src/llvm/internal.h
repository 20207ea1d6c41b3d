// Helpers over LLVM's C API, which the files of this folder share and no other folder sees.
#pragma once

#include "util/error.h"
#include "util/hash.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

// Other folders see this only as an opaque type, through module.h.
typedef struct Module {
    LLVMContextRef context;
    LLVMModuleRef ir;
    LLVMTargetMachineRef machine;
    char **first_error;      // of the context, if any; clones of the module share it
    bool source_reorders;    // the source's pragmas let some loop reorder its sums
    bool reordering_checked; // `source_reorders` is known
    bool full_inline_cost;   // -inline-cost-full has been set
} Module;

// Each macro declares `name`. The loop's body must not delete that value.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_FUNCTION(name, ir)                                                                    \
    for (LLVMValueRef name = LLVMGetFirstFunction(ir); name; name = LLVMGetNextFunction(name))
#define EACH_VARIABLE(name, ir)                                                                    \
    for (LLVMValueRef name = LLVMGetFirstGlobal(ir); name; name = LLVMGetNextGlobal(name))
#define EACH_INSTRUCTION(name, function)                                                           \
    for (LLVMValueRef name = ir_first_instruction(function); name; name = ir_next_instruction(name))
#define EACH_USE(name, value)                                                                      \
    for (LLVMUseRef name = LLVMGetFirstUse(value); name; name = LLVMGetNextUse(name))
// NOLINTEND(bugprone-macro-parentheses)

// Runs function passes on one function, or module passes if `function` is NULL.
bool ir_run(Module *module, LLVMValueRef function, const char *pipeline, Error *error);

// Fails if LLVM has reported an error since the last check. Passes and the code generator report
// most errors only to the diagnostic handler, and seem to succeed.
bool ir_check_diagnostics(const Module *module, Error *error);

// Sets one of LLVM's options for the whole process.
void ir_set_option(const char *option);

// These iterate across blocks, and return NULL at the function's end.
LLVMValueRef ir_first_instruction(LLVMValueRef function);
LLVMValueRef ir_next_instruction(LLVMValueRef instruction);

LLVMValueRef ir_function_of(LLVMValueRef instruction);
const char *ir_name(LLVMValueRef value);
Hash ir_key(const void *thing); // for an Index
bool ir_is_local(LLVMValueRef global);
int ir_size(LLVMValueRef function); // in instructions

// Returns the function that an instruction calls directly; NULL for anything else, and for
// intrinsics.
LLVMValueRef ir_callee(LLVMValueRef instruction);

// The index of the attributes of a whole function or call.
extern const LLVMAttributeIndex ir_of_function;

unsigned ir_attribute_kind(const char *name);
LLVMAttributeRef ir_attribute(LLVMContextRef context, const char *name);
bool ir_has_attribute(LLVMValueRef function, const char *name);

// Adds empty inline assembly, which is opaque to the optimiser. With an `argument` it returns a
// value; with NULL it has a side effect instead.
LLVMValueRef ir_build_empty_assembly(LLVMBuilderRef builder, LLVMTypeRef type,
                                     const char *constraints, LLVMValueRef *argument);

// Metadata is handled as values here, and NULL stands for none.

// Returns the metadata of this kind on an instruction or a global.
LLVMValueRef ir_attached(LLVMValueRef value, const char *kind);
void ir_attach(LLVMValueRef value, const char *kind, LLVMValueRef node);

LLVMValueRef ir_string(LLVMContextRef context, const char *text);
LLVMValueRef ir_node(LLVMContextRef context, const LLVMValueRef *operands, int count);
int ir_operand_count(LLVMValueRef node);
LLVMValueRef ir_operand(LLVMValueRef node, int index);

// Returns the operand if it is a number, else -1.
double ir_operand_number(LLVMValueRef node, int index);
// Returns the operand if it is a string, else "". The caller frees it.
char *ir_operand_text(LLVMValueRef node, int index);
bool ir_operand_starts(LLVMValueRef node, int index, const char *prefix);

// Returns a loop ID with `property` in place of the properties whose names start with `replaced`.
LLVMValueRef ir_loop_with(LLVMValueRef loop, LLVMValueRef property, const char *replaced);

// Returns the source path of an instruction that has a line. The caller frees it.
char *ir_file_of(LLVMValueRef instruction);

// Whether the value is a getelementptr, as an instruction or a constant.
bool ir_is_gep(LLVMValueRef value);
// Returns the bytes that the constant indices of a getelementptr add. For each operand that is a
// variable index, `strides` gets its multiplier. `strides` may be NULL.
long long ir_gep_offset(LLVMTargetDataRef layout, LLVMValueRef gep, long long *strides);
