// Stores action sequences and episodes as tensors, for checkpoints and for tasks on a cluster.
#pragma once

#include "train/episode.h"

void serialise_sequences(Tensors *tensors, const ActionSequence *sequences, int count);
void serialise_episodes(Tensors *tensors, const Policy *policy, const Episode *episodes, int count);

// Both return false unless there are exactly `count` items, all of which the policy can play. The
// caller frees the episodes' observations either way.
bool deserialise_sequences(const Tensors *tensors, const Policy *policy, ActionSequence *sequences,
                           int count);
bool deserialise_episodes(const Tensors *tensors, const Policy *policy, Episode *episodes,
                          int count);
