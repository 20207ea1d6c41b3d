// This is linked into every program and library that is built to take a profile. Each has its own
// hidden copy of the compiler's runtime, which only code within it can call.
#include "runtime/profile_hook.h"

#include <dlfcn.h>

#pragma weak dlsym

// Only one compiler's runtime is there.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
#define OPTIONAL __attribute__((weak, visibility("hidden")))
OPTIONAL void __gcov_dump(void);
OPTIONAL void __gcov_reset(void);
OPTIONAL int __llvm_profile_write_file(void);
OPTIONAL void __llvm_profile_reset_counters(void);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

// The link asks for this symbol, and so takes this file from its archive.
__attribute__((visibility("hidden"))) ProfileFlush honecc_profile_flush;

void honecc_profile_flush(bool writes) {
    if (writes && __gcov_dump)
        __gcov_dump();
    if (__gcov_reset)
        __gcov_reset();
    if (writes && __llvm_profile_write_file)
        __llvm_profile_write_file();
    if (__llvm_profile_reset_counters)
        __llvm_profile_reset_counters();
}

static void announce(bool is_loaded) {
    ProfileRegister *add = dlsym ? (ProfileRegister *)dlsym(RTLD_DEFAULT, PROFILE_REGISTER) : 0;
    if (add)
        add(honecc_profile_flush, is_loaded);
}

__attribute__((constructor)) static void on_load(void) {
    announce(true);
}

__attribute__((destructor)) static void on_unload(void) {
    announce(false);
}
