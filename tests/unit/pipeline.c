#include "compile/pipeline.h"

#include "unit.h"

#define EARLY "function(sroa<modify-cfg>,gvn),pgo-instr-use"
#define PIPELINE                                                                                   \
    EARLY ",cgscc(inline,function<eager-inv>(a,gvn<x;y>,loop(b,c),gvn,coro-elide,d)),globaldce"

static void assert_edited(const char *knob, const char *value, const char *function_passes) {
    Pass root;
    Edit edit;
    Error error;
    assert_true(pipeline_parse(PIPELINE "\n", &root, &error));
    assert_true(edit_parse(knob, value, &edit));
    assert_int_equal(pipeline_edit(&root, &edit), function_passes != NULL);
    Buffer early = {0}, late = {0}, expected = {0};
    pipeline_print(&root, &early, &late);
    buffer_format(&expected, "cgscc(inline,function<eager-inv>(%s)),globaldce",
                  function_passes ? function_passes : "a,gvn<x;y>,loop(b,c),gvn,coro-elide,d");
    assert_string_equal(early.data, EARLY);
    assert_string_equal(late.data, expected.data);
    buffer_release(&early);
    buffer_release(&late);
    buffer_release(&expected);
    pipeline_release(&root);
}

TEST(edits_do_what_they_say_after_the_profile) {
    assert_edited("pass.gvn.1", "drop 2", "a,gvn,coro-elide,d");
    assert_edited("pass.gvn.1", "repeat 2",
                  "a,gvn<x;y>,loop(b,c),gvn<x;y>,loop(b,c),gvn,coro-elide,d");
    assert_edited("pass.a.1", "move 2 by 1", "loop(b,c),a,gvn<x;y>,gvn,coro-elide,d");
    assert_edited("pass.gvn.2", "move 1 by -9", "gvn,a,gvn<x;y>,loop(b,c),coro-elide,d");
    assert_edited("pass.b.1", "move 1 by 9", "a,gvn<x;y>,loop(c,b),gvn,coro-elide,d");
    assert_edited("pass.d.1", "insert sinking", "a,gvn<x;y>,loop(b,c),gvn,coro-elide,d,sink");
}

TEST(an_edit_never_drops_a_needed_pass_or_leaves_empty_brackets) {
    assert_edited("pass.gvn.2", "drop 3", "a,gvn<x;y>,loop(b,c),coro-elide,d");
    assert_edited("pass.b.1", "drop 3", "a,gvn<x;y>,gvn,coro-elide,d");
}

TEST(an_edit_without_a_place_is_skipped) {
    assert_edited("pass.gvn.3", "drop 1", NULL);
    assert_edited("pass.sroa.1", "drop 1", NULL);
    assert_edited("pass.coro-elide.1", "drop 1", NULL);
    assert_edited("pass.b.1", "insert sinking", NULL);
}

TEST(malformed_text_is_refused) {
    static const char *const pipelines[] = {
        "", "a(b", "a)b", "a,,b", "(a)", "a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a)))))))))))))))))"};
    static const char *const values[] = {"drop",   "drop 0",      "drop 1 ",    "drop 100",
                                         "move 1", "move 1 by 0", "insert gvn", "repeat -1"};
    Pass root;
    Edit edit;
    Error error;
    for (size_t i = 0; i < sizeof pipelines / sizeof *pipelines; i++)
        assert_false(pipeline_parse(pipelines[i], &root, &error));
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        assert_false(edit_parse("pass.gvn.1", values[i], &edit));
    assert_false(edit_parse("pass.gvn(x).1", "drop 1", &edit));
}

RUN_TESTS(CASE(edits_do_what_they_say_after_the_profile),
          CASE(an_edit_never_drops_a_needed_pass_or_leaves_empty_brackets),
          CASE(an_edit_without_a_place_is_skipped), CASE(malformed_text_is_refused))
