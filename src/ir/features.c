#include "ir/features.h"

// clang-format off
const char *const entity_names[ENTITIES] = {
    "Ret", "Br", "Switch", "IndirectBr", "Invoke", "Resume", "Unreachable", "CleanupRet", "CatchRet",
    "CatchSwitch", "CallBr", "FNeg", "Add", "FAdd", "Sub", "FSub", "Mul", "FMul", "UDiv", "SDiv",
    "FDiv", "URem", "SRem", "FRem", "Shl", "LShr", "AShr", "And", "Or", "Xor", "Alloca", "Load",
    "Store", "GetElementPtr", "Fence", "AtomicCmpXchg", "AtomicRMW", "Trunc", "ZExt", "SExt",
    "FPToUI", "FPToSI", "UIToFP", "SIToFP", "FPTrunc", "FPExt", "PtrToInt", "PtrToAddr", "IntToPtr",
    "BitCast", "AddrSpaceCast", "CleanupPad", "CatchPad", "ICmp", "FCmp", "PHI", "Call", "Select",
    "UserOp1", "UserOp2", "VAArg", "ExtractElement", "InsertElement", "ShuffleVector",
    "ExtractValue", "InsertValue", "LandingPad", "Freeze",

    "FloatTy", "VoidTy", "LabelTy", "MetadataTy", "VectorTy", "TokenTy", "IntegerTy", "FunctionTy",
    "PointerTy", "StructTy", "ArrayTy", "UnknownTy",

    "Function", "Pointer", "Constant", "Variable",

    "FCMP_false", "FCMP_oeq", "FCMP_ogt", "FCMP_oge", "FCMP_olt", "FCMP_ole", "FCMP_one", "FCMP_ord",
    "FCMP_uno", "FCMP_ueq", "FCMP_ugt", "FCMP_uge", "FCMP_ult", "FCMP_ule", "FCMP_une", "FCMP_true",
    "ICMP_eq", "ICMP_ne", "ICMP_ugt", "ICMP_uge", "ICMP_ult", "ICMP_ule", "ICMP_sgt", "ICMP_sge",
    "ICMP_slt", "ICMP_sle",
};
// clang-format on

#define AUTOPHASE_NAME(name) #name,
const char *const autophase_names[AUTOPHASE_SIZE] = {EACH_AUTOPHASE(AUTOPHASE_NAME)};

const char *const granularity_names[] = {"module", "function", "loop", "block", NULL};

Hash features_hash(const Features *features) {
    return hash_bytes(0, features, sizeof *features);
}
