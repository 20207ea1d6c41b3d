// Finds out whether a server has begun to listen, without connecting to it.
#pragma once

#include <stdbool.h>

// Whether a descendant of this process has a listening TCP or local socket, or a bound UDP socket
// that is connected to nothing.
bool listeners_exist(void);
