#include "measure/allocator_code.h"

#include "measure/symbols.h"
#include "util/memory.h"
#include "util/path.h"

#include <stdlib.h>

static const char *const allocator_libraries[] = {
    "libjemalloc*", "libtcmalloc*", "libmimalloc*", "libtbbmalloc*", "libsnmalloc*", NULL,
};

// clang-format off
static const char *const allocator_functions[] = {
    "malloc", "calloc", "realloc", "free", "free_sized", "free_aligned_sized",
    "aligned_alloc", "memalign", "posix_memalign", "valloc", "pvalloc",
    "mallopt", "mallinfo*", "malloc_*",
    // These are libc's own, and are global only in a static link.
    "__malloc_*", "__libc_malloc*", "__libc_free", "__libc_realloc",
    "__default_morecore", "__glibc_morecore",
    // These are C++'s operators new and delete.
    "_Znw*", "_Zna*", "_Zdl*", "_Zda*",
    NULL,
};
// clang-format on

static bool defines_malloc(const Symbols *symbols) {
    for (int i = 0; i < symbols->count; i++)
        if (text_equal(symbols->items[i].name, "malloc"))
            return true;
    return false;
}

static CodeRange range_of(const Symbol *symbol) {
    return (CodeRange){.start = symbol->offset, .end = symbol->offset + symbol->size};
}

// The neighbours of a function are the nearest ones that are not its aliases.
static CodeRange range_between_neighbours(const Symbols *symbols, int index) {
    const Symbol *items = symbols->items;
    CodeRange range = range_of(&items[index]);
    int before = index, after = index;
    while (before >= 0 && items[before].offset == range.start)
        before--;
    while (after < symbols->count && items[after].offset == range.start)
        after++;
    if (before >= 0 && range_of(&items[before]).end < range.start)
        range.start = range_of(&items[before]).end;
    if (after < symbols->count)
        range.end = items[after].offset;
    return range;
}

void allocator_code_read(const char *path, AllocatorCode *code) {
    *code = (AllocatorCode){0};
    if (text_among(path_base(path), allocator_libraries)) {
        *APPEND(code->ranges, code->count) = (CodeRange){.end = UINT64_MAX};
        return;
    }
    Symbols symbols;
    symbols_read_global(path, &symbols);
    // In a library without malloc, such as libstdc++, the operators have no private helpers.
    bool has_helpers = defines_malloc(&symbols);
    for (int i = 0; i < symbols.count; i++)
        if (text_among(symbols.items[i].name, allocator_functions))
            *APPEND(code->ranges, code->count) =
                has_helpers ? range_between_neighbours(&symbols, i) : range_of(&symbols.items[i]);
    symbols_release(&symbols);
}

void allocator_code_release(AllocatorCode *code) {
    free(code->ranges);
    *code = (AllocatorCode){0};
}

bool allocator_code_has(const AllocatorCode *code, uint64_t offset) {
    for (int i = 0; i < code->count; i++)
        if (code->ranges[i].start <= offset && offset < code->ranges[i].end)
            return true;
    return false;
}
