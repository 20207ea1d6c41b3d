// Runs the external tools of the analysis: clang compiles the sources with probes, and
// honecc-passes analyses the bitcode.
#pragma once

#include "offload/analysis/probes.h"

// Parses a source, unless it has a tree already. Sets the program's obstacle if clang cannot read
// the source.
bool analysis_parse(ProgramEffects *program, SourceFile *source, Error *error);
// Lists the effects (ir/effects.h). Sets the obstacle if clang cannot compile a source.
bool analysis_list(ProgramEffects *program, Buffer *listing, Error *error);
// Fills in the answers in the plans and in `table`, which must come from probes_describe.
bool analysis_prove(const ProgramEffects *program, Additions *plans, int count, Probes *table,
                    Error *error);
