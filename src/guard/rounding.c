#include "guard/rounding.h"

#include "guard/probe.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const inexact_functions[] = {
    "sin",    "cos",   "tan",   "asin",  "acos", "atan",  "atan2", "sinh",   "cosh",
    "tanh",   "asinh", "acosh", "atanh", "exp",  "exp2",  "exp10", "expm1",  "log",
    "log2",   "log10", "log1p", "pow",   "cbrt", "hypot", "erf",   "erfc",   "lgamma",
    "tgamma", "j0",    "j1",    "jn",    "y0",   "y1",    "yn",    "sincos", NULL};

static const char *const regrouping_flags[] = {"-Ofast",
                                               "-ffast-math",
                                               "-funsafe-math-optimizations",
                                               "-fassociative-math",
                                               "-freciprocal-math",
                                               "-fapprox-func",
                                               "-ffp-model=*",
                                               NULL};

// GCC folds the inexact functions with exact rounding, which the C library lacks. Clang asks the
// library, but only for a double, and it rewrites pow.
static bool may_be_folded(const char *name, CompilerKind compiler_kind) {
    if (text_among(name, inexact_functions))
        return compiler_kind == COMPILER_GCC || text_equal(name, "pow");
    char *stem = text_slice(name, strlen(name) - 1);
    bool folded = strchr("fl", name[strlen(stem)]) && text_among(stem, inexact_functions);
    free(stem);
    return folded;
}

// Reads five bytes. On x86, FMA is in the second opcode map of VEX or EVEX, and FMA4 is in the
// third of VEX.
static bool looks_like_fma(const unsigned char *code) {
    bool vex = code[0] == 0xc4, evex = code[0] == 0x62;
    if (!vex && !evex)
        return false;
    unsigned map = code[1] & (vex ? 0x1f : 3);
    unsigned opcode = code[vex ? 3 : 4];
    if (map == 2)
        return opcode >= 0x96 && opcode <= 0xbf;
    return vex && map == 3 && opcode >= 0x5c && opcode <= 0x7f;
}

// The code is not disassembled. Other bytes may look like FMA, which costs only a probe.
static bool may_contain_fma(const Image *image) {
    if (image->machine != EM_X86_64)
        return true;
    EACH_SECTION (section, image) {
        if (!(section->flags & SHF_EXECINSTR))
            continue;
        Mapping content = image_content(image, section);
        for (size_t i = 0; i + 4 < content.size; i++)
            if (looks_like_fma((const unsigned char *)content.data + i))
                return true;
    }
    return false;
}

static void add_number(double number, Strings *constants) {
    if (number != 0)
        strings_adopt(constants, text_format("%a", fabs(number)));
}

// LLVM prints a number in the form 1.5e+00, or else as its bits. The sign is dropped, because the
// optimiser moves signs about.
static void add_printed_constant(const char *word, Strings *constants) {
    if (*word == '-')
        word++;
    if (text_starts(word, "0x") && strlen(word) == strlen("0x") + 16) {
        union {
            uint64_t bits;
            double number;
        } exact = {.bits = strtoull(word, NULL, 16)};
        add_number(exact.number, constants);
    } else if (text_starts(word, "0x")) {
        strings_add(constants, word);
    } else if (isdigit((unsigned char)*word) && word[1] == '.') {
        add_number(strtod(word, NULL), constants);
    }
}

// Lines of metadata, and lines with strings, are skipped.
static void list_printed_constants(Mapping ir, Strings *constants) {
    char *text = text_slice(ir.data, ir.size);
    Strings words = {0};
    char *rest = text;
    while (rest) {
        const char *line = strsep(&rest, "\n");
        if (*line != '!' && !strstr(line, " c\""))
            strings_split(&words, line, " ,()<>[]{}");
    }
    for (int i = 0; i < words.count; i++)
        add_printed_constant(words.items[i], constants);
    strings_release(&words);
    free(text);
}

// Adds the 32-bit words, without their sign bits, of the constant pools whose names start with
// `prefix`.
static void add_pooled_words(const Image *image, const char *prefix, Strings *constants) {
    EACH_SECTION (section, image) {
        if (!text_starts(section->name, prefix))
            continue;
        for (uint64_t at = 0; at < section->size; at += 4) {
            uint64_t word = image_number(image, section->offset + at, 4) & INT32_MAX;
            if (word)
                strings_adopt(constants, text_format("%" PRIx64, word));
        }
    }
}

static void list_pooled_constants(Mapping object, Strings *constants) {
    Image image;
    image_view(object, &image);
    add_pooled_words(&image, ".rodata.cst", constants);
    image_release(&image);
}

// Whether `image` has every scalar constant of `other`. The vector pools of `other` are left out,
// because they also hold integers, which come and go with any decision.
static bool has_scalars_of(const Image *image, const Image *other) {
    Strings constants = {0};
    add_pooled_words(image, ".rodata.cst", &constants);
    strings_sort(&constants);
    int count = constants.count;
    add_pooled_words(other, ".rodata.cst4", &constants);
    add_pooled_words(other, ".rodata.cst8", &constants);
    strings_sort(&constants);
    bool has = constants.count == count;
    strings_release(&constants);
    return has;
}

bool rounding_has_same_constants(const Image *plain, const Image *tuned) {
    return has_scalars_of(plain, tuned) && has_scalars_of(tuned, plain);
}

static bool probe_constants(const ToolInvocation *task, const Strings *flags, bool raw,
                            CompileProbe *probe, Error *error) {
    if (task->call->compiler_kind != COMPILER_CLANG)
        return probe_run(task, NULL, LIST("-c", "-w", "-g0"), flags, probe, error);
    return probe_print_ir(task, flags, !raw, probe, error);
}

// Adds, sorted, the constants of a compile with `flags`, which may be NULL. With `raw`, clang runs
// no pass, and so gives the constants of the source.
static bool list_constants(const ToolInvocation *task, const Strings *flags, bool raw,
                           Strings *constants, Error *error) {
    CompileProbe probe;
    bool ran = probe_constants(task, flags, raw, &probe, error);
    if (task->call->compiler_kind == COMPILER_CLANG)
        list_printed_constants(probe.content, constants);
    else
        list_pooled_constants(probe.content, constants);
    if (!probe.succeeded)
        strings_add(constants, "unknown");
    strings_sort(constants);
    probe_release(&probe);
    return ran;
}

// Under GCC the user's own object has the constants, which saves a whole compile.
static bool list_own_constants(const ToolInvocation *task, const Image *plain, Strings *constants,
                               Error *error) {
    if (task->call->compiler_kind == COMPILER_CLANG)
        return list_constants(task, NULL, false, constants, error);
    list_pooled_constants(plain->file, constants);
    strings_sort(constants);
    return true;
}

// A folded call leaves its result among the constants, where its arguments would otherwise be.
static bool folds_calls(const ToolInvocation *task, const Image *plain, const Strings *flags,
                        bool *folds, Error *error) {
    Strings own = {0}, strict = {0};
    bool ran = list_own_constants(task, plain, &own, error);
    if (ran)
        ran = list_constants(task, flags, false, &strict, error);
    *folds = hash_strings(0, &own) != hash_strings(0, &strict);
    strings_release(&own);
    strings_release(&strict);
    return ran;
}

static bool is_whole_number(const char *constant) {
    char *end;
    double number = strtod(constant, &end);
    return !*end && number < 0x1p53 && number == (double)(int64_t)number;
}

// `known` is sorted. Whole numbers are ignored, as they come from integers.
static bool has_other_constants(const Strings *constants, const Strings *known) {
    Strings all = {0};
    strings_add_all(&all, known);
    for (int i = 0; i < constants->count; i++)
        if (!is_whole_number(constants->items[i]))
            strings_add(&all, constants->items[i]);
    strings_sort(&all);
    bool has = all.count > known->count;
    strings_release(&all);
    return has;
}

// A folded, fused result is a constant that neither the source nor the unfused code has. The
// unfused code may have further constants, since more of it can be folded. It takes a whole
// compile, so the source's constants are tried first.
static bool check_fused_folding(const ToolInvocation *task, const Strings *flags, char **reason,
                                Error *error) {
    Strings own = {0}, explained = {0};
    bool ran = list_constants(task, NULL, false, &own, error);
    if (ran)
        ran = list_constants(task, NULL, true, &explained, error);
    if (ran && has_other_constants(&own, &explained))
        ran = list_constants(task, flags, false, &explained, error);
    if (has_other_constants(&own, &explained))
        *reason = text_copy(FOLDING_REASON);
    strings_release(&own);
    strings_release(&explained);
    return ran;
}

// What the source's flags and target let the compiler do.
typedef struct {
    bool fuses;    // the code may have FMA instructions
    bool may_fold; // clang may fuse when it folds a * b + c, whatever the target
} Fusion;

static bool find_fusion(const ToolInvocation *task, const Image *plain, Fusion *fusion,
                        Error *error) {
    *fusion = (Fusion){.fuses = may_contain_fma(plain)};
    if (task->call->compiler_kind == COMPILER_GCC)
        return true;
    CompileProbe raw;
    bool ran = probe_run(task, NULL, LIST(PROBE_BITCODE), NULL, &raw, error);
    fusion->may_fold = probe_has(&raw, "llvm.fmuladd");
    probe_release(&raw);
    CompileProbe printed = {0};
    if (ran && fusion->fuses && fusion->may_fold && plain->machine == EM_X86_64) {
        ran = probe_print_ir(task, NULL, false, &printed, error);
        fusion->fuses = probe_has(&printed, "+fma");
    }
    probe_release(&printed);
    return ran;
}

static bool may_use_x87(const CompilerCommand *call, const Image *plain) {
    if (call_has_option(call, LIST("-mfpmath=387*", "-mfpmath=both", "-mfpmath=sse,387")))
        return true;
    return plain->machine == EM_386 && !call_has_option(call, LIST("-mfpmath=sse"));
}

static const char *describe_freedom(bool regroups, bool x87) {
    if (regroups)
        return "regroup arithmetic";
    return x87 ? "keep extra digits" : "fuse multiplications and additions";
}

// The x87 keeps more digits in a register than in memory, and no flag makes that the same for every
// decision. So the probe asks whether the source uses the x87 at all.
static bool check_arithmetic(const ToolInvocation *task, const Image *plain, bool fuses,
                             const Strings *strict, char **reason, Error *error) {
    bool regroups = call_has_option(task->call, regrouping_flags);
    bool x87 = may_use_x87(task->call, plain);
    if (!fuses && !regroups && !x87)
        return true;
    Strings flags = {0};
    strings_add_all(&flags, strict);
    if (x87)
        strings_add(&flags, "-mno-80387");
    bool changes = false;
    bool ran = probe_changes_code(task, NULL, &flags, &changes, error);
    if (changes)
        *reason = text_format("its flags let the compiler %s, " ROUNDING_WORDS,
                              describe_freedom(regroups, x87));
    strings_release(&flags);
    return ran;
}

// GCC computes complex division, and the functions of <complex.h>, in ways of its own.
static bool is_complex(const char *name) {
    return text_among(name, LIST("__divsc3", "__divdc3", "__divxc3", "cabs", "cabsf", "carg",
                                 "cargf", "csqrt", "csqrtf")) ||
           (*name == 'c' && name[1] && may_be_folded(name + 1, COMPILER_GCC));
}

// Whether the symbol is an overload in std of an inexact function, such as _ZSt4cbrtf.
static bool is_inexact_overload(const char *symbol) {
    if (!text_starts(symbol, "_ZSt"))
        return false;
    char *start;
    size_t length = strtoul(symbol + strlen("_ZSt"), &start, 10);
    char *name = text_slice(start, strnlen(start, length));
    bool inexact = text_among(name, inexact_functions);
    free(name);
    return inexact;
}

// The overloads in <cmath> call GCC's built-in functions, whatever the flags. At -O0 each overload
// has a symbol.
static bool calls_overloads(const ToolInvocation *task, bool *calls, Error *error) {
    CompileProbe probe;
    Image image;
    bool ran = probe_run(task, NULL, LIST("-c", "-O0", "-w", "-g0"), NULL, &probe, error);
    image_view(probe.content, &image);
    image_read_symbols(&image);
    EACH_SYMBOL (symbol, &image)
        if (is_inexact_overload(symbol->name))
            *calls = true;
    image_release(&image);
    probe_release(&probe);
    return ran;
}

// Forbids the folding of library calls by -fno-builtin-NAME. If that would not give the user's
// results, the constants are compared instead.
static bool guard_calls(const ToolInvocation *task, const Image *plain, Rounding *rounding,
                        Error *error) {
    bool gcc = task->plan->compiler_kind == COMPILER_GCC;
    bool compares = false;
    Strings flags = {0};
    EACH_SYMBOL (symbol, plain) {
        if (!symbol->undefined)
            continue;
        if (may_be_folded(symbol->name, task->plan->compiler_kind))
            strings_adopt(&flags, text_format("-fno-builtin-%s", symbol->name));
        if (gcc && is_complex(symbol->name))
            compares = true;
    }
    bool ran = true;
    if (flags.count && !compares)
        ran = folds_calls(task, plain, &flags, &compares, error);
    if (ran && flags.count && !compares && gcc && !text_ends(task->call->source, ".c"))
        ran = calls_overloads(task, &compares, error);
    if (!compares)
        strings_add_all(&rounding->flags, &flags);
    rounding->compares_constants = compares;
    strings_release(&flags);
    return ran;
}

bool rounding_guard(const ToolInvocation *task, const Image *plain, Rounding *rounding,
                    Error *error) {
    *rounding = (Rounding){0};
    Strings *strict = &rounding->flags;
    if (call_has_option(task->call, regrouping_flags))
        strings_add_each(strict, "-fno-unsafe-math-optimizations", "-fno-associative-math",
                         "-fno-reciprocal-math", NULL);
    strings_add(strict, UNFUSED);
    Fusion fusion;
    if (!find_fusion(task, plain, &fusion, error))
        return false;
    if (!check_arithmetic(task, plain, fusion.fuses, strict, &rounding->reason, error))
        return false;
    if (!rounding->reason && fusion.may_fold &&
        !check_fused_folding(task, strict, &rounding->reason, error))
        return false;
    if (rounding->reason)
        return true;
    return guard_calls(task, plain, rounding, error);
}
