#include "machine.h"

void stack_push(Stack *stack, long value) {
    if (stack->depth == STACK_DEPTH)
        fail("the stack is full");
    stack->values[stack->depth++] = value;
}

long stack_pop(Stack *stack) {
    if (stack->depth == 0)
        fail("the stack is empty");
    return stack->values[--stack->depth];
}
