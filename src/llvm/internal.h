// What the files of this folder share, and no other folder sees.
#pragma once

#include "util/hash.h"
#include "llvm/module.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

struct Module {
    LLVMContextRef context;
    LLVMModuleRef ir;
    LLVMTargetMachineRef machine;
    char **complaint;  // the context's first error, if any; so its clones share it
    bool reorders;     // the source's pragmas let some loop reorder its sums
    bool guarded;      // `reorders` is known
    bool weighs_fully; // the inliner has been told to
};

// Each declares `name`. The body must not delete what it is given.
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

// Runs function passes on one function; with NULL, module passes on all.
bool ir_run(Module *module, LLVMValueRef function, const char *pipeline, Error *error);

// For the whole process.
void ir_set_option(const char *option);

// Both cross from one block to the next, and end in NULL.
LLVMValueRef ir_first_instruction(LLVMValueRef function);
LLVMValueRef ir_next_instruction(LLVMValueRef instruction);

LLVMValueRef ir_function_of(LLVMValueRef instruction);
const char *ir_name(LLVMValueRef value);
Hash ir_key(const void *thing); // for an Index
bool ir_is_local(LLVMValueRef global);
int ir_size(LLVMValueRef function); // in instructions

// The function that an instruction calls by name; NULL for anything else, and for intrinsics.
LLVMValueRef ir_callee(LLVMValueRef instruction);

// The index of the attributes of a whole function or call.
extern const LLVMAttributeIndex ir_of_function;

unsigned ir_attribute_kind(const char *name);
LLVMAttributeRef ir_attribute(LLVMContextRef context, const char *name);
bool ir_has_attribute(LLVMValueRef function, const char *name);

// Adds assembly that does nothing, which the optimiser cannot know. With an `argument` it gives a
// value; with NULL it has a side effect instead.
LLVMValueRef ir_build_empty_assembly(LLVMBuilderRef builder, LLVMTypeRef type,
                                     const char *constraints, LLVMValueRef *argument);

// Metadata is handled as values here, and NULL stands for none.

// What an instruction or a global has attached under this name.
LLVMValueRef ir_attached(LLVMValueRef value, const char *kind);
void ir_attach(LLVMValueRef value, const char *kind, LLVMValueRef node);

LLVMValueRef ir_string(LLVMContextRef context, const char *text);
LLVMValueRef ir_node(LLVMContextRef context, const LLVMValueRef *operands, int count);
int ir_operand_count(LLVMValueRef node);
LLVMValueRef ir_operand(LLVMValueRef node, int index);

// The operand if it is a number, else -1.
double ir_operand_number(LLVMValueRef node, int index);
// The operand if it is a string, else "". The caller frees it.
char *ir_operand_text(LLVMValueRef node, int index);
bool ir_operand_starts(LLVMValueRef node, int index, const char *prefix);

// A loop's node with `property` in place of those whose names start with `replaced`.
LLVMValueRef ir_loop_with(LLVMValueRef loop, LLVMValueRef property, const char *replaced);

// The path of the source of an instruction that has a line. The caller frees it.
char *ir_file_of(LLVMValueRef instruction);

// Whether it is a getelementptr, as an instruction or a constant.
bool ir_is_gep(LLVMValueRef value);
// The bytes that the constant indices of a getelementptr add. For each operand, `strides` gets what
// a variable index is multiplied by, or 0. It may be NULL.
long long ir_gep_offset(LLVMTargetDataRef layout, LLVMValueRef gep, long long *strides);
