// Puts glibc's heap on huge pages. The launcher compiles this file into a user's program, and the
// linker's --wrap sends the program's allocations here. Each still goes to the real function.
//
// These macros choose what it does:
// - HUGE_LEVEL says what goes on huge pages: 1 the heap, 2 also large blocks, 3 also calloc's.
// - WRAP_NAME is defined if the function NAME is wrapped.
//
// mallopt is never called, because that stops glibc from adapting its thresholds to the program.
// Nothing here is a constructor or an export, and no import is newer than glibc 2.2.5.
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef HUGE_LEVEL
#define HUGE_LEVEL 1
#endif

#ifdef WRAP_malloc
#define REAL_MALLOC "__real_malloc"
#else
#define REAL_MALLOC "malloc"
#endif
#ifdef WRAP_realloc
#define REAL_REALLOC "__real_realloc"
#else
#define REAL_REALLOC "realloc"
#endif

#define SLOW_PATH __attribute__((noinline, cold))
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)

// NOLINTBEGIN(performance-no-int-to-ptr): pages are computed from addresses

enum {

    HUGE_BLOCKS = HUGE_LEVEL >= 2,
    HUGE_ZEROED_BLOCKS = HUGE_LEVEL >= 3,
};

enum {
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    COLLAPSE = 25, // MADV_COLLAPSE, since Linux 6.1

    // A smaller heap stays on small pages, where rounding up would add much to it.
    LEAST_HUGE_HEAP = 8 << 20,

    // glibc maps a block by itself from this size on, until the program has freed a larger one.
    FIRST_MMAP_THRESHOLD = 128 << 10,

    // glibc trims the heap when twice its mmap threshold is free, and a huge page must fit in that.
    RAISED_THRESHOLD = HUGE_PAGE / 2 + 2 * FIRST_MMAP_THRESHOLD,

    // A process may have 65,530 mappings, and those of map_block do not merge.
    MOST_MAPPED_BLOCKS = 16384,
};

typedef void *Allocator(size_t size);

extern void *heap_end __asm__("__curbrk");
void *real_malloc(size_t size) __asm__(REAL_MALLOC);
void *real_realloc(void *block, size_t size) __asm__(REAL_REALLOC);

static void *seen_end = (void *)&seen_end; // the end of the heap when follow_heap last ran
static uintptr_t heap_start, huge_end;
static bool busy, raised;

// The threshold that glibc would have without this file, once its own is raised.
static size_t mmap_threshold = SIZE_MAX;

// A request of this size or more takes the slow path.
static size_t large_size = HUGE_BLOCKS ? HUGE_PAGE : SIZE_MAX;

// `open` and `read` would be points of cancellation, which malloc is not.
static bool read_huge_page_setting(void) {
    static const char path[] = "/sys/kernel/mm/transparent_hugepage/enabled";
    char text[64] = "";
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    long size = syscall(SYS_read, file, text, sizeof text);
    syscall(SYS_close, file);
    for (long i = 0; i + 1 < size; i++)
        if (text[i] == '[')
            return text[i + 1] != 'n';
    return false;
}

// MADV_COLLAPSE ignores the setting `never`, so it is read here.
static bool has_huge_pages(void) {
    static enum { UNKNOWN, ON, OFF } setting;
    if (LOAD(setting) == UNKNOWN)
        STORE(setting, read_huge_page_setting() ? ON : OFF);
    return LOAD(setting) == ON;
}

// Whether glibc has mapped the block by itself. No preloaded allocator's blocks look like this.
static bool is_mapped(const void *block) {
    uintptr_t address = (uintptr_t)block;
    return address % PAGE == 2 * sizeof(size_t) && address > (uintptr_t)LOAD(heap_end);
}

static void set_mmap_threshold(size_t size) {
    STORE(mmap_threshold, size);
    STORE(large_size, HUGE_BLOCKS && size > HUGE_PAGE ? HUGE_PAGE : size);
}

// Freeing a mapped block raises glibc's mmap threshold to its size, and the trim threshold with it.
static void raise_thresholds(void) {
    if (raised)
        return;
    raised = true;
    void *volatile block = real_malloc(RAISED_THRESHOLD);
    if (is_mapped(block))
        set_mmap_threshold(FIRST_MMAP_THRESHOLD);
    free(block);
}

// Mappings go downwards, so one that does not shows that a block was freed. glibc would then have
// raised its threshold.
static void follow_mappings(uintptr_t address, size_t size) {
    static uintptr_t last_address = UINTPTR_MAX;
    static size_t last_size, count;
    if (address >= LOAD(last_address) && LOAD(last_size) >= LOAD(mmap_threshold))
        set_mmap_threshold(LOAD(last_size) + 1);
    STORE(last_address, address);
    STORE(last_size, size);
    if (__atomic_add_fetch(&count, 1, __ATOMIC_RELAXED) > MOST_MAPPED_BLOCKS)
        set_mmap_threshold(SIZE_MAX);
}

// Only the trim threshold is meant to rise. So a block that glibc would have mapped is still
// mapped, and is returned to the system when it is freed, whatever lies above it. Returns NULL if
// the block is to be allocated as usual.
static void *map_block(size_t size, Allocator *allocator) {
    if (size < LOAD(mmap_threshold) || size > RAISED_THRESHOLD)
        return NULL;
    void *end = LOAD(heap_end);
    void *block = allocator(RAISED_THRESHOLD + 2 * PAGE);
    if (is_mapped(block)) {
        follow_mappings((uintptr_t)block, size);
        void *shrunk = real_realloc(block, size);
        return shrunk ? shrunk : block;
    }
    // The program has itself raised glibc's threshold further.
    if (LOAD(heap_end) != end)
        set_mmap_threshold(SIZE_MAX);
    free(block);
    return NULL;
}

// Has glibc extend the heap to the end of a huge page, by allocating and freeing a few blocks.
static void extend_heap(uintptr_t end) {
    void *volatile blocks[4];
    int count = 0;
    while (count < 4 && (uintptr_t)LOAD(heap_end) < end) {
        size_t missing = end - (uintptr_t)LOAD(heap_end) + PAGE;
        if (missing > HUGE_PAGE / 2)
            missing = HUGE_PAGE / 2;
        blocks[count++] = real_malloc(missing);
    }
    while (count)
        free(blocks[--count]);
}

// glibc writes to new memory before it can be marked for huge pages, so the page is collapsed.
// That leaves no mark behind, under which the kernel could refill memory that was returned.
static void grow_by_huge_page(uintptr_t end) {
    bool was_trimmed = end + HUGE_PAGE < huge_end;
    if (end < heap_start + LEAST_HUGE_HEAP || (end <= huge_end && !was_trimmed))
        return;
    if (!has_huge_pages())
        return;
    raise_thresholds();
    huge_end = (end + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    extend_heap(huge_end);
    if ((uintptr_t)LOAD(heap_end) >= huge_end)
        madvise((void *)(huge_end - HUGE_PAGE), HUGE_PAGE, COLLAPSE);
}

// A thread that finds another one here goes on without waiting.
static SLOW_PATH void follow_heap(void) {
    if (__atomic_test_and_set(&busy, __ATOMIC_ACQUIRE))
        return;
    int saved = errno;
    if (!heap_start)
        heap_start = (uintptr_t)sbrk(0);
    uintptr_t end = (uintptr_t)LOAD(heap_end);

    if (end > (uintptr_t)seen_end)
        grow_by_huge_page(end);
    STORE(seen_end, LOAD(heap_end));
    errno = saved;
    __atomic_clear(&busy, __ATOMIC_RELEASE);
}

// The advice covers the whole mapping, since realloc could not move one that the advice has split.
static void put_on_huge_pages(void *block, size_t size) {
    if (size < HUGE_PAGE || !is_mapped(block))
        return;
    int saved = errno;
    uintptr_t start = (uintptr_t)block / PAGE * PAGE;
    if (has_huge_pages())
        madvise((void *)start, (uintptr_t)block + malloc_usable_size(block) - start, MADV_HUGEPAGE);
    errno = saved;
}

// `real` serves the request, unless map_block does so with a block of `underlying`.
static SLOW_PATH void *allocate(size_t size, Allocator *real, Allocator *underlying, bool huge) {
    follow_heap();
    void *block = map_block(size, underlying);
    if (!block)
        block = real(size);
    if (huge)
        put_on_huge_pages(block, size);
    return block;
}

// A usual request jumps to the real function, and so leaves no frame on the stack.
static inline bool is_usual(size_t size) {
    return __builtin_expect(LOAD(heap_end) == LOAD(seen_end) && size < LOAD(large_size), true);
}

#ifdef WRAP_malloc
void *wrap_malloc(size_t size) __asm__("__wrap_malloc");
void *wrap_malloc(size_t size) {
    if (is_usual(size))
        return real_malloc(size);
    return allocate(size, real_malloc, real_malloc, HUGE_BLOCKS);
}
#endif

#ifdef WRAP_calloc
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");

static void *allocate_zeroed(size_t size) {
    return real_calloc(1, size);
}

void *wrap_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *wrap_calloc(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || is_usual(bytes))
        return real_calloc(count, size);
    return allocate(bytes, allocate_zeroed, allocate_zeroed, HUGE_ZEROED_BLOCKS);
}
#endif

#ifdef WRAP_realloc
static void *allocate_by_realloc(size_t size) {
    return real_realloc(NULL, size);
}

// A mapping that grows in place keeps its advice.
static SLOW_PATH void *resize(void *block, size_t size) {
    if (!block)
        return allocate(size, allocate_by_realloc, allocate_by_realloc, HUGE_BLOCKS);
    follow_heap();
    bool is_advised = is_mapped(block) && malloc_usable_size(block) >= HUGE_PAGE + PAGE;
    void *resized = real_realloc(block, size);
    if (HUGE_BLOCKS && (!is_advised || resized != block))
        put_on_huge_pages(resized, size);
    return resized;
}

void *wrap_realloc(void *block, size_t size) __asm__("__wrap_realloc");
void *wrap_realloc(void *block, size_t size) {
    if (is_usual(size))
        return real_realloc(block, size);
    return resize(block, size);
}
#endif

// libstdc++ takes the blocks of operator new from malloc.
#define WRAP_NEW(name, symbol)                                                                     \
    void *real_##name(size_t size) __asm__("__real_" symbol);                                      \
    void *wrap_##name(size_t size) __asm__("__wrap_" symbol);                                      \
    void *wrap_##name(size_t size) {                                                               \
        if (is_usual(size))                                                                        \
            return real_##name(size);                                                              \
        return allocate(size, real_##name, real_malloc, HUGE_BLOCKS);                              \
    }

#ifdef WRAP__Znwm
WRAP_NEW(new, "_Znwm")
#endif
#ifdef WRAP__Znam
WRAP_NEW(new_array, "_Znam")
#endif

// NOLINTEND(performance-no-int-to-ptr)
