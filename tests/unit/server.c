// Tests `honecc-passes --serve` with the real LLVM.
#include "policy/server.h"

#include "policy/bitcode.h"
#include "unit.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

// A missing profile is an error that reaches only the context's handler.
TEST(a_pass_that_fails_is_heard_before_and_after_code_is_made_of_a_copy) {
    static const char program[] = "int main(void) { return 0; }\n";
    Error error;
    Server server = {0};
    char *folder = folder_make_temporary(&error), *source = path_join(folder, "a.c"),
         *bitcode = path_join(folder, "a.bc");
    assert_true(file_write(source, program, strlen(program), &error));
    assert_true(bitcode_make(source, '3', &(Strings){0}, bitcode, &error));
    assert_true(server_open(&server, bitcode, &error));
    assert_true(server_step(&server, "-pgo-test-profile-file=/dev/null/none", &error));
    for (int i = 0; i < 2; i++) {
        assert_false(server_step(&server, "pgo-instr-use", &error));
        assert_non_null(strstr(error.message, "/dev/null/none"));
        assert_true(server_ask(&server, REQUEST_OBJECT, "3verify", NULL, &error));
    }
    server_stop(&server);
    file_remove(folder);
    free(bitcode);
    free(source);
    free(folder);
}

RUN_TESTS(CASE(a_pass_that_fails_is_heard_before_and_after_code_is_made_of_a_copy))
