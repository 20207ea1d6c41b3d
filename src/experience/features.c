#include "experience/features.h"

#include "util/text.h"

#include <math.h>

static const char *const kinds[TRAITS - AUTOPHASE_SIZE][5] = {
    {"FAdd", "FSub", "FMul"}, {"FDiv"},  {"UDiv", "SDiv", "URem", "SRem"}, {"Switch"},
    {"IndirectBr"},           {"Invoke"}};

void program_features_add(ProgramFeatures *traits, const Features *function, double share) {
    double size = fmax(1, function->instcount[TOTAL_INSTRUCTIONS]);
    for (int i = 0; i < TRAITS; i++) {
        double count = i < AUTOPHASE_SIZE ? function->autophase[i] : 0;
        for (int opcode = 0; i >= AUTOPHASE_SIZE && opcode < OPCODES; opcode++)
            if (text_among(entity_names[opcode], kinds[i - AUTOPHASE_SIZE]))
                count += function->instcount[TOTALS + opcode];
        traits->whole[i] += count;
        traits->hot[i] += share * count / size;
    }
}

// The root keeps the rare kinds from being drowned by the common ones.
static void finish(double *numbers) {
    double total = numbers[AUTOPHASE_TotalInsts];
    for (int i = 0; total > 0 && i < TRAITS; i++)
        numbers[i] = sqrt(numbers[i] / total);
}

void program_features_finish(ProgramFeatures *traits) {
    finish(traits->whole);
    finish(traits->hot);
}

bool program_features_exist(const double *numbers) {
    return numbers[AUTOPHASE_TotalInsts] > 0;
}
