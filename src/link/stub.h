// A small object made from lines of assembly, with the marks that the link's other objects have.
#pragma once

#include "link/resolution.h"

bool stub_can_name(const char *symbol);

// Adds the object's path; or nothing, if there are no lines.
bool stub_assemble(const Resolution *resolution, const Strings *lines, Strings *objects,
                   Error *error);
