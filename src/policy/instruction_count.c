#include "policy/instruction_count.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// This code leaves the flags, the registers and the stack's red zone as they were.
static const char *const add_count = "\tmovq %%r11, %%fs:honecc.spare@tpoff\n"
                                     "\tmovq honecc.count(%%rip), %%r11\n"
                                     "\tleaq %d(%%r11), %%r11\n"
                                     "\tmovq %%r11, honecc.count(%%rip)\n"
                                     "\tmovq %%fs:honecc.spare@tpoff, %%r11\n";

// A call to a memory function counts as ten instructions, and one for each 16 bytes. At a call, r11
// and the flags are free.
static const char *const add_length = "\tleaq 160(%rdx), %r11\n"
                                      "\tshrq $4, %r11\n"
                                      "\taddq %r11, honecc.count(%rip)\n";

// open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), then write(fd, &count, 8), after all destructors.
static const char *const runtime =
    "\t.section .tbss,\"awT\",@nobits\n\t.p2align 3\n"
    "honecc.spare: .zero 8\n"
    "\t.bss\n\t.p2align 3\n"
    "honecc.count: .zero 8\n"
    "\t.section .fini_array.00000,\"aw\",@fini_array\n\t.p2align 3\n"
    "\t.quad honecc.report\n"
    "\t.text\n"
    "honecc.report:\n"
    "\tmovl $2, %eax; leaq honecc.path(%rip), %rdi\n"
    "\tmovl $577, %esi; movl $384, %edx; syscall\n"
    "\tmovl %eax, %edi; movl $1, %eax; leaq honecc.count(%rip), %rsi\n"
    "\tmovl $8, %edx; syscall; retq\n"
    "honecc.path:\n";

typedef struct {
    Buffer *rewritten;
    Buffer block; // from its first instruction on
    int count;
} Rewriter;

static void end_block(Rewriter *rewriter) {
    if (rewriter->count)
        buffer_format(rewriter->rewritten, add_count, rewriter->count);
    buffer_add(rewriter->rewritten, buffer_text(&rewriter->block));
    buffer_release(&rewriter->block);
    rewriter->count = 0;
}

static bool calls_memory_function(const char *instruction) {
    static const char *const functions[] = {"memcpy",      "memmove",    "memset", "memcpy@PLT",
                                            "memmove@PLT", "memset@PLT", NULL};
    const char *operand = strchr(instruction, '\t');
    return operand && (text_starts(instruction, "call") || text_starts(instruction, "jmp")) &&
           text_among(operand + 1, functions);
}

static bool is_prefix(const char *instruction) {
    static const char *const prefixes[] = {"lock", "data16", "rex64", "rep", NULL};
    return text_among(instruction, prefixes);
}

static void take_instruction(Rewriter *rewriter, const char *instruction, bool inline_asm) {
    if (!inline_asm && calls_memory_function(instruction))
        buffer_add(&rewriter->block, add_length);
    buffer_format(&rewriter->block, "\t%s\n", instruction);
    if (!is_prefix(instruction) || !rewriter->count)
        rewriter->count++;
    if (!inline_asm && *instruction == 'j')
        end_block(rewriter);
}

// Inline assembly is never cut: its labels and short jumps may depend on its length.
void instruction_count_instrument(const char *assembly, const char *path, Buffer *rewritten) {
    Rewriter rewriter = {.rewritten = rewritten};
    char *copy = text_copy(assembly);
    bool inline_asm = false;
    char *rest = copy;
    while (rest) {
        char *line = strsep(&rest, "\n");
        if (text_equal(line, "\t#APP") || text_equal(line, "\t#NO_APP"))
            inline_asm = text_equal(line, "\t#APP");
        if (line[0] == '\t' && islower((unsigned char)line[1])) {
            take_instruction(&rewriter, line + 1, inline_asm);
            continue;
        }
        if (!inline_asm && *line && *line != '\t')
            end_block(&rewriter);
        buffer_format(rewriter.count ? &rewriter.block : rewritten, "%s\n", line);
    }
    end_block(&rewriter);
    buffer_add(rewritten, runtime);
    for (size_t i = 0; i <= strlen(path); i++)
        buffer_format(rewritten, "\t.byte %d\n", (unsigned char)path[i]);
    free(copy);
}
