// The functions that stand for directives in a program that is compiled for analysis, and the table
// that offload/ hands to `honecc-passes --prove` and gets back with the answers.
#pragma once

#include <stdbool.h>

// void (int number, const volatile void *item, long element_size, long lower, long length)
// A call marks a list item. With no item, it marks the directive itself.
#define PROBE "honecc_probe"
// int (int number, int mark)
// A call marks a place (ProbeMark), and returns a value that the analysis does not know.
#define MARK "honecc_mark"
// void (int number, int effects, const volatile void *variable, const char *name)
// A call stands for one name in code that the preprocessor has left out. Without a variable, the
// name is that of a global.
#define OMITTED "honecc_omitted"

// The code that a plan adds has this line number plus the plan's number.
enum { FIRST_PLAN_LINE = 900000000 };

typedef enum { MARK_CHOICE, MARK_BEGIN, MARK_END } ProbeMark;

// Bits: what omitted code may do. Such code always reads the variable itself.
enum {
    OMITTED_READS_POINTEE = 1 << 0,
    OMITTED_READS_ALL = 1 << 1, // all memory that the variable leads to
    OMITTED_WRITES_VARIABLE = 1 << 2,
    OMITTED_WRITES_TARGETS = 1 << 3,
    OMITTED_LEAKS_VARIABLE = 1 << 4,
    OMITTED_LEAKS_TARGETS = 1 << 5,
    OMITTED_AT_ANY_TIME = 1 << 6,
    OMITTED_OF_THIS = 1 << 7,      // the name may be a member's
    OMITTED_OF_ARGUMENTS = 1 << 8, // the name stands for all arguments of the function
    OMITTED_CALLS = 1 << 9,
    OMITTED_JUMPS = 1 << 10,
    OMITTED_RETURNS = 1 << 11,
    OMITTED_EXITS = 1 << 12,
    OMITTED_ENTERS = 1 << 13,        // the name may be of a function that offloads
    OMITTED_KEEPS_NOTHING = 1 << 14, // the code keeps no pointer that matters later
};

typedef enum {
    DIRECTIVE_KERNEL,
    DIRECTIVE_DATA,
    DIRECTIVE_ENTER,
    DIRECTIVE_EXIT,
    DIRECTIVE_UPDATE,
    DIRECTIVE_HOST,  // any other that governs a statement
    DIRECTIVE_ALONE, // any other that does not
} DirectiveKind;

typedef enum { MAP_ALLOC, MAP_TO, MAP_FROM, MAP_TOFROM } MapType; // bits

typedef enum {
    REFUSAL_NONE,
    REFUSAL_HOST_READ,
    REFUSAL_DEVICE_READ,
    REFUSAL_UNMAPPED,
    REFUSAL_CALL,
    REFUSAL_OMITTED,
    REFUSAL_FREED,
    REFUSAL_OTHER_SECTION,
    REFUSAL_CHANGED,
    REFUSAL_INVALID,
    REFUSAL_IRREGULAR,
    REFUSAL_DEFERRED,
    REFUSAL_STILL_MAPPED,
    REFUSAL_SHARED,
    REFUSAL_TOO_COMPLEX,
} Refusal;

// A directive, or one of its items. A probe's number is its place in the table.
typedef struct {
    DirectiveKind kind;
    MapType type;
    bool irregular;   // the directive has a condition, a device or a modifier
    bool deferred;    // the directive may still run when the code after it does
    bool overwritten; // the kernel assigns to every element of the item
    bool added;       // by the patch
    bool element;     // one element, which the statement beside it surely uses
    bool harmless;    // evaluating the item's address and length cannot fail
    bool finer;       // a coarser update may make this one needless
    bool correlated;  // the program may repeat the test of the `if` clause
    // The items of a proposal are proved together; 0 is none. Those of a plan are used together.
    int proposal, plan;

    // The answers.
    MapType needed;   // the copies of `type` that must stay
    bool needs_guard; // an added data region needs its `if` clause
    int component;    // plans in different components concern different memory
    Refusal refusal;
    int line;
    char file[512], callee[96];
} Probe;
