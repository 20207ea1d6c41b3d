// Routes and episodes as tensors, for checkpoints and for tasks on a cluster.
#pragma once

#include "policy/episode.h"

void rows_put_routes(Tensors *tensors, const Route *routes, int count);
void rows_put_episodes(Tensors *tensors, const Policy *policy, const Episode *episodes, int count);

// Both are false unless there are just so many, all of which the policy can play. The caller frees
// the episodes' observations either way.
bool rows_get_routes(const Tensors *tensors, const Policy *policy, Route *routes, int count);
bool rows_get_episodes(const Tensors *tensors, const Policy *policy, Episode *episodes, int count);
