#include "llvm/libc_model.h"

#include "util/memory.h"

#include <string.h>

static const FunctionModel function_models[] = {
    {"malloc aligned_alloc memalign valloc _Znwm* _Znam*", "-", STORAGE_FRESH},
    {"calloc", "-", STORAGE_HEAP},
    {"realloc reallocarray", "m-", STORAGE_HEAP},
    {"strdup strndup", "r", STORAGE_HEAP},
    {"posix_memalign", "p-"},
    {"omp_get_thread_num omp_get_team_num omp_get_num_threads omp_get_num_teams "
     "omp_get_thread_limit omp_get_max_threads",
     "-", .kind = EFFECT_COUNT},
    {"free _ZdlPv* _ZdaPv*", "f-"},
    {"llvm.memcpy.* llvm.memmove.* memcpy memmove", "oc-"},
    {"llvm.memset.* memset bzero", "o-"},
    {"printf puts putchar perror strlen strcmp strncmp strcasecmp memcmp atoi atol atoll atof "
     "fopen __printf_chk __assert_fail abort",
     "r"},
    {"fprintf __fprintf_chk", "-r"},
    {"fputs fwrite", "r-"},
    {"fread fgets", "w-"},
    {"sprintf snprintf strcpy strncpy strcat", "wr"},
    {"scanf __isoc99_scanf", "rw"},
    {"sscanf __isoc99_sscanf __isoc23_sscanf", "rrw"},
    {"fscanf __isoc99_fscanf __isoc23_fscanf", "-rw"},
    {"gettimeofday clock_gettime time frexp* modf* sincos*", "w"},
    {"fflush fclose fputc putc feof clock rand srand random srandom drand48 srand48 usleep sleep "
     "omp_get_* omp_is_initial_device "
     "omp_set_num_threads _ZNSt6chrono3_V212steady_clock3nowEv "
     "_ZNSt6chrono3_V212system_clock3nowEv __cxa_guard_* "
     "llvm.lifetime.* llvm.dbg.* llvm.stacksave* llvm.stackrestore* llvm.assume llvm.expect* "
     "llvm.prefetch* llvm.objectsize* "
     "llvm.invariant.* llvm.threadlocal.* llvm.launder.* llvm.va_end* llvm.ptrmask*",
     "-"},
    {"longjmp _longjmp siglongjmp setjmp _setjmp __sigsetjmp pthread_exit omp_set_default_device "
     "omp_pause_resource*",
     "w", .kind = EFFECT_NONLOCAL},
};

// Each of these names also counts with an f or an l after it.
static const char mathematics[] = "sqrt cbrt pow exp exp2 expm1 log log2 log10 log1p sin cos tan "
                                  "asin acos atan atan2 sinh cosh tanh erf erfc "
                                  "fabs floor ceil round trunc rint fmod fmin fmax fma hypot ldexp "
                                  "copysign lgamma tgamma abs labs llabs";

static bool is_among(const char *name, size_t length, const char *names) {
    for (const char *at = names; *at; at += strspn(at, " ")) {
        size_t size = strcspn(at, " ");
        bool is_prefix = at[size - 1] == '*';
        if (is_prefix && strncmp(name, at, size - 1) == 0)
            return true;
        if (!is_prefix && size == length && strncmp(name, at, size) == 0)
            return true;
        at += size;
    }
    return false;
}

const FunctionModel *libc_model_of(const char *name) {
    static const FunctionModel harmless = {.names = "", .arguments = "-"};
    size_t length = strlen(name);
    // Unlike the other omp_get_* functions, this one hands out the device's address of its
    // argument.
    if (strcmp(name, "omp_get_mapped_ptr") == 0)
        return NULL;
    for (int i = 0; i < COUNT(function_models); i++)
        if (is_among(name, length, function_models[i].names))
            return &function_models[i];
    if (is_among(name, length, mathematics))
        return &harmless;
    bool has_suffix = length && strchr("fl", name[length - 1]);
    if (has_suffix && is_among(name, length - 1, mathematics))
        return &harmless;
    return NULL;
}
