#include "llvm/plain_names.h"

#include "util/memory.h"
#include "llvm/internal.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    LLVMValueRef function;
    char *name;
    LLVMLinkage linkage;
} Original;

static void make_plain(const Original *original) {
    const char *suffix = strstr(original->name, ".llvm.");
    if (suffix)
        LLVMSetValueName2(original->function, original->name, (size_t)(suffix - original->name));
    if (ir_is_local(original->function))
        LLVMSetLinkage(original->function, LLVMExternalLinkage);
}

static void restore(const Original *original) {
    LLVMSetValueName2(original->function, original->name, strlen(original->name));
    LLVMSetLinkage(original->function, original->linkage);
}

bool plain_names_run(Module *module, const char *pipeline, Error *error) {
    Original *originals = NULL;
    int count = 0;
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function))
            *APPEND(originals, count) = (Original){.function = function,
                                                   .name = text_copy(ir_name(function)),
                                                   .linkage = LLVMGetLinkage(function)};
    for (int i = 0; i < count; i++)
        make_plain(&originals[i]);
    bool ran = module_run(module, pipeline, error);
    for (int i = 0; i < count; i++) {
        restore(&originals[i]);
        free(originals[i].name);
    }
    free(originals);
    return ran;
}
