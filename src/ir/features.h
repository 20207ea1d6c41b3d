// The features that honecc-passes counts in a piece of IR, as input for the models.
//
// In both of its forms, IR2Vec's vector is a weighted sum of its vocabulary's vectors. So the
// features hold only the weights, and the code that has a vocabulary computes the sum.
#pragma once

#include "util/hash.h"

enum { OPCODES = 68, TYPE_KINDS = 12, OPERAND_KINDS = 4, PREDICATES = 26 };

// The entities of a vocabulary, in llvm-ir2vec's order.
enum {
    FIRST_TYPE = OPCODES,
    FIRST_OPERAND = FIRST_TYPE + TYPE_KINDS,
    FIRST_PREDICATE = FIRST_OPERAND + OPERAND_KINDS,
    ENTITIES = FIRST_PREDICATE + PREDICATES,
};

extern const char *const entity_names[ENTITIES];

// InstCount has these totals, and then a count for each opcode.
enum { TOTAL_INSTRUCTIONS, TOTAL_BLOCKS, TOTAL_FUNCTIONS, TOTALS };
enum { INSTCOUNT_SIZE = TOTALS + OPCODES };

// Autophase's counts, by the names and in the order that CompilerGym gives them.
// clang-format off
#define EACH_AUTOPHASE(X)                                                                          \
    X(BBNumArgsHi) X(BBNumArgsLo) X(onePred) X(onePredOneSuc) X(onePredTwoSuc) X(oneSuccessor)     \
    X(twoPred) X(twoPredOneSuc) X(twoEach) X(twoSuccessor) X(morePreds) X(BB03Phi) X(BBHiPhi)      \
    X(BBNoPhi) X(BeginPhi) X(BranchCount) X(returnInt) X(CriticalCount) X(NumEdges) X(const32Bit)  \
    X(const64Bit) X(numConstZeroes) X(numConstOnes) X(UncondBranches) X(binaryConstArg)            \
    X(NumAShrInst) X(NumAddInst) X(NumAllocaInst) X(NumAndInst) X(BlockMid) X(BlockLow)            \
    X(NumBitCastInst) X(NumBrInst) X(NumCallInst) X(NumGetElementPtrInst) X(NumICmpInst)           \
    X(NumLShrInst) X(NumLoadInst) X(NumMulInst) X(NumOrInst) X(NumPHIInst) X(NumRetInst)           \
    X(NumSExtInst) X(NumSelectInst) X(NumShlInst) X(NumStoreInst) X(NumSubInst) X(NumTruncInst)    \
    X(NumXorInst) X(NumZExtInst) X(TotalBlocks) X(TotalInsts) X(TotalMemInst) X(TotalFuncs)        \
    X(ArgsPhi) X(testUnary)
// clang-format on

#define AUTOPHASE_INDEX(name) AUTOPHASE_##name,
enum { EACH_AUTOPHASE(AUTOPHASE_INDEX) AUTOPHASE_SIZE };

extern const char *const autophase_names[AUTOPHASE_SIZE];

typedef struct {
    double instcount[INSTCOUNT_SIZE];
    double autophase[AUTOPHASE_SIZE];
    double symbolic[ENTITIES], flow[ENTITIES];
} Features;

Hash features_hash(const Features *features);

typedef enum {
    GRANULARITY_MODULE,
    GRANULARITY_FUNCTION,
    GRANULARITY_LOOP,
    GRANULARITY_BLOCK,
    GRANULARITY_COUNT
} Granularity;

extern const char *const granularity_names[GRANULARITY_COUNT + 1];

// A vocabulary is learned from how often an opcode has each entity as its type, as the next opcode,
// and as its first, second… operand. Operands past the last relation count for that one.
enum { RELATION_TYPE, RELATION_NEXT, RELATION_OPERAND };
enum { RELATIONS = RELATION_OPERAND + 6 };

typedef struct {
    double counts[ENTITIES][RELATIONS][ENTITIES];
} Relations;
