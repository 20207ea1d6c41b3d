// The rules of the points-to analysis for calls of code that is not among the modules: probes,
// omitted code, the C library and unknown functions.
#pragma once

#include "llvm/points_to_solver.h"

// Applies what the callee's name tells of the current call. If the program has `defined` the
// function, it is not taken for a library's or for an unknown one.
void solver_call_external(PointsToSolver *solver, const char *name, bool defined);

// Lets the pointers among the current instruction's operands escape, and records a call of the
// outside.
void solver_call_unknown(PointsToSolver *solver, const char *name);
