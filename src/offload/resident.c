// A region is laid around a span, and the maps within stay as they are: they then find their data
// present, and copy nothing.
#include "base/memory.h"
#include "offload/aliases.h"

#include <stdlib.h>
#include <string.h>

// With more statements that offload, only whole runs of them are tried.
enum { MOST_PAIRED = 10, MOST_INDENTED_LINES = 30 };

static char *span_hindrance(const Mending *mending, const Span *span, const Lens *lens) {
    const Page *page = span->page;
    for (int i = span->first; i <= span->last; i = page->tree.nodes[i].after) {
        int jump = page->tree.nodes[i].kind == SYNTAX_CASE ? i : tree_jump_from(&page->tree, i);
        char *place =
            jump < 0 ? NULL : insight_place(mending->insight, page, page->tree.nodes[jump].start);
        char *reason = place ? text_format("%s would leave a data region early", place) : NULL;
        free(place);
        if (reason)
            return reason;
    }
    if (!span_is_plain(mending->insight, span))
        return text_copy("its function has a goto or a lambda, or several threads run it");
    if (!page_has_own_lines(page, span->first) || !page_has_own_lines(page, span->last) ||
        page_conditionals(page, span->from, span->to) < 0)
        return text_copy("the statements around it have no lines of their own");
    EACH_TOUCH(touch, lens) {
        if (touch->deed->act == ACT_UPHEAVAL)
            return mending_blame(mending, touch,
                                 "%s may jump out of a data region, or change the device");
        if (touch->exit && mending->insight->catches)
            return mending_blame(mending, touch, "%s may throw an exception out of a data region");
    }
    return NULL;
}

static void refuse(Mending *mending, const AliasGroup *group, const char *reason) {
    EACH_TOUCH(touch, &group->lens)
    if (touch_is_use(touch))
        mending_refuse(mending, touch->deed, text_copy(reason));
}

// `names` has the word for each MapType.
static char *directive_for(const char *start, const AliasGroup *groups, int count,
                           const char *const *names) {
    Buffer text = {0};
    buffer_add(&text, start);
    for (const char *const *word =
             (const char *const[]){"to", "tofrom", "from", "alloc", "release", NULL};
         *word; word++) {
        Strings items = {0};
        for (int i = 0; i < count; i++)
            if (text_equal(names[groups[i].type], *word))
                strings_add_all(&items, &groups[i].items);
        char *list = strings_join(&items, ", ");
        if (items.count)
            buffer_format(&text, " map(%s: %s)", *word, list);
        free(list);
        strings_release(&items);
    }
    return buffer_take(&text);
}

static void add_line(Change *change, const Span *span, bool after, char *text) {
    change_add_directive(change, span->page, after ? span->last : span->first, after, "", text);
    free(text);
}

// Braces would end the scope of a declaration, and indenting a long stretch would swell the diff.
static bool takes_braces(const Span *span) {
    const Page *page = span->page;
    for (int i = span->first; i <= span->last; i = page->tree.nodes[i].after)
        if (page->tree.nodes[i].kind == SYNTAX_DECLARATION)
            return false;
    EACH_TOKEN(token, page->text, span->from, span->to)
    if (memchr(page->text + token.start, '\n', (size_t)(token.end - token.start)))
        return false;
    return page_line(page, span->to) - page_line(page, span->from) < MOST_INDENTED_LINES;
}

static void indent(Change *change, const Span *span, const char *unit) {
    const Page *page = span->page;
    for (int line = page_line(page, span->from); line <= page_line(page, span->to); line++) {
        int start = page->lines[line - 1];
        if (!strchr("#\r\n", page->text[start]))
            change_replace(change, page, start, start, text_copy(unit));
    }
}

static Change surround(const Span *span, AliasGroup *groups, int count) {
    static const char *const both[] = {"alloc", "to", "from", "tofrom"},
                             *const in[] = {"alloc", "to", "alloc", "to"},
                             *const out[] = {"release", "release", "from", "from"};
    Change change = {0};
    bool alone = span->first == span->last &&
                 span->page->tree.nodes[span->first].kind != SYNTAX_DECLARATION,
         braces = !alone && takes_braces(span);
    char *unit = braces ? change_indent_unit(span->page, span->first) : text_copy("");
    add_line(&change, span, false,
             alone || braces ? directive_for("target data", groups, count, both)
                             : directive_for("target enter data", groups, count, in));
    if (braces)
        change_add_code(&change, span->page, span->first, false, "{");
    for (AliasGroup *group = groups; group < groups + count; group++) {
        group->updates.deeper = unit;
        change.promise += group->promise;
        if (group->updates.count)
            updates_place(&group->updates, span->first, span->last, &change);
    }
    if (braces) {
        indent(&change, span, unit);
        change_add_code(&change, span->page, span->last, true, "}");
    } else if (!alone) {
        add_line(&change, span, true, directive_for("target exit data", groups, count, out));
    }
    free(unit);
    return change;
}

static void offer(Mending *mending, const Span *span, AliasGroup *groups, int count) {
    Change change = surround(span, groups, count);
    char *place = insight_place(mending->insight, span->page, span->from);
    int items = 0;
    for (int i = 0; i < count; i++)
        items += groups[i].items.count;
    change.summary = items == 1
                         ? text_format("%s: keep %s on the device", place, groups->items.items[0])
                         : text_format("%s: keep %d arrays on the device", place, items);
    // Of two that are alike, the shorter.
    change.promise -= 1e-6 * (span->to - span->from);
    mending_offer(mending, change);
    free(place);
}

static bool has_updates(const AliasGroup *group) {
    for (int i = 0; i < group->updates.count; i++)
        if (group->updates.accesses[i].kind != ACCESS_DEVICE)
            return true;
    return false;
}

// Keeps those that pass, and gives their number.
static int sift(AliasGroup *groups, int count, bool with_updates) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (groups[i].promise > 0 && (with_updates || !has_updates(&groups[i])))
            groups[kept++] = groups[i];
        else
            alias_group_release(&groups[i]);
    }
    return kept;
}

static void try_span(Mending *mending, Span span) {
    Lens lens = lens_look(mending->insight, &span);
    int count;
    AliasGroup *groups = alias_groups_find(mending, &span, &lens, &count);
    count = sift(groups, count, true);
    char *hindrance = count ? span_hindrance(mending, &span, &lens) : NULL;
    for (AliasGroup *group = groups; group < groups + count; group++) {
        char *reason =
            hindrance ? text_copy(hindrance) : alias_group_settle(mending, &span, &lens, group);
        if (reason)
            refuse(mending, group, reason);
        group->promise = reason ? 0 : group->promise;
        free(reason);
    }
    int all = sift(groups, count, true);
    if (all)
        offer(mending, &span, groups, all);
    // The updates may cost more than they save.
    count = sift(groups, all, false);
    if (count && count < all)
        offer(mending, &span, groups, count);
    for (int i = 0; i < count; i++)
        alias_group_release(&groups[i]);
    free(groups);
    free(hindrance);
    free(lens.touches);
}

static bool offloads(const Insight *insight, const Span *span) {
    EACH_FRAME(frame, insight) {
        if (!frame->offloads || !span_is_in(span, frame))
            continue;
        EACH_DEED(deed, frame)
        if (deed->at >= span->from && deed->at < span->to &&
            (deed->item || (deed->act == ACT_CALL && deed->callee != FRAME_OUTSIDE &&
                            insight->frames[deed->callee].offloads)))
            return true;
    }
    return false;
}

// The shortest spans come first, since their reasons are the most telling.
static void try_block(Mending *mending, const Page *page, int block) {
    const Syntax *nodes = page->tree.nodes;
    int *statements = NULL, count = 0;
    EACH_CHILD(child, &page->tree, block) {
        Span span = span_of(page, child, child);
        if (offloads(mending->insight, &span))
            *APPEND(statements, count) = child;
    }
    for (int length = 0; length < count; length++) {
        for (int first = 0, last = length; last < count; first++, last++) {
            bool opens = !first || nodes[statements[first - 1]].after != statements[first];
            bool closes =
                last + 1 == count || nodes[statements[last]].after != statements[last + 1];
            if (count <= MOST_PAIRED || !length || length + 1 == count ||
                (opens && closes && length < 2 * MOST_PAIRED))
                try_span(mending, span_of(page, statements[first], statements[last]));
        }
    }
    free(statements);
}

void mend_resident(Mending *mending) {
    EACH_PAGE(page, mending->insight)
    for (int i = page->tree.count - 1; i >= 0; i--)
        if (page->tree.nodes[i].kind == SYNTAX_BLOCK &&
            !page_governor(page, page->tree.nodes[i].start, 1U << DIRECTIVE_KERNEL))
            try_block(mending, page, i);
}
