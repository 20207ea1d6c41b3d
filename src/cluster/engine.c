#include "cluster/engine.h"

#include "process/process.h"
#include "tunnel/tunnel.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/path.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PASSWORD_LIMIT = 4096, LEAST_PASSWORD = 16 };

const char *const engine_names[] = {"local", "wq", "slurm", "condor", NULL};
static const char *const submitters[ENGINE_COUNT] = {[ENGINE_SLURM] = "sbatch",
                                                     [ENGINE_CONDOR] = "condor_submit"};

void cluster_options_release(ClusterOptions *options) {
    strings_release(&options->sent);
    strings_release(&options->settings);
}

char *engine_program(const char *name, Error *error) {
    char *folder = path_of_data("engine");
    char *own = folder ? text_format("%s/bin/%s", folder, name) : NULL;
    char *path = own && file_exists(own) ? text_copy(own) : path_find_program(name);
    if (!path) {
        Buffer command = {0};
        buffer_add(&command, "micromamba create -c conda-forge ndcctools -p");
        buffer_add_word(&command, folder ? folder : "DIR");
        error_set(error, ERROR_MACHINE,
                  "%s is not installed; it comes with conda-forge's ndcctools", name);
        error_note(error, "To install it: %s", command.data);
        buffer_release(&command);
    }
    free(own);
    free(folder);
    return path;
}

char *password_path(const char *named, Error *error) {
    char *path = named ? text_copy(named) : path_of_data(PASSWORD_FILE);
    if (!path)
        error_set(error, ERROR_USAGE, "there is no HOME for the password; give --password FILE");
    return path;
}

static bool write_secret(const char *path, const char *text, size_t size, Error *error) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return error_system(error, "cannot write %s", path);
    bool written = write(file, text, size) == (ssize_t)size && fsync(file) == 0;
    if (!written)
        error_system(error, "cannot write %s", path);
    close(file);
    return written;
}

static bool generate_password(const char *path, Error *error) {
    Hash bits[2];
    if (getentropy(bits, sizeof bits) != 0)
        return error_system(error, "cannot make a password");
    if (!folder_make_above(path, error))
        return false;
    char *text = text_format(HASH_FORMAT HASH_FORMAT "\n", bits[0], bits[1]);
    char *draft = text_format("%s.%d.new", path, (int)getpid());
    bool made = write_secret(draft, text, strlen(text), error);
    // Unlike a rename, a link leaves alone what another honecc has made meanwhile.
    if (made && link(draft, path) != 0 && errno != EEXIST)
        made = error_system(error, "cannot write %s", path);
    unlink(draft);
    free(draft);
    free(text);
    return made;
}

static bool ensure_password(const char *named, Error *error) {
    char *path = password_path(named, error);
    if (!path)
        return false;
    bool exists = file_exists(path);
    if (!exists)
        exists = generate_password(path, error);
    free(path);
    return exists;
}

static bool read_password(const char *path, Buffer *password, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        error_set(error, ERROR_USAGE, "there is no password in %s", path);
        return error_note(error, "The first `--cluster wq` makes one, and says where. Copy that "
                                 "file here with `scp -p`, or name it by --password FILE.");
    }
    if (status.st_mode & 077) {
        error_set(error, ERROR_USAGE, "others can read or change the password in %s", path);
        return error_note(error, "Make it private: chmod 600 on that file.");
    }
    Buffer file = {0};
    bool read = file_read_text(path, PASSWORD_LIMIT, &file, error);
    for (const char *at = buffer_text(&file); *at; at++)
        if (!isspace((unsigned char)*at))
            buffer_append(password, at, 1);
    buffer_release(&file);
    if (read && password->size < LEAST_PASSWORD) {
        error_set(error, ERROR_USAGE, "the password in %s has fewer than %d characters", path,
                  LEAST_PASSWORD);
        return error_note(error, "Remove the file, and `--cluster wq` makes a good one.");
    }
    return read;
}

bool password_copy(const char *named, const char *to, Error *error) {
    char *path = password_path(named, error);
    if (!path)
        return false;
    Buffer password = {0};
    bool done = read_password(path, &password, error);
    if (done && to)
        done = write_secret(to, buffer_text(&password), password.size, error);
    buffer_release(&password);
    free(path);
    return done;
}

static bool check_port(int port, Error *error) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return error_system(error, "cannot listen for workers");
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    bool vacant = bind(probe, (struct sockaddr *)&address, sizeof address) == 0;
    if (!vacant) {
        error_system(error, "cannot listen for workers on port %d", port);
        error_note(error, "Name another by --port.");
    }
    close(probe);
    return vacant;
}

static bool check_tunnel(Error *error) {
    char *tunnel = path_of_helper(TUNNEL_PROGRAM);
    Buffer answer = {0};
    bool works = process_output((char *const[]){tunnel, "check", NULL}, &answer, error);
    buffer_release(&answer);
    free(tunnel);
    return works;
}

static bool check_submitter(Engine engine, Error *error) {
    if (!submitters[engine])
        return true;
    char *path = path_find_program(submitters[engine]);
    bool found = path != NULL;
    free(path);
    if (found)
        return true;
    error_set(error, ERROR_MACHINE, "--cluster %s needs %s, which is not on the PATH",
              engine_names[engine], submitters[engine]);
    return error_note(error, "Run honecc where you submit jobs, or use --cluster wq.");
}

static bool check_work_queue(const ClusterOptions *options, Error *error) {
    if (!check_port(options->port, error) || !check_tunnel(error))
        return false;
    if (!ensure_password(options->password, error))
        return false;
    return password_copy(options->password, NULL, error);
}

bool engine_check(const ClusterOptions *options, Error *error) {
    if (!options->wanted)
        return true;
    for (int i = 0; i < options->sent.count; i++)
        if (!hash_stamp(options->sent.items[i]))
            return error_set(error, ERROR_USAGE, "--send names %s, which does not exist",
                             options->sent.items[i]);
    char *makeflow = engine_program("makeflow", error);
    if (!makeflow)
        return false;
    free(makeflow);
    if (options->engine == ENGINE_WQ)
        return check_work_queue(options, error);
    return check_submitter(options->engine, error);
}
