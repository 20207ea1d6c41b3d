// jemalloc reads its settings from this variable, which the launcher compiles into a user's
// program.
__attribute__((visibility("default"))) const char *malloc_conf = "thp:always,metadata_thp:auto";
