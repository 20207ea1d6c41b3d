// A flag that is not listed here is assumed to matter, which can only keep an object out of LTO.
#include "link/flags.h"

// The front end has already applied these flags, or both compilers record them with each function.
static const char *const carried_flags[] = {"-fPIC",
                                            "-fpic",
                                            "-fPIE",
                                            "-fpie",
                                            "-fno-PIC",
                                            "-fno-pic",
                                            "-fno-PIE",
                                            "-fno-pie",
                                            "-flto*",
                                            "-fno-lto",
                                            "-ffat-lto-objects",
                                            "-fno-fat-lto-objects",
                                            "-fprofile-*",
                                            "-fauto-profile*",
                                            "-fvisibility*",
                                            "-fcommon",
                                            "-fno-common",
                                            "-fpermissive",
                                            "-fexceptions",
                                            "-fno-exceptions",
                                            "-frtti",
                                            "-fno-rtti",
                                            "-fopenmp*",
                                            "-fcoroutines*",
                                            "-fconcepts*",
                                            "-ftemplate-*",
                                            "-fconstexpr-*",
                                            "-fms-extensions",
                                            "-fgnu89-inline",
                                            "-fsigned-char",
                                            "-funsigned-char",
                                            "-fno-threadsafe-statics",
                                            "-finput-charset=*",
                                            "-fexec-charset=*",
                                            "-fpch-*",
                                            "-fstrict-aliasing",
                                            "-fno-strict-aliasing",
                                            "-fwrapv",
                                            "-fno-strict-overflow",
                                            "-fno-delete-null-pointer-checks",
                                            "-fomit-frame-pointer",
                                            "-fno-omit-frame-pointer",
                                            "-ffast-math",
                                            "-fno-fast-math",
                                            "-fno-math-errno",
                                            "-fno-trapping-math",
                                            "-ffp-contract=*",
                                            "-funroll-*",
                                            "-fno-unroll-*",
                                            "-ftree-*",
                                            "-fno-tree-*",
                                            "-finline*",
                                            "-fno-inline*",
                                            "-falign-*",
                                            "-fvectorize",
                                            "-fno-vectorize",
                                            "-fno-slp-vectorize",
                                            "-fdiagnostics-*",
                                            "-fno-diagnostics-*",
                                            "-fcolor-diagnostics",
                                            "-fno-color-diagnostics",
                                            "-fmessage-length=*",
                                            "-ferror-limit=*",
                                            "-fmax-errors=*",
                                            "-fansi-escape-codes",
                                            "-fmacro-prefix-map=*",
                                            "-frandom-seed=*",
                                            "-mtune=*",
                                            NULL};

// Both compilers record these flags with each function too.
static const char *const instruction_set_flags[] = {
    "-march=*", "-msse*",   "-mssse3", "-mavx*", "-mfma",   "-mbmi*",       "-mpopcnt", "-mlzcnt",
    "-maes",    "-mpclmul", "-msha",   "-mf16c", "-mcrc32", "-mvpclmulqdq", NULL};

// These flags do no harm to an object that was compiled without them.
static const char *const harmless_flags[] = {"-ffunction-sections",
                                             "-fdata-sections",
                                             "-ffile-prefix-map=*",
                                             "-fdebug-prefix-map=*",
                                             "-Wa,--noexecstack",
                                             "-gz*",
                                             "-gdwarf*",
                                             "-gstrict-dwarf",
                                             NULL};

static const char *const code_generator_flags[] = {"-f*",
                                                   "-m*",
                                                   "-Wa,*",
                                                   "-Xassembler",
                                                   "-gz*",
                                                   "-gdwarf*",
                                                   "-gstrict-dwarf",
                                                   "--param*",
                                                   "-specs*",
                                                   "--specs*",
                                                   "--target=*",
                                                   "-target",
                                                   "-no-integrated-as",
                                                   NULL};

void flags_list(const CompilerCommand *call, Strings *flags) {
    char *const *arguments = call->arguments.items;
    for (int i = 1; i < call->arguments.count; i++) {
        bool wanted = call->roles[i] == ROLE_OPTION &&
                      text_among(arguments[i], code_generator_flags) &&
                      !text_among(arguments[i], carried_flags);
        bool has_value = call_option_has_value(arguments[i]);
        if (wanted)
            strings_add_each(flags, arguments[i], has_value ? arguments[i + 1] : NULL, NULL);
        if (has_value)
            i++;
    }
}

Hash flags_key(const Strings *flags) {
    Hash key = 0;
    for (int i = 0; i < flags->count; i++)
        if (!text_among(flags->items[i], harmless_flags) &&
            !text_among(flags->items[i], instruction_set_flags))
            key = hash_text(key, flags->items[i]);
    return key;
}

Hash flags_instructions(const Strings *flags) {
    Hash hash = 0;
    for (int i = 0; i < flags->count; i++)
        if (text_among(flags->items[i], instruction_set_flags))
            hash = hash_text(hash, flags->items[i]);
    return hash;
}

void flags_merge(const Strings *flags, bool with_key, Strings *merged) {
    for (int i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];
        if (text_among(flag, harmless_flags)) {
            if (strings_find(merged, flag) < 0)
                strings_add(merged, flag);
        } else if (with_key && !text_among(flag, instruction_set_flags)) {
            strings_add(merged, flag);
        }
    }
}

// Clang records nearly all flags in the bitcode. The flags listed here are options of the target
// machine instead.
const char *flags_lost_in_lld(const Strings *flags) {
    static const char *const lost[] = {"-Wa,*",
                                       "-Xassembler",
                                       "-mllvm",
                                       "-fno-integrated-as",
                                       "-no-integrated-as",
                                       "-fno-zero-initialized-in-bss",
                                       "-fno-use-init-array",
                                       "-fbasic-block-*",
                                       "-mbranches-within-*",
                                       "-malign-branch*",
                                       "-mpad-max-prefix-size*",
                                       "-fropi",
                                       "-frwpi",
                                       "-ftrap-function=*",
                                       "-fsjlj-exceptions",
                                       NULL};
    for (int i = 0; i < flags->count; i++)
        if (text_among(flags->items[i], lost) && !text_among(flags->items[i], harmless_flags))
            return flags->items[i];
    return NULL;
}
