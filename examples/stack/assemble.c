// Words are operations, some with an operand after them, and labels: a letter and a colon.
#include "machine.h"

#include <stdlib.h>
#include <string.h>

static const char *const names[OP_COUNT] = {"push", "load", "store", "add",    "multiply", "halve",
                                            "odd",  "less", "jump",  "unless", "print",    "stop"};

static long letter(const char *word) {
    if (*word < 'a' || *word > 'z')
        fail("a name is one small letter");
    return *word - 'a';
}

static int jumps(Operation operation) {
    return operation == OP_JUMP || operation == OP_UNLESS;
}

static Instruction read_instruction(const char *name, FILE *source) {
    Operation operation = OP_PUSH;
    while (strcmp(name, names[operation]) != 0)
        if (++operation == OP_COUNT)
            fail("unknown operation");
    if (operation > OP_STORE && !jumps(operation))
        return (Instruction){operation, 0};
    char word[32];
    if (fscanf(source, "%31s", word) != 1)
        fail("an operand is missing");
    return (Instruction){operation, operation == OP_PUSH ? strtol(word, NULL, 10) : letter(word)};
}

void assemble(FILE *source, Instruction *code) {
    long labels[VARIABLES] = {0}, count = 0;
    for (char word[32]; fscanf(source, "%31s", word) == 1;) {
        if (count + 1 == MOST_INSTRUCTIONS)
            fail("the program is too long");
        if (word[1] == ':')
            labels[letter(word)] = count;
        else
            code[count++] = read_instruction(word, source);
    }
    code[count] = (Instruction){OP_STOP, 0};
    for (long i = 0; i < count; i++)
        if (jumps(code[i].operation))
            code[i].operand = labels[code[i].operand];
}
