// What workload/server.c and honecc-serve (bin/serve.c) agree on.
#pragma once

// The last line on standard error of a run in which the server has behaved. These words are
// followed by the server's CPU seconds while the client ran, the kernel's share of its CPU time,
// and the ID of the process below which it ran.
#define SERVER_REPORT "\nhonecc-serve measured "

// The exit status of a run in which it has not.
enum { EXIT_SERVER_FAILED = 125 };
