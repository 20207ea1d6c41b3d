// Reads the machine's setting of transparent huge pages, on which some gains depend.
#pragma once

typedef struct {
    char word[16]; // "always", "madvise" or "never"; empty where the kernel has no such pages
} HugePageSetting;

HugePageSetting huge_pages_setting(void);
