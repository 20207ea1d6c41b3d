#include "experience/features.h"

#include "util/text.h"

#include <math.h>

static const char *const opcode_groups[PROGRAM_FEATURE_COUNT - AUTOPHASE_SIZE][5] = {
    {"FAdd", "FSub", "FMul"}, {"FDiv"},  {"UDiv", "SDiv", "URem", "SRem"}, {"Switch"},
    {"IndirectBr"},           {"Invoke"}};

static double count_feature(const Features *function, int feature) {
    if (feature < AUTOPHASE_SIZE)
        return function->autophase[feature];
    double count = 0;
    for (int opcode = 0; opcode < OPCODES; opcode++)
        if (text_among(entity_names[opcode], opcode_groups[feature - AUTOPHASE_SIZE]))
            count += function->instcount[TOTALS + opcode];
    return count;
}

void program_features_add(ProgramFeatures *features, const Features *function, double share) {
    double size = fmax(1, function->instcount[TOTAL_INSTRUCTIONS]);
    for (int i = 0; i < PROGRAM_FEATURE_COUNT; i++) {
        double count = count_feature(function, i);
        features->whole[i] += count;
        features->hot[i] += share * count / size;
    }
}

// The square root keeps common instructions from outweighing rare ones.
static void normalise(double *numbers) {
    double total = numbers[AUTOPHASE_TotalInsts];
    for (int i = 0; total > 0 && i < PROGRAM_FEATURE_COUNT; i++)
        numbers[i] = sqrt(numbers[i] / total);
}

void program_features_finish(ProgramFeatures *features) {
    normalise(features->whole);
    normalise(features->hot);
}

bool program_features_exist(const double *numbers) {
    return numbers[AUTOPHASE_TotalInsts] > 0;
}
