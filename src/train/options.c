#include "train/options.h"

const char *const reward_names[] = {"outcome", "steps", NULL};
const char *const ablation_names[] = {"memory", "double-q", "n-step", "search", "repertoire", NULL};

bool train_options_keep(const TrainOptions *options, Ablation technique) {
    return !(options->without >> technique & 1);
}
