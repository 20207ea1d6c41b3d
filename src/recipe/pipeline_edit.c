#include "recipe/pipeline_edit.h"

#include "util/memory.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_NUMBER = 99 };

#define PREFIX "pass."
#define INSTCOMBINE "instcombine<max-iterations=1;no-verify-fixpoint>"

// As knobs, all would have KNOB_EFFECT_ROUNDING, and `cleanup`, `threading` and `unswitching` also
// KNOB_EFFECT_BRANCHES. Only nary-reassociate, slsr and sink are not in clang's own pipeline; the
// first two leave floating point alone.
const PassRun pass_runs[] = {
    {"cleanup", "sroa<modify-cfg>,early-cse<memssa>,simplifycfg," INSTCOMBINE},
    {"redundancy", "gvn,sccp,dse,adce"},
    {"threading", "jump-threading,correlated-propagation,simplifycfg"},
    {"hoisting", "loop-mssa(loop-rotate,licm<allowspeculation>)"},
    {"unswitching", "loop-mssa(licm<allowspeculation>,simple-loop-unswitch<nontrivial;trivial>)"},
    {"unrolling", "loop-unroll<O3>," INSTCOMBINE},
    {"reassociation", "nary-reassociate,slsr,early-cse<memssa>"},
    {"sinking", "sink"},
};

const int pass_run_count = COUNT(pass_runs);

bool edit_is_knob(const char *knob) {
    return text_starts(knob, PREFIX);
}

// Each `take` moves `*at` past what it recognises.
static bool take_word(const char **at, const char *word) {
    if (!text_starts(*at, word))
        return false;
    *at += strlen(word);
    return true;
}

static bool take_number(const char **at, int *number) {
    if (**at < '1' || **at > '9')
        return false;
    char *end;
    long value = strtol(*at, &end, 10);
    *at = end;
    *number = (int)value;
    return value <= LARGEST_NUMBER;
}

static bool parse_place(const char *at, Edit *edit) {
    if (!take_word(&at, PREFIX))
        return false;
    size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (!length || length >= sizeof edit->pass)
        return false;
    memcpy(edit->pass, at, length);
    at += length;
    return take_word(&at, ".") && take_number(&at, &edit->occurrence) && !*at;
}

static bool parse_move(const char *at, Edit *edit) {
    if (!take_number(&at, &edit->length) || !take_word(&at, " by "))
        return false;
    int sign = take_word(&at, "-") ? -1 : 1;
    if (!take_number(&at, &edit->distance) || *at)
        return false;
    edit->distance *= sign;
    return true;
}

bool edit_parse(const char *knob, const char *value, Edit *edit) {
    *edit = (Edit){0};
    if (!parse_place(knob, edit))
        return false;
    if (take_word(&value, "move ")) {
        edit->kind = EDIT_MOVE;
        return parse_move(value, edit);
    }
    if (take_word(&value, "insert ")) {
        edit->kind = EDIT_INSERT;
        for (int i = 0; i < pass_run_count; i++)
            if (text_equal(value, pass_runs[i].name))
                edit->inserted = pass_runs[i].passes;
        return edit->inserted != NULL;
    }
    if (take_word(&value, "repeat "))
        edit->kind = EDIT_REPEAT;
    else if (!take_word(&value, "drop "))
        return false;
    return take_number(&value, &edit->length) && !*value;
}
