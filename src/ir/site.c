#include "ir/site.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHECKSUM,
    FILE_NAME,
    SYMBOL,
    NAME,
    TARGET,
    PLACE,
    PARTITION,
    WORK,
    CALLS,
    ITERATIONS,
    SIZE,
    OUTER,
    KEPT,
    ARGUMENTS,
    CONSTANTS,
    FIELD_COUNT
};

Hash site_key(Hash partition, Hash checksum, const char *name) {
    return hash_text(hash_number(partition, checksum), name);
}

void site_print(const Site *site, Buffer *listing) {
    const char *texts[] = {site->file, site->symbol, site->name, site->target, site->place};
    for (int i = 0; i < COUNT(texts); i++)
        if (!*texts[i] || strpbrk(texts[i], "\t\n"))
            return;
    buffer_format(listing,
                  HASH_FORMAT "\t%s\t%s\t%s\t%s\t%s\t" HASH_FORMAT
                              "\t%.0f\t%.0f\t%.0f\t%d\t%d\t%d\t%d\t%d\n",
                  site->checksum, site->file, site->symbol, site->name, site->target, site->place,
                  site->partition, site->work, site->calls, site->iterations, site->size,
                  site->outer, site->kept, site->arguments, site->constants);
}

void site_release(Site *site) {
    free(site->file);
    free(site->symbol);
    free(site->name);
    free(site->target);
    free(site->place);
}

static void parse_site(char *const *fields, Site *site) {
    *site = (Site){.file = text_copy(fields[FILE_NAME]),
                   .symbol = text_copy(fields[SYMBOL]),
                   .name = text_copy(fields[NAME]),
                   .target = text_copy(fields[TARGET]),
                   .place = text_copy(fields[PLACE]),
                   .work = strtod(fields[WORK], NULL),
                   .calls = strtod(fields[CALLS], NULL),
                   .iterations = strtod(fields[ITERATIONS], NULL),
                   .size = (int)strtol(fields[SIZE], NULL, 10),
                   .arguments = (int)strtol(fields[ARGUMENTS], NULL, 10),
                   .constants = (int)strtol(fields[CONSTANTS], NULL, 10),
                   .kept = *fields[KEPT] == '1',
                   .outer = *fields[OUTER] == '1'};
    hash_parse(fields[CHECKSUM], &site->checksum);
    hash_parse(fields[PARTITION], &site->partition);
}

void sites_parse(const char *listing, Sites *sites) {
    Strings lines = {0};
    strings_split(&lines, listing, "\n");
    for (int i = 0; i < lines.count; i++) {
        Strings fields = {0};
        strings_split(&fields, lines.items[i], "\t");
        if (fields.count == FIELD_COUNT)
            parse_site(fields.items, APPEND(sites->items, sites->count));
        strings_release(&fields);
    }
    strings_release(&lines);
}

void sites_release(Sites *sites) {
    for (int i = 0; i < sites->count; i++)
        site_release(&sites->items[i]);
    free(sites->items);
    *sites = (Sites){0};
}
