// Answers the requests of process/message.h. Each module is opened in a fork, so LLVM is loaded
// only once, and neither its options nor a pass's leaks outlive an episode.
#pragma once

#include <stdbool.h>

// Serves until the socket is closed. Returns false if a fork has crashed.
bool serve_modules(int socket);
