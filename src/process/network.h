// Gives a process a network of its own, which has only the loopback interface.
#pragma once

#include <stdbool.h>

// The process must have one thread. Returns false with errno set.
bool network_enter_own(void);
