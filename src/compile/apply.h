// Runs one simple compile (see call_split) under its plan, without the guards of guard/.
//
// Many plans are only more arguments to the compiler. A plan that works on the bitcode takes three
// steps: clang's front end writes it, honecc-passes changes it, and clang generates the code. A
// plan with decisions on functions goes as partition.h says.
#pragma once

#include "compile/invoke.h"
#include "compile/pipeline.h"

// A failing compiler is no error, but `result->succeeded` is false.
bool apply_plan(const CompilerCommand *call, const Plan *plan, const CompileContext *context,
                CompileResult *result, Error *error);

// Gives the unedited pipeline that clang would run for this compile under this plan. The pipeline
// is empty if clang does not print it.
bool apply_ask_pipeline(const CompilerCommand *call, const Plan *plan,
                        const CompileContext *context, Pass *pipeline, Error *error);

// Writes the bitcode that no pass has touched, in place of the object.
bool apply_front_end(const CompilerCommand *call, const Plan *plan, const CompileContext *context,
                     CompileResult *result, Error *error);

// Adds the sites of this compile as the front end makes them now, with their source lines, to the
// context's listing.
bool apply_outline(const CompilerCommand *call, const Plan *plan, const CompileContext *context,
                   CompileResult *result, Error *error);

// Writes the counts that GCC would read for the source, if there are any, in place of the object.
bool apply_counts(const CompilerCommand *call, const Plan *plan, const CompileContext *context,
                  CompileResult *result, Error *error);
