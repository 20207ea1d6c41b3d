#include "util/file.h"

#include "unit.h"
#include "util/memory.h"
#include "util/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_pipe_is_written_into_and_never_replaced) {
    Error error;
    char *folder = folder_make_temporary(&error);
    char *pipe = path_join(folder, "pipe");
    char *file = path_join(folder, "file");
    char text[8] = "";
    assert_int_equal(mkfifo(pipe, 0600), 0);
    int reader = open(pipe, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    assert_true(file_write(file, "c", 1, &error));
    assert_true(file_replace(pipe, "a", 1, &error));
    assert_true(file_write(pipe, "b", 1, &error));
    assert_true(file_copy(file, pipe, &error));

    assert_true(file_is_stream(pipe));
    assert_int_equal(read(reader, text, sizeof text - 1), 3);
    assert_string_equal(text, "abc");
    close(reader);
    file_remove(folder);
    assert_false(folder_exists(folder));
    free(file);
    free(pipe);
    free(folder);
}

TEST(a_pipe_is_read_until_its_writer_is_done) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t writer = fork();
    if (writer == 0) {
        usleep(100000);
        _exit(write(ends[1], "late", 4) != 4);
    }
    close(ends[1]);
    char *path = text_format("/proc/self/fd/%d", ends[0]);
    Buffer text = {0};
    assert_true(file_read(path, 100, &text, &(Error){0}));
    assert_string_equal(buffer_text(&text), "late");
    waitpid(writer, NULL, 0);
    close(ends[0]);
    buffer_release(&text);
    free(path);
}

TEST(a_missing_file_and_a_folder_are_mistakes_of_usage) {
    Error error;
    char *folder = folder_make_temporary(&error);
    char *missing = path_join(folder, "missing");
    const char *paths[] = {folder, missing};
    for (int i = 0; i < 2; i++) {
        error.kind = ERROR_MACHINE;
        assert_false(file_read(paths[i], 100, &(Buffer){0}, &error));
        assert_int_equal(error.kind, ERROR_USAGE);
    }
    file_remove(folder);
    free(missing);
    free(folder);
}

static bool read_as_text(const char *bytes, size_t size, Buffer *text, Error *error) {
    char *folder = folder_make_temporary(error);
    char *path = path_join(folder, "saved.txt");
    assert_true(file_write(path, bytes, size, error));
    bool read = file_read_text(path, 100, text, error);
    file_remove(folder);
    free(path);
    free(folder);
    return read;
}

#define BOM "\xEF\xBB\xBF"

TEST(a_text_file_loses_only_its_leading_byte_order_mark) {
    static const struct {
        const char *saved, *read;
    } cases[] = {{"", ""}, {BOM, ""}, {"x\r\n", "x\r\n"}, {BOM "x\n", "x\n"}, {"x" BOM, "x" BOM}};
    for (int i = 0; i < COUNT(cases); i++) {
        Buffer text = {0};
        assert_true(read_as_text(cases[i].saved, strlen(cases[i].saved), &text, &(Error){0}));
        assert_string_equal(buffer_text(&text), cases[i].read);
        assert_int_equal(text.size, strlen(cases[i].read));
        buffer_release(&text);
    }
}

TEST(a_text_file_in_utf16_is_refused_by_name) {
    static const char utf16[] = {'\xFF', '\xFE', 'x', '\0'};
    Buffer text = {0};
    Error error;
    assert_false(read_as_text(utf16, sizeof utf16, &text, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_non_null(strstr(error.message, "saved.txt is UTF-16"));
    buffer_release(&text);
}

RUN_TESTS(CASE(a_pipe_is_written_into_and_never_replaced),
          CASE(a_pipe_is_read_until_its_writer_is_done),
          CASE(a_missing_file_and_a_folder_are_mistakes_of_usage),
          CASE(a_text_file_loses_only_its_leading_byte_order_mark),
          CASE(a_text_file_in_utf16_is_refused_by_name))
