#include "measure/huge_pages.h"

#include <stdio.h>

// The file lists all settings, and has the one in effect in brackets.
HugePageSetting huge_pages_setting(void) {
    HugePageSetting setting = {0};
    FILE *file = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "re");
    if (!file)
        return setting;
    int letter = fgetc(file);
    while (letter != EOF && letter != '[')
        letter = fgetc(file);
    if (letter == EOF || fscanf(file, "%15[a-z]", setting.word) != 1)
        setting = (HugePageSetting){0};
    fclose(file);
    return setting;
}
