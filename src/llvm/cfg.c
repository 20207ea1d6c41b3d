#include "llvm/cfg.h"

#include "util/memory.h"

#include <stdlib.h>

int cfg_index(const Cfg *cfg, LLVMBasicBlockRef block) {
    return index_get(&cfg->by_block, ir_key(block));
}

int cfg_block_of(const Cfg *cfg, LLVMValueRef instruction) {
    return cfg_index(cfg, LLVMGetInstructionParent(instruction));
}

static int successor_count(const CfgBlock *block) {
    return (int)LLVMGetNumSuccessors(block->terminator);
}

static int successor(const Cfg *cfg, const CfgBlock *block, int index) {
    return cfg_index(cfg, LLVMGetSuccessor(block->terminator, (unsigned)index));
}

// Searches depth first, with an explicit stack since generated code can be very deep. An edge to a
// block that is still on the stack closes a loop. Lists the reachable blocks in postorder, and
// returns their number.
static int find_latches(Cfg *cfg, int *finished) {
    enum { UNVISITED, ON_STACK, FINISHED };
    int *stack = memory_new((size_t)cfg->count, sizeof *stack);
    int *states = memory_new((size_t)cfg->count, sizeof *states);
    int *next_edges = memory_new((size_t)cfg->count, sizeof *next_edges);
    int count = 0;
    states[0] = ON_STACK;
    for (int depth = 1; depth > 0;) {
        int from = stack[depth - 1];
        if (next_edges[from] == successor_count(&cfg->blocks[from])) {
            states[from] = FINISHED;
            finished[count++] = from;
            depth--;
            continue;
        }
        int to = successor(cfg, &cfg->blocks[from], next_edges[from]++);
        CfgBlock *target = &cfg->blocks[to];
        *APPEND(target->predecessors, target->predecessor_count) = from;
        if (states[to] == ON_STACK) {
            *APPEND(target->latches, target->latch_count) = from;
        } else if (states[to] == UNVISITED) {
            states[to] = ON_STACK;
            stack[depth++] = to;
        }
    }
    free(next_edges);
    free(states);
    free(stack);
    return count;
}

static bool is_latch_of(const CfgBlock *header, int block) {
    for (int i = 0; i < header->latch_count; i++)
        if (header->latches[i] == block)
            return true;
    return false;
}

// A branch's weights are the counts of its edges. Other blocks ran as often as they were entered.
static void count_runs(Cfg *cfg, const int *finished, int count, double entries) {
    cfg->blocks[0].runs = entries;
    for (int i = count - 1; i >= 0; i--) {
        CfgBlock *block = &cfg->blocks[finished[i]];
        LLVMValueRef weights = ir_attached(block->terminator, "prof");
        int edges = successor_count(block);
        bool has_weights = edges > 1 && ir_operand_count(weights) == edges + 1 &&
                           ir_operand_starts(weights, 0, "branch_weights");
        double sum = 0, entered = block->runs;
        for (int edge = 0; edge < edges; edge++) {
            double runs = 0;
            if (has_weights)
                runs = ir_operand_number(weights, edge + 1);
            else if (edge == 0)
                runs = entered;
            int to = successor(cfg, block, edge);
            if (!cfg->blocks[to].latch_count || to > finished[i])
                cfg->blocks[to].runs += runs;
            if (!is_latch_of(&cfg->blocks[to], finished[i]))
                cfg->blocks[to].entries += runs;
            sum += runs;
        }
        block->runs = has_weights ? sum : entered;
    }
}

void cfg_read(LLVMValueRef function, Cfg *cfg) {
    *cfg = (Cfg){0};
    cfg->blocks = memory_new(LLVMCountBasicBlocks(function), sizeof(CfgBlock));
    for (LLVMBasicBlockRef basic = LLVMGetFirstBasicBlock(function); basic;
         basic = LLVMGetNextBasicBlock(basic)) {
        CfgBlock *block = &cfg->blocks[cfg->count];
        index_put(&cfg->by_block, ir_key(basic), cfg->count++);
        block->terminator = LLVMGetLastInstruction(basic);
        for (LLVMValueRef at = block->terminator; at; at = LLVMGetPreviousInstruction(at))
            block->size++;
    }
    if (!cfg->count)
        return;
    int *finished = memory_new((size_t)cfg->count, sizeof *finished);
    int reached = find_latches(cfg, finished);
    double entries = ir_operand_number(ir_attached(function, "prof"), 1);
    if (entries >= 0)
        count_runs(cfg, finished, reached, entries);
    for (int i = 0; entries < 0 && i < cfg->count; i++)
        cfg->blocks[i].runs = 1;
    free(finished);
}

void cfg_release(Cfg *cfg) {
    for (int i = 0; i < cfg->count; i++) {
        free(cfg->blocks[i].predecessors);
        free(cfg->blocks[i].latches);
    }
    free(cfg->blocks);
    index_release(&cfg->by_block);
}

static int push_unvisited(const int *blocks, int count, bool *inside, int *stack, int depth) {
    for (int i = 0; i < count; i++) {
        if (!inside[blocks[i]])
            stack[depth++] = blocks[i];
        inside[blocks[i]] = true;
    }
    return depth;
}

bool *cfg_loop(const Cfg *cfg, int header) {
    bool *inside = memory_new((size_t)cfg->count, sizeof *inside);
    int *stack = memory_new((size_t)cfg->count, sizeof *stack);
    const CfgBlock *block = &cfg->blocks[header];
    inside[header] = true;
    int depth = push_unvisited(block->latches, block->latch_count, inside, stack, 0);
    while (depth > 0) {
        block = &cfg->blocks[stack[--depth]];
        depth = push_unvisited(block->predecessors, block->predecessor_count, inside, stack, depth);
    }
    free(stack);
    return inside;
}

int *cfg_innermost(const Cfg *cfg) {
    int *headers = memory_new((size_t)cfg->count, sizeof *headers);
    int *sizes = memory_new((size_t)cfg->count, sizeof *sizes); // of each header's loop, in blocks
    for (int i = 0; i < cfg->count; i++)
        headers[i] = -1;
    for (int header = 0; header < cfg->count; header++) {
        if (!cfg->blocks[header].latch_count)
            continue;
        bool *inside = cfg_loop(cfg, header);
        for (int i = 0; i < cfg->count; i++)
            sizes[header] += inside[i];
        for (int i = 0; i < cfg->count; i++)
            if (inside[i] && (headers[i] < 0 || sizes[header] < sizes[headers[i]]))
                headers[i] = header;
        free(inside);
    }
    free(sizes);
    return headers;
}
