#include "compile/pipeline.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DEPTH_LIMIT = 16 };

static const char *const fixed[] = {
    "require",
    "invalidate",
    "coro-*",
    "lower-*",
    "annotation-remarks",
    "transform-warning",
    "ee-instrument",
    "inject-tli-mappings",
    "move-auto-init",
    "drop-unnecessary-assumes",
    NULL,
};

char *pass_name(const Pass *pass) {
    return text_slice(pass->text, strcspn(pass->text, "<"));
}

bool pass_is_among(const Pass *pass, const char *const *names) {
    char *name = pass_name(pass);
    bool among = text_among(name, names);
    free(name);
    return among;
}

bool pass_is_fixed(const Pass *pass) {
    return pass_is_among(pass, fixed);
}

static bool is_named(const Pass *pass, const char *name) {
    return text_starts(pass->text, name) && strchr("<", pass->text[strlen(name)]);
}

// Reads passes up to the closing bracket or the end, and returns that place; or NULL if the text is
// malformed.
static const char *parse_list(const char *at, int depth, Pass *parent) {
    while (*at && *at != ')' && *at != '\n') {
        size_t length = strcspn(at, "<(),\n");
        if (at[length] == '<')
            length += strcspn(at + length, ">");
        if (at[length] == '>')
            length++;
        if (!length)
            return NULL;
        Pass *pass = APPEND(parent->inner, parent->inner_count);
        pass->text = text_slice(at, length);
        at += length;
        pass->nests = *at == '(';
        if (pass->nests) {
            if (depth >= DEPTH_LIMIT)
                return NULL;
            at = parse_list(at + 1, depth + 1, pass);
            if (!at || *at != ')')
                return NULL;
            at++;
        }
        if (*at == ',')
            at++;
    }
    return at;
}

int pipeline_first_late(const Pass *root) {
    int start = 0;
    for (int i = 0; i < root->inner_count; i++) {
        if (is_named(&root->inner[i], "pgo-instr-use"))
            return i + 1;
        if (!start && is_named(&root->inner[i], "always-inline"))
            start = i;
    }
    return start;
}

static void number_passes(Pass *pass, bool in_function, Strings *seen) {
    for (int i = 0; i < pass->inner_count; i++)
        number_passes(&pass->inner[i], in_function || is_named(pass, "function"), seen);
    char *name = pass_name(pass);
    if (in_function && !pass->nests && !pass_is_fixed(pass)) {
        strings_add(seen, name);
        for (int i = 0; i < seen->count; i++)
            pass->occurrence += text_equal(seen->items[i], name);
    }
    free(name);
}

bool pipeline_parse(const char *text, Pass *root, Error *error) {
    *root = (Pass){0};
    const char *end = parse_list(text, 0, root);
    if (!end || *end == ')' || !root->inner_count) {
        pipeline_release(root);
        return error_set(error, ERROR_MACHINE, "cannot read the pass pipeline \"%.100s\"", text);
    }
    // Under LTO the last pass writes the bitcode, which only clang can do.
    if (strstr(root->inner[root->inner_count - 1].text, "BitcodeWriterPass"))
        pipeline_release(&root->inner[--root->inner_count]);
    Strings seen = {0};
    for (int i = pipeline_first_late(root); i < root->inner_count; i++)
        number_passes(&root->inner[i], false, &seen);
    strings_release(&seen);
    return true;
}

void pipeline_release(Pass *root) {
    for (int i = 0; i < root->inner_count; i++)
        pipeline_release(&root->inner[i]);
    free(root->inner);
    free(root->text);
    *root = (Pass){0};
}

static bool holds_function_passes(const Pass *parent) {
    return parent->text && is_named(parent, "function");
}

void pipeline_places(const Pass *root, Strings *places, Strings *loop_places) {
    for (int i = 0; i < root->inner_count; i++) {
        const Pass *pass = &root->inner[i];
        char *name = pass_name(pass);
        if (pass->occurrence)
            strings_adopt(holds_function_passes(root) ? places : loop_places,
                          text_format("pass.%s.%d", name, pass->occurrence));
        free(name);
        pipeline_places(pass, places, loop_places);
    }
}

static bool is_chosen(const Pass *pass, PassChoice choice) {
    return !choice.takes || choice.takes(pass, choice.context);
}

void pipeline_print_some(const Pass *passes, int count, PassChoice choice, Buffer *text) {
    bool first = true;
    for (const Pass *pass = passes; pass < passes + count; pass++) {
        Buffer inner = {0};
        pipeline_print_some(pass->inner, pass->inner_count, choice, &inner);
        // LLVM refuses empty brackets.
        if (pass->nests ? inner.size > 0 : is_chosen(pass, choice)) {
            buffer_format(text, "%s%s", first ? "" : ",", pass->text);
            first = false;
        }
        if (inner.size)
            buffer_format(text, "(%s)", inner.data);
        buffer_release(&inner);
    }
}

static void print_list(const Pass *passes, int count, Buffer *text) {
    pipeline_print_some(passes, count, (PassChoice){0}, text);
}

int pipeline_inline_threshold(char level) {
    switch (level) {
    case 's':
        return 50;
    case 'z':
        return 5;
    case '3':
    case 'f':
        return 250;
    default:
        return 225;
    }
}

void pipeline_add_thresholds(char level, Strings *options) {
    bool highest = level == '3' || level == 'f';
    strings_adopt(options, text_format("-inline-threshold=%d", pipeline_inline_threshold(level)));
    strings_add_each(options, "-inline-cold-callsite-threshold=45", "-inlinecold-threshold=45",
                     "-inlinehint-threshold=325", NULL);
    if (highest)
        strings_add(options, "-locally-hot-callsite-threshold=525");
}

void pipeline_print(const Pass *root, Buffer *early, Buffer *late) {
    int split = pipeline_first_late(root);
    print_list(root->inner, split, early);
    print_list(root->inner + split, root->inner_count - split, late);
}

static void insert_pass(Pass *parent, int index, Pass pass) {
    (void)APPEND(parent->inner, parent->inner_count);
    memmove(&parent->inner[index + 1], &parent->inner[index],
            (size_t)(parent->inner_count - 1 - index) * sizeof pass);
    parent->inner[index] = pass;
}

static Pass take_pass(Pass *parent, int index) {
    Pass pass = parent->inner[index];
    parent->inner_count--;
    memmove(&parent->inner[index], &parent->inner[index + 1],
            (size_t)(parent->inner_count - index) * sizeof pass);
    return pass;
}

// A run ends early at a fixed pass, and at the end of its brackets.
static int run_length(const Pass *parent, int start, int wanted) {
    int length = 0;
    while (length < wanted && start + length < parent->inner_count &&
           (parent->inner[start + length].occurrence || parent->inner[start + length].nests))
        length++;
    return length;
}

static void move_run(Pass *parent, int start, int length, int distance) {
    // Moving a run by one place is moving its neighbour to its other side.
    for (; distance > 0 && start + length < parent->inner_count; distance--, start++)
        insert_pass(parent, start, take_pass(parent, start + length));
    for (; distance < 0 && start > 0; distance++, start--)
        insert_pass(parent, start + length - 1, take_pass(parent, start - 1));
}

static bool edit_at(Pass *parent, int start, const Edit *edit) {
    int length = run_length(parent, start, edit->length);
    Buffer run = {0};
    switch (edit->kind) {
    case EDIT_DROP:
        for (int i = 0; i < length; i++) {
            Pass dropped = take_pass(parent, start);
            pipeline_release(&dropped);
        }
        break;
    case EDIT_REPEAT:
        print_list(&parent->inner[start], length, &run);
        insert_pass(parent, start + length, (Pass){.text = buffer_take(&run)});
        break;
    case EDIT_MOVE:
        move_run(parent, start, length, edit->distance);
        break;
    case EDIT_INSERT:
        if (!holds_function_passes(parent))
            return false;
        insert_pass(parent, start + 1, (Pass){.text = text_copy(edit->inserted)});
        break;
    }
    return true;
}

bool pipeline_edit(Pass *root, const Edit *edit) {
    for (int i = 0; i < root->inner_count; i++) {
        Pass *pass = &root->inner[i];
        if (pass->occurrence == edit->occurrence && is_named(pass, edit->pass))
            return edit_at(root, i, edit);
        if (pipeline_edit(pass, edit))
            return true;
    }
    return false;
}
