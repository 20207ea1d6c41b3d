// honecc's shared libraries hide every symbol that is not marked EXPORTED.
#pragma once

#define EXPORTED __attribute__((visibility("default")))
