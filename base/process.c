#define _GNU_SOURCE // NOLINT: for pipe2 and posix_spawn_file_actions_addchdir_np
#include "base/process.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128, SHOWN_LINES = 30 };

// Starts a program in the process group `group`, or in a new one if that is 0. Whatever this
// process does with SIGTERM, the program must die of it.
static int spawn_in_group(pid_t *id, const char *const *arguments,
                          const posix_spawn_file_actions_t *actions, pid_t group) {
    sigset_t none, terminate;
    sigemptyset(&none);
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setpgroup(&attributes, group);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &terminate);
    int failure =
        posix_spawnp(id, arguments[0], actions, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

// The warden leads the program's process group, and ends all of it when a pipe from this process
// closes. Unlike a signal handler, that needs no global state, and also covers a crash and SIGKILL.
static int start_warden(process *child) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    const char *arguments[] = {"/bin/sh", "-c", "read -r line; kill -s TERM 0", NULL};
    int failure = spawn_in_group(&child->warden, arguments, &actions, 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    child->lifeline = ends[1];
    if (failure)
        close(child->lifeline);
    return failure;
}

// Ends whatever is left of the group.
static void release_warden(const process *child) {
    kill(-child->warden, SIGTERM);
    close(child->lifeline);
    while (waitpid(child->warden, NULL, 0) < 0 && errno == EINTR) {
    }
}

static int spawn(process *child) {
    int failure = start_warden(child);
    if (failure)
        return failure;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, fileno(child->capture), STDOUT_FILENO);
    if (!child->shows_errors)
        posix_spawn_file_actions_adddup2(&actions, fileno(child->capture), STDERR_FILENO);
    if (child->folder)
        posix_spawn_file_actions_addchdir_np(&actions, child->folder);
    failure = spawn_in_group(&child->id, child->arguments, &actions, child->warden);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        release_warden(child);
    return failure;
}

bool process_start(diag *log, process *child) {
    const char *program = child->arguments[0];
    if (child->folder && !path_is_folder(child->folder))
        return diag_error(log, "cannot run '%s' in '%s': no such folder", program, child->folder);
    // A file, unlike a pipe, never blocks a child while we wait for another.
    child->capture = tmpfile();
    if (!child->capture)
        return diag_error(log, "cannot make a temporary file: %s", strerror(errno));
    int failure = spawn(child);
    if (!failure)
        return true;
    fclose(child->capture);
    if (failure != ENOENT || strchr(program, '/'))
        return diag_error(log, "cannot run '%s': %s", program, strerror(failure));
    return diag_error(log, "'%s' is not installed, or is not in PATH%s%s", program,
                      child->install_hint ? "; to install it: " : "",
                      child->install_hint ? child->install_hint : "");
}

bool process_wait(arena *pool, diag *log, process *child) {
    int status = 0;
    bool ok = waitpid(child->id, &status, 0) == child->id ||
              diag_error(log, "lost track of '%s': %s", child->arguments[0], strerror(errno));
    release_warden(child);
    child->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
    text output = {.pool = pool};
    char block[BUFSIZ];
    rewind(child->capture);
    for (size_t got = 0; (got = fread(block, 1, sizeof block, child->capture)) > 0;)
        text_append(&output, block, got);
    fclose(child->capture);
    child->output = text_string(&output);
    child->output_length = output.length;
    return ok;
}

bool process_run(arena *pool, diag *log, process *child) {
    return process_start(log, child) && process_wait(pool, log, child);
}

bool process_check(arena *pool, diag *log, process *child) {
    if (!process_run(pool, log, child))
        return false;
    if (child->status == 0)
        return true;
    const char *tail = child->output + child->output_length;
    for (int lines = 0; tail > child->output; tail--)
        if (tail[-1] == '\n' && ++lines > SHOWN_LINES)
            break;
    return diag_error(log, "'%s' failed with status %d%s%s", child->arguments[0], child->status,
                      *tail ? ":\n" : "", tail);
}
