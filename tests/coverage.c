// Linked into everything that `make coverage` builds. honecc sets LLVM_PROFILE_FILE for the
// programs that it tunes, and honecc's own counts must neither go there nor get lost.
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): names of the linker's --wrap.
char *__real_getenv(const char *name);
char *__wrap_getenv(const char *name);

__attribute__((visibility("hidden"))) char *__wrap_getenv(const char *name) {
    return strcmp(name, "LLVM_PROFILE_FILE") == 0 ? NULL : __real_getenv(name);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)
