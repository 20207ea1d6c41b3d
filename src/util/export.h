// These libraries hide every name but those that the program around them is to find.
#pragma once

#define EXPORTED __attribute__((visibility("default")))
