// A small stack machine: the example that `make demo` tunes.
#pragma once

#include <stdio.h>

enum { MOST_INSTRUCTIONS = 1024, STACK_DEPTH = 256, VARIABLES = 26 };

typedef enum {
    OP_PUSH,
    OP_LOAD,
    OP_STORE,
    OP_ADD,
    OP_MULTIPLY,
    OP_HALVE,
    OP_ODD,
    OP_LESS,
    OP_JUMP,
    OP_UNLESS,
    OP_PRINT,
    OP_STOP,
    OP_COUNT,
} Operation;

typedef struct {
    Operation operation;
    long operand;
} Instruction;

typedef struct {
    long values[STACK_DEPTH];
    int depth;
} Stack;

_Noreturn void fail(const char *message);

void stack_push(Stack *stack, long value);
long stack_pop(Stack *stack);

// Reads a program into `code`, which has room for MOST_INSTRUCTIONS.
void assemble(FILE *source, Instruction *code);
void execute(const Instruction *code);
