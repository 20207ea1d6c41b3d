// Has clang compile the sources with probes, and honecc-passes analyse them.
#pragma once

#include "offload/analysis/probes.h"

// Gives a page its tree, unless it has one. Sets the insight's obstacle if clang cannot read it.
bool analysis_parse(ProgramEffects *program, SourceFile *source, Error *error);
// Lists the effects (ir/effects.h). Sets the obstacle if clang cannot compile a source.
bool analysis_list(ProgramEffects *program, Buffer *listing, Error *error);
// Fills in the answers of the plans, and of `table`, which starts as probes_describe gives it.
bool analysis_prove(const ProgramEffects *program, Additions *plans, int count, Probes *table,
                    Error *error);
