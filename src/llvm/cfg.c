#include "llvm/cfg.h"

#include "util/memory.h"

#include <stdlib.h>

int cfg_index(const Cfg *flow, LLVMBasicBlockRef block) {
    return index_get(&flow->by_block, ir_key(block));
}

int cfg_block_of(const Cfg *flow, LLVMValueRef instruction) {
    return cfg_index(flow, LLVMGetInstructionParent(instruction));
}

static int successor_count(const Block *block) {
    return (int)LLVMGetNumSuccessors(block->terminator);
}

static int successor(const Cfg *flow, const Block *block, int index) {
    return cfg_index(flow, LLVMGetSuccessor(block->terminator, (unsigned)index));
}

// Searches depth first, with a stack of its own since generated code can be very deep. An edge to a
// block that is still on the stack closes a loop. Lists the blocks as they are finished.
static int find_latches(Cfg *flow, int *finished) {
    int *stack = memory_new((size_t)flow->count, sizeof *stack);
    int *taken =
        memory_new((size_t)flow->count, sizeof *taken); // edges so far, plus 1; -1 at the end
    int count = 0;
    taken[0] = 1;
    for (int depth = 1; depth > 0;) {
        int from = stack[depth - 1];
        if (taken[from] > successor_count(&flow->blocks[from])) {
            taken[from] = -1;
            finished[count++] = stack[--depth];
            continue;
        }
        int to = successor(flow, &flow->blocks[from], taken[from]++ - 1);
        Block *target = &flow->blocks[to];
        *APPEND(target->predecessors, target->predecessor_count) = from;
        if (taken[to] > 0)
            *APPEND(target->latches, target->latch_count) = from;
        if (!taken[to])
            taken[stack[depth++] = to] = 1;
    }
    free(taken);
    free(stack);
    return count;
}

// A branch's weights are the counts of its edges. Other blocks ran as often as they were entered.
static void count_runs(Cfg *flow, const int *finished, int count, double entries) {
    flow->blocks[0].runs = entries;
    for (int i = count - 1; i >= 0; i--) {
        Block *block = &flow->blocks[finished[i]];
        LLVMValueRef weights = ir_attached(block->terminator, "prof");
        int edges = successor_count(block);
        bool weighed = edges > 1 && ir_operand_count(weights) == edges + 1 &&
                       ir_operand_starts(weights, 0, "branch_weights");
        double sum = 0, entered = block->runs;
        for (int edge = 0; edge < edges; edge++) {
            double runs = weighed ? ir_operand_number(weights, edge + 1) : edge ? 0 : entered;
            int to = successor(flow, block, edge);
            if (!flow->blocks[to].latch_count || to > finished[i])
                flow->blocks[to].runs += runs;
            sum += runs;
        }
        block->runs = weighed ? sum : entered;
    }
}

void cfg_read(LLVMValueRef function, Cfg *flow) {
    *flow = (Cfg){0};
    flow->blocks = memory_new(LLVMCountBasicBlocks(function), sizeof(Block));
    for (LLVMBasicBlockRef basic = LLVMGetFirstBasicBlock(function); basic;
         basic = LLVMGetNextBasicBlock(basic)) {
        Block *block = &flow->blocks[flow->count];
        index_put(&flow->by_block, ir_key(basic), flow->count++);
        block->terminator = LLVMGetLastInstruction(basic);
        for (LLVMValueRef at = block->terminator; at; at = LLVMGetPreviousInstruction(at))
            block->size++;
    }
    if (!flow->count)
        return;
    int *finished = memory_new((size_t)flow->count, sizeof *finished);
    int reached = find_latches(flow, finished);
    double entries = ir_operand_number(ir_attached(function, "prof"), 1);
    if (entries >= 0)
        count_runs(flow, finished, reached, entries);
    for (int i = 0; entries < 0 && i < flow->count; i++)
        flow->blocks[i].runs = 1;
    free(finished);
}

void cfg_release(Cfg *flow) {
    for (int i = 0; i < flow->count; i++) {
        free(flow->blocks[i].predecessors);
        free(flow->blocks[i].latches);
    }
    free(flow->blocks);
    index_release(&flow->by_block);
}

static int enter(const int *blocks, int count, bool *inside, int *stack, int depth) {
    for (int i = 0; i < count; i++) {
        if (!inside[blocks[i]])
            stack[depth++] = blocks[i];
        inside[blocks[i]] = true;
    }
    return depth;
}

bool *cfg_loop(const Cfg *flow, int header) {
    bool *inside = memory_new((size_t)flow->count, sizeof *inside);
    int *stack = memory_new((size_t)flow->count, sizeof *stack);
    const Block *block = &flow->blocks[header];
    inside[header] = true;
    for (int depth = enter(block->latches, block->latch_count, inside, stack, 0); depth > 0;) {
        block = &flow->blocks[stack[--depth]];
        depth = enter(block->predecessors, block->predecessor_count, inside, stack, depth);
    }
    free(stack);
    return inside;
}

int *cfg_innermost(const Cfg *flow) {
    int *headers = memory_new((size_t)flow->count, sizeof *headers);
    int *sizes = memory_new((size_t)flow->count, sizeof *sizes); // of each header's loop, in blocks
    for (int i = 0; i < flow->count; i++)
        headers[i] = -1;
    for (int header = 0; header < flow->count; header++) {
        if (!flow->blocks[header].latch_count)
            continue;
        bool *inside = cfg_loop(flow, header);
        for (int i = 0; i < flow->count; i++)
            sizes[header] += inside[i];
        for (int i = 0; i < flow->count; i++)
            if (inside[i] && (headers[i] < 0 || sizes[header] < sizes[headers[i]]))
                headers[i] = header;
        free(inside);
    }
    free(sizes);
    return headers;
}
