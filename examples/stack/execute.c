#include "machine.h"

static long combine(Operation operation, Stack *stack) {
    long right = stack_pop(stack), left = stack_pop(stack);
    if (operation == OP_ADD)
        return left + right;
    return operation == OP_MULTIPLY ? left * right : left < right;
}

void execute(const Instruction *code) {
    Stack stack = {0};
    long variables[VARIABLES] = {0};
    for (const Instruction *next = code;;) {
        Instruction now = *next++;
        switch (now.operation) {
        case OP_PUSH:
            stack_push(&stack, now.operand);
            break;
        case OP_LOAD:
            stack_push(&stack, variables[now.operand]);
            break;
        case OP_STORE:
            variables[now.operand] = stack_pop(&stack);
            break;
        case OP_ADD:
        case OP_MULTIPLY:
        case OP_LESS:
            stack_push(&stack, combine(now.operation, &stack));
            break;
        case OP_HALVE:
            stack_push(&stack, stack_pop(&stack) / 2);
            break;
        case OP_ODD:
            stack_push(&stack, stack_pop(&stack) & 1);
            break;
        case OP_JUMP:
            next = code + now.operand;
            break;
        case OP_UNLESS:
            if (!stack_pop(&stack))
                next = code + now.operand;
            break;
        case OP_PRINT:
            printf("%ld\n", stack_pop(&stack));
            break;
        default:
            return;
        }
    }
}
