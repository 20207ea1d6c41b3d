// PyOpenCL keeps a cache of binaries, each in a folder beside its source. To switch that cache off
// would make the application slower, so the layer looks the source up there.
#include "opencl/layer/layer.h"
#include "util/file.h"
#include "util/path.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SOURCE_LIMIT = 16 << 20 };

void pyopencl_strip(char *source) {
    static const char start[] = "\n\n__constant int pyopencl_defeat_cache_";
    char *line = strstr(source, start);
    if (line && text_equal(strchr(line + strlen(start), ' '), " = 0;"))
        *line = '\0';
}

static char *source_beside(const char *binary) {
    char *folder = path_parent(binary), *path = path_join(folder, "source.cl");
    Buffer text = {0};
    char *source = file_read(path, SOURCE_LIMIT, &text, &(Error){0}) ? buffer_take(&text) : NULL;
    if (source)
        pyopencl_strip(source);
    buffer_release(&text);
    free(path);
    free(folder);
    return source;
}

char *pyopencl_source(Hash binary, size_t size) {
    char *own = path_of_cache("");
    if (!own)
        return NULL;
    char *pattern = text_format("%.*spyopencl/pyopencl-compiler-cache-*/*/binary",
                                (int)(strlen(own) - strlen("honecc/")), own);
    glob_t found = {0};
    glob(pattern, GLOB_NOSORT, NULL, &found);
    char *source = NULL;
    for (size_t i = 0; !source && i < found.gl_pathc; i++) {
        struct stat about;
        Buffer content = {0};
        if (stat(found.gl_pathv[i], &about) == 0 && (size_t)about.st_size == size &&
            file_read(found.gl_pathv[i], size, &content, &(Error){0}) &&
            hash_bytes(0, content.data, content.size) == binary)
            source = source_beside(found.gl_pathv[i]);
        buffer_release(&content);
    }
    globfree(&found);
    free(pattern);
    free(own);
    return source;
}
