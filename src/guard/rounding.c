#include "guard/rounding.h"

#include "guard/probe.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const inexact[] = {
    "sin",    "cos",   "tan",   "asin",  "acos", "atan",  "atan2", "sinh",   "cosh",
    "tanh",   "asinh", "acosh", "atanh", "exp",  "exp2",  "exp10", "expm1",  "log",
    "log2",   "log10", "log1p", "pow",   "cbrt", "hypot", "erf",   "erfc",   "lgamma",
    "tgamma", "j0",    "j1",    "jn",    "y0",   "y1",    "yn",    "sincos", NULL};

static const char *const regrouping[] = {"-Ofast",
                                         "-ffast-math",
                                         "-funsafe-math-optimizations",
                                         "-fassociative-math",
                                         "-freciprocal-math",
                                         "-fapprox-func",
                                         "-ffp-model=*",
                                         NULL};

// GCC computes these functions exactly, which the C library does not. Clang asks the library, but
// only for a double, and it rewrites pow.
static bool may_be_folded(const char *name, CompilerKind compiler_kind) {
    if (text_among(name, inexact))
        return compiler_kind == COMPILER_GCC || text_equal(name, "pow");
    char *stem = text_slice(name, strlen(name) - 1);
    bool folded = strchr("fl", name[strlen(stem)]) && text_among(stem, inexact);
    free(stem);
    return folded;
}

// On x86, FMA is in the second opcode map of VEX or EVEX. Other bytes may look like it, which costs
// only a probe.
static bool may_hold_fma(const Image *image) {
    if (image->machine != EM_X86_64)
        return true;
    EACH_SECTION (section, image) {
        Mapping content = image_content(image, section);
        const unsigned char *code = (const unsigned char *)content.data;
        for (size_t i = 0; section->flags & SHF_EXECINSTR && i + 4 < content.size; i++) {
            bool vex = code[i] == 0xc4 && (code[i + 1] & 0x1f) == 2;
            bool evex = code[i] == 0x62 && (code[i + 1] & 3) == 2;
            unsigned opcode = code[i + (evex ? 4 : 3)];
            if (((vex || evex) && opcode >= 0x96 && opcode <= 0xbf) ||
                (code[i] == 0xc4 && (code[i + 1] & 0x1f) == 3 && opcode >= 0x5c && opcode <= 0x7f))
                return true;
        }
    }
    return false;
}

static void add_number(double number, Strings *constants) {
    if (number != 0)
        strings_adopt(constants, text_format("%a", fabs(number)));
}

// LLVM prints a number in the form 1.5e+00, or else as its bits. The optimiser moves signs about.
static void list_printed_constants(Mapping ir, Strings *constants) {
    char *text = text_slice(ir.data, ir.size);
    Strings words = {0};
    for (char *line, *rest = text; (line = strsep(&rest, "\n"));)
        if (*line != '!' && !strstr(line, " c\""))
            strings_split(&words, line, " ,()<>[]{}");
    for (int i = 0; i < words.count; i++) {
        const char *word = words.items[i] + (*words.items[i] == '-');
        union {
            uint64_t bits;
            double number;
        } exact = {strtoull(word, NULL, 16)};
        if (text_starts(word, "0x") && strlen(word) == strlen("0x") + 16)
            add_number(exact.number, constants);
        else if (text_starts(word, "0x"))
            strings_add(constants, word);
        else if (isdigit((unsigned char)*word) && word[1] == '.')
            add_number(strtod(word, NULL), constants);
    }
    strings_release(&words);
    free(text);
}

// By their words, without signs. `pools` is the start of the sections' names.
static void add_pooled(const Image *image, const char *pools, Strings *constants) {
    EACH_SECTION (section, image) {
        for (uint64_t at = 0; text_starts(section->name, pools) && at < section->size; at += 4) {
            uint64_t word = image_number(image, section->offset + at, 4) & INT32_MAX;
            if (word)
                strings_adopt(constants, text_format("%" PRIx64, word));
        }
    }
}

static void list_pooled_constants(Mapping object, Strings *constants) {
    Image image;
    image_view(object, &image);
    add_pooled(&image, ".rodata.cst", constants);
    image_release(&image);
}

// The pools of vectors also hold integers, which come and go with any decision.
static bool has_scalars_of(const Image *image, const Image *other) {
    Strings constants = {0};
    add_pooled(image, ".rodata.cst", &constants);
    strings_sort(&constants);
    int count = constants.count;
    add_pooled(other, ".rodata.cst4", &constants);
    add_pooled(other, ".rodata.cst8", &constants);
    strings_sort(&constants);
    bool has = constants.count == count;
    strings_release(&constants);
    return has;
}

bool rounding_has_same_constants(const Image *plain, const Image *tuned) {
    return has_scalars_of(plain, tuned) && has_scalars_of(tuned, plain);
}

// Adds, sorted, the constants of a compile with these flags, which may be NULL. With `raw`, clang's
// are those of the source.
static bool list_constants(const ToolInvocation *task, const Strings *flags, bool raw,
                           Strings *constants, Error *error) {
    bool clang = task->call->compiler_kind == COMPILER_CLANG;
    const char *const *of_clang =
        LIST("-S", "-emit-llvm", "-w", "-g0", raw ? "-Xclang" : NULL, "-disable-llvm-passes");
    CompileProbe probe;
    bool ran = probe_run(task, NULL, clang ? of_clang : LIST("-c", "-w"), flags, &probe, error);
    (clang ? list_printed_constants : list_pooled_constants)(probe.content, constants);
    if (!probe.succeeded)
        strings_add(constants, "unknown");
    strings_sort(constants);
    probe_release(&probe);
    return ran;
}

// A call that is computed at compile time leaves its result where its arguments would be.
static bool folds_calls(const ToolInvocation *task, const Strings *flags, bool *folds,
                        Error *error) {
    Strings own = {0}, strict = {0};
    bool ran = list_constants(task, NULL, false, &own, error) &&
               list_constants(task, flags, false, &strict, error);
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

// A fused result is a constant that neither the source nor the unfused code has. Unfused code may
// have more of its own, since more of it can be computed ahead, and whole numbers come from
// integers.
static bool folds_fused(const ToolInvocation *task, const Strings *flags, bool *folds,
                        Error *error) {
    Strings own = {0}, explained = {0};
    bool ran = list_constants(task, NULL, false, &own, error) &&
               list_constants(task, NULL, true, &explained, error) &&
               list_constants(task, flags, false, &explained, error);
    int count = explained.count;
    for (int i = 0; i < own.count; i++)
        if (!is_whole_number(own.items[i]))
            strings_add(&explained, own.items[i]);
    strings_sort(&explained);
    *folds = explained.count > count;
    strings_release(&own);
    strings_release(&explained);
    return ran;
}

// What the source's flags and target let the compiler do.
typedef struct {
    bool fuses;    // when the program runs
    bool may_fold; // clang may, when it computes a * b + c itself, whatever the target
} Fusion;

static bool find_fusion(const ToolInvocation *task, const Image *plain, Fusion *fusion,
                        Error *error) {
    *fusion = (Fusion){.fuses = may_hold_fma(plain)};
    if (task->call->compiler_kind == COMPILER_GCC)
        return true;
    CompileProbe raw;
    bool ran = probe_run(task, NULL, LIST(PROBE_BITCODE), NULL, &raw, error);
    fusion->may_fold = probe_has(&raw, "llvm.fmuladd");
    probe_release(&raw);
    CompileProbe printed = {0};
    if (ran && fusion->fuses && fusion->may_fold && plain->machine == EM_X86_64) {
        ran = probe_run(task, NULL, LIST("-S", "-emit-llvm", "-w", "-g0"), NULL, &printed, error);
        fusion->fuses = probe_has(&printed, "+fma");
    }
    probe_release(&printed);
    return ran;
}

// The x87 keeps more digits in a register than in memory, and no flag makes that the same for every
// decision. So the probe asks whether the source uses it at all.
static bool check_arithmetic(const ToolInvocation *task, const Image *plain, bool fuses,
                             const Strings *strict, char **reason, Error *error) {
    const CompilerCommand *call = task->call;
    bool regroups = call_has_option(call, regrouping), changes = false;
    bool x87 = call_has_option(call, LIST("-mfpmath=387*", "-mfpmath=both", "-mfpmath=sse,387")) ||
               (plain->machine == EM_386 && !call_has_option(call, LIST("-mfpmath=sse")));
    Strings flags = {0};
    strings_add_all(&flags, strict);
    if (x87)
        strings_add(&flags, "-mno-80387");
    bool ran = true;
    if (fuses || regroups || x87)
        ran = probe_changes_code(task, NULL, &flags, &changes, error);
    const char *freedom = x87 ? "keep extra digits" : "fuse multiplications and additions";
    if (regroups)
        freedom = "regroup arithmetic";
    if (changes)
        *reason = text_format("its flags let the compiler %s, " ROUNDING_WORDS, freedom);
    strings_release(&flags);
    return ran;
}

// GCC computes complex division, and the functions of <complex.h>, in ways of its own.
static bool is_complex(const char *name) {
    return text_among(name, LIST("__divsc3", "__divdc3", "__divxc3", "cabs", "cabsf", "carg",
                                 "cargf", "csqrt", "csqrtf")) ||
           (*name == 'c' && name[1] && may_be_folded(name + 1, COMPILER_GCC));
}

// The overloads in <cmath> call GCC's built-in functions, whatever the flags. At -O0 each has a
// symbol, such as _ZSt4cbrtf.
static bool calls_overloads(const ToolInvocation *task, bool *calls, Error *error) {
    CompileProbe probe;
    Image image;
    bool ran = probe_run(task, NULL, LIST("-c", "-O0", "-w", "-g0"), NULL, &probe, error);
    image_view(probe.content, &image);
    image_read_symbols(&image);
    EACH_SYMBOL (symbol, &image) {
        char *start = NULL;
        size_t length =
            text_starts(symbol->name, "_ZSt") ? strtoul(symbol->name + 4, &start, 10) : 0;
        char *name = length ? text_slice(start, strnlen(start, length)) : NULL;
        *calls |= name && text_among(name, inexact);
        free(name);
    }
    image_release(&image);
    probe_release(&probe);
    return ran;
}

static bool hold_calls(const ToolInvocation *task, const Image *plain, Rounding *rounding,
                       Error *error) {
    bool gcc = task->plan->compiler_kind == COMPILER_GCC, *watches = &rounding->watches_constants;
    Strings flags = {0};
    EACH_SYMBOL (symbol, plain) {
        if (symbol->undefined && may_be_folded(symbol->name, task->plan->compiler_kind))
            strings_adopt(&flags, text_format("-fno-builtin-%s", symbol->name));
        *watches |= gcc && symbol->undefined && is_complex(symbol->name);
    }
    bool ran = !flags.count || *watches || folds_calls(task, &flags, watches, error);
    if (ran && flags.count && !*watches && gcc && !text_ends(task->call->source, ".c"))
        ran = calls_overloads(task, watches, error);
    if (!*watches)
        strings_add_all(&rounding->flags, &flags);
    strings_release(&flags);
    return ran;
}

bool rounding_hold(const ToolInvocation *task, const Image *plain, Rounding *rounding,
                   Error *error) {
    *rounding = (Rounding){0};
    Strings *strict = &rounding->flags;
    if (call_has_option(task->call, regrouping))
        strings_add_each(strict, "-fno-unsafe-math-optimizations", "-fno-associative-math",
                         "-fno-reciprocal-math", NULL);
    strings_add(strict, UNFUSED);
    Fusion fusion;
    bool ran = find_fusion(task, plain, &fusion, error) &&
               check_arithmetic(task, plain, fusion.fuses, strict, &rounding->reason, error);
    bool folds = false;
    if (ran && !rounding->reason && fusion.may_fold)
        ran = folds_fused(task, strict, &folds, error);
    if (folds)
        rounding->reason = text_copy(FOLDING_REASON);
    return ran && (rounding->reason || hold_calls(task, plain, rounding, error));
}
