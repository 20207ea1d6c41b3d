#include "launcher/plain_flags.h"

#include "toolchain/invocation.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

// Each holds one item on a line.
#define COMPILE_VARIABLE "HONECC_EXPORT_COMPILE"
#define LINK_VARIABLE "HONECC_EXPORT_LINK"
#define TUNED_LINKS_VARIABLE "HONECC_EXPORT_TUNED_LINKS"
#define OTHER_LINK_VARIABLE "HONECC_EXPORT_OTHER_LINK"
#define PROGRAM_VARIABLE "HONECC_EXPORT_PROGRAM"
#define PROGRAM_LINK_VARIABLE "HONECC_EXPORT_PROGRAM_LINK"
#define LEFT_ALONE_VARIABLE "HONECC_EXPORT_LEFT_ALONE"

void plain_flags_release(PlainFlags *flags) {
    strings_release(&flags->compile);
    strings_release(&flags->link);
    strings_release(&flags->tuned_links);
    strings_release(&flags->other_link);
    strings_release(&flags->program_link);
    strings_release(&flags->program);
    strings_release(&flags->left_alone);
}

bool plain_flags_can_name(const char *name) {
    return !name[strspn(name,
                        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+-")];
}

char *plain_flag_in(const char *flag, const char *folder) {
    const char *at = strstr(flag, EXPORT_FOLDER);
    if (!at)
        return text_copy(flag);
    return text_format("%.*s%s%s", (int)(at - flag), flag, folder, at + strlen(EXPORT_FOLDER));
}

static char *variable_of(const char *name, const Strings *items, const char *folder) {
    Buffer text = {0};
    buffer_format(&text, "%s=", name);
    for (int i = 0; i < items->count; i++) {
        char *item = plain_flag_in(items->items[i], folder);
        buffer_format(&text, "%s\n", item);
        free(item);
    }
    return buffer_take(&text);
}

void plain_flags_hand_over(const PlainFlags *flags, const char *folder, Strings *environment) {
    strings_adopt(environment, variable_of(COMPILE_VARIABLE, &flags->compile, folder));
    strings_adopt(environment, variable_of(LINK_VARIABLE, &flags->link, folder));
    strings_adopt(environment, variable_of(TUNED_LINKS_VARIABLE, &flags->tuned_links, folder));
    strings_adopt(environment, variable_of(OTHER_LINK_VARIABLE, &flags->other_link, folder));
    strings_adopt(environment, variable_of(PROGRAM_VARIABLE, &flags->program, folder));
    strings_adopt(environment, variable_of(PROGRAM_LINK_VARIABLE, &flags->program_link, folder));
    strings_adopt(environment, variable_of(LEFT_ALONE_VARIABLE, &flags->left_alone, folder));
}

static void add_items(const char *variable, Strings *list) {
    const char *text = getenv(variable);
    strings_split(list, text ? text : "", "\n");
}

static bool has_tuned_sources(const CompilerCommand *call) {
    Strings sources = {0}, left_alone = {0};
    call_select(call, ROLE_SOURCE, &sources);
    add_items(LEFT_ALONE_VARIABLE, &left_alone);
    bool has = sources.count > 0;
    for (int i = 0; i < sources.count; i++)
        has &= strings_find(&left_alone, path_base(sources.items[i])) < 0;
    strings_release(&sources);
    strings_release(&left_alone);
    return has;
}

static bool links_one_of(const CompilerCommand *call, const char *variable) {
    Strings names = {0};
    add_items(variable, &names);
    bool links = call->links && call->output && strings_find(&names, path_base(call->output)) >= 0;
    strings_release(&names);
    return links;
}

bool plain_flags_add(char *const *argv, Strings *command) {
    if (!getenv(COMPILE_VARIABLE))
        return false;
    for (char *const *word = argv; *word; word++)
        strings_add(command, *word);
    CompilerCommand call = {0};
    if (invocation_read(argv, &call) && !call.obstacle) {
        if (has_tuned_sources(&call))
            add_items(COMPILE_VARIABLE, command);
        if (call.links)
            add_items(links_one_of(&call, TUNED_LINKS_VARIABLE) ? LINK_VARIABLE
                                                                : OTHER_LINK_VARIABLE,
                      command);
        if (links_one_of(&call, PROGRAM_VARIABLE))
            add_items(PROGRAM_LINK_VARIABLE, command);
    }
    call_release(&call);
    return true;
}
