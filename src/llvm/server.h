// Answers the asks of process/message.h. Each module is opened in a fork, so LLVM is loaded only
// once, and neither its options nor a pass's leaks outlive an episode.
#pragma once

#include <stdbool.h>

// Returns when the other side is gone; false if a fork has crashed.
bool serve_modules(int socket);
