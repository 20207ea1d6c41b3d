// The rules of the points-to analysis for each kind of instruction.
#pragma once

#include "llvm/points_to_solver.h"

// Applies the rules to a frame and, unless effects are being recorded, to the frames under it.
void solver_walk_frame(PointsToSolver *solver, int frame);
