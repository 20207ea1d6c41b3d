#include "offload/probes.h"

#include "base/path.h"
#include "compile/compiler.h"

#include <stdlib.h>
#include <string.h>

static const char declaration[] =
    "#ifdef __cplusplus\nextern \"C\"\n#endif\nvoid " PROBE
    "(int, const volatile void *, long, long) __attribute__((nothrow));\n";

// Where _OPENMP is defined, omp.h has declarations that only an OpenMP compiler can tell apart.
static const char wrapper[] = "#pragma push_macro(\"_OPENMP\")\n#undef _OPENMP\n#include_next "
                              "<omp.h>\n#pragma pop_macro(\"_OPENMP\")\n";

static bool is_compile(const Node *node) {
    return node->live && tool_is_tuned(node->step.tool) && !node->call.links && node->call.source &&
           !text_among(path_extension(node->call.source), (const char *const[]){".s", ".S", NULL});
}

// The source, and the flags that bear on what it means.
static bool add_source(const Insight *insight, const Drafts *drafts, const Node *node,
                       Strings *words, Error *error) {
    static const char *const unwanted[] = {"-fopenmp*", "--offload*", "-foffload*", "-fsanitize*",
                                           "-flto*",    "-fprofile*", "-fdebug-*",  "-ffile-*",
                                           "-g*",       "-O*",        "-W*",        NULL};
    Strings options = {0};
    call_select(&node->call, ROLE_OPTION | ROLE_LANGUAGE, &options);
    strings_add(words, node->call.source);
    // A C++ driver takes even a .c file for C++.
    if (strstr(path_base(options.items[0]), "++"))
        strings_add(words, "-xc++");
    for (int i = 1; i < options.count; i++) {
        if (text_starts(options.items[i], "-Xopenmp-target") ||
            text_starts(options.items[i], "-Xoffload"))
            i++;
        else if (!text_among(options.items[i], unwanted))
            strings_add(words, options.items[i]);
        else if (text_equal(options.items[i], "-fopenmp") ||
                 text_starts(options.items[i], "-fopenmp="))
            strings_add(words, "-D_OPENMP=202011");
    }
    const char *scratch = insight->workshop->project->scratch;
    char *header = path_join(scratch, "omp.h");
    strings_add_each(words, "-w", QUIET_FLAG, "-isystem", scratch, NULL);
    bool done = file_write(header, wrapper, strlen(wrapper), error) &&
                workshop_remap(insight->workshop, drafts, node, words, error);
    free(header);
    strings_release(&options);
    return done;
}

bool probes_parse(Insight *insight, Page *page, Error *error) {
    const Recording *recording = &insight->workshop->recording;
    bool done = true;
    // A header is read as a part of the first source that includes it.
    for (int own = 1; own >= 0; own--) {
        for (const Node *node = recording->nodes;
             done && !page->tree.count && node < recording->nodes + recording->count; node++) {
            if (!is_compile(node) ||
                own != text_equal(path_base(node->call.source), path_base(page->path)))
                continue;
            Strings words = {0};
            done = add_source(insight, insight->drafts, node, &words, error) &&
                   page_parse(page, &(Job){words.items, node->step.folder, &node->step.environment},
                              error);
            strings_release(&words);
        }
    }
    if (!done && error->kind == ERROR_PROJECT && !insight->obstacle)
        insight->obstacle = text_copy(error->message);
    return done || error->kind == ERROR_PROJECT;
}

static char *probes_of(const Page *page, const Directive *directive, int *number) {
    Buffer text = {0};
    bool governs = directive->kind <= DIRECTIVE_DATA;
    buffer_format(&text, "%s" PROBE "(%d, 0, 0, 0)", governs ? "if (" : "", (*number)++);
    for (const Item *item = directive->items; item < directive->items + directive->item_count;
         item++) {
        const char *element = item->length ? "[0]" : "";
        buffer_format(&text, ", " PROBE "(%d, &(%s)%s, sizeof (%s)%s, (long)(%s) + (long)(%s))",
                      (*number)++, item->path, element, item->path, element,
                      item->lower && *item->lower ? item->lower : "0",
                      item->length && *item->length ? item->length : "0");
    }
    buffer_add(&text, governs ? ", 0) {} else" : ";");
    for (int i = directive->start; i < directive->end; i++)
        buffer_add(&text, page->text[i] == '\n' ? "\n" : "");
    return buffer_take(&text);
}

static bool compile(Insight *insight, const Drafts *probed, const Node *node, const char *header,
                    Strings *bitcodes, Error *error) {
    Strings words = {0}, command = {0};
    Buffer printed = {0};
    Outcome outcome;
    bool done = add_source(insight, probed, node, &words, error);
    strings_adopt(bitcodes, text_format("%s/probed-%d.bc", insight->workshop->project->scratch,
                                        bitcodes->count));
    strings_add(&command, CLANG);
    strings_add_all(&command, &(Strings){words.items + 1, words.count - 1});
    strings_add_each(&command, "-O0", "-g1", "-fno-discard-value-names", "-Xclang",
                     "-disable-O0-optnone", "-include", header, "-emit-llvm", "-c", words.items[0],
                     "-o", bitcodes->items[bitcodes->count - 1], NULL);
    done =
        done && process_capture(&(Job){command.items, node->step.folder, &node->step.environment},
                                &outcome, &printed, error);
    if (done && outcome.status != 0)
        insight->obstacle = text_format("clang cannot compile %s without -fopenmp: %.300s",
                                        node->call.source, buffer_text(&printed));
    buffer_release(&printed);
    strings_release(&command);
    strings_release(&words);
    return done;
}

// Whether code that is not compiled here may call the program's functions by name.
static bool is_open(const Recording *recording) {
    for (const Node *node = recording->nodes; node < recording->nodes + recording->count; node++) {
        if (!node->live)
            continue;
        for (int i = 0; i < node->step.input_count; i++)
            if (node->step.inputs[i].producer < 0 &&
                !strstr(node->step.arguments.items[node->step.inputs[i].argument], ".so"))
                return true;
        for (int i = 0; i < node->step.arguments.count; i++)
            if (text_among(node->step.arguments.items[i],
                           (const char *const[]){"-shared", "-rdynamic", "-Wl,--export-dynamic",
                                                 "-Wl,-E", NULL}))
                return true;
        if (node->call.source && !is_compile(node))
            return true;
    }
    return false;
}

bool probes_list(Insight *insight, Buffer *listing, Error *error) {
    const Recording *recording = &insight->workshop->recording;
    Change change = {0};
    int number = 0;
    EACH_PAGE(page, insight)
    EACH_DIRECTIVE(directive, page)
    if (directive_offloads(directive))
        change_replace(&change, page, directive->start, directive->end,
                       probes_of(page, directive, &number));
    Drafts probed = drafts_change(insight->drafts, &change);
    Strings command = {0};
    Outcome outcome;
    char *header = path_join(insight->workshop->project->scratch, "probe.h");
    strings_adopt(&command, path_of_part("honecc-passes"));
    strings_add_each(&command, "--deeds", is_open(recording) ? "open" : "whole", NULL);
    bool done = file_write(header, declaration, strlen(declaration), error);
    for (const Node *node = recording->nodes;
         done && !insight->obstacle && node < recording->nodes + recording->count; node++)
        done = !is_compile(node) || compile(insight, &probed, node, header, &command, error);
    if (done && !insight->obstacle)
        done = process_capture(&(Job){command.items}, &outcome, listing, error) &&
               (outcome.status == 0 ||
                error_set(error, ERROR_MACHINE, "honecc-passes cannot analyse the program: %.300s",
                          buffer_text(listing)));
    free(header);
    strings_release(&command);
    drafts_release(&probed);
    change_release(&change);
    return done;
}
