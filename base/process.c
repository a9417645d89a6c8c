#define _GNU_SOURCE // NOLINT: for posix_spawn_file_actions_addchdir_np
#include "base/process.h"

#include "base/files.h"
#include "base/guard.h"
#include "base/mourner.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128, SHOWN_LINES = 30 };
enum { FIRST_NAP_NS = 200000, LONGEST_NAP_NS = 20000000 };

// The warden leads the program's process group, and ends all of it when this process ends.
static int start_warden(process *child) {
    return start_mourner("read -r line; kill -s TERM 0", "warden", &child->warden,
                         &child->lifeline);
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
    posix_spawn_file_actions_adddup2(&actions, fileno(child->capture), STDERR_FILENO);
    if (child->folder)
        posix_spawn_file_actions_addchdir_np(&actions, child->folder);
    failure = spawn_in_group(&child->id, child->arguments, &actions, child->warden);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        release_warden(child);
    return failure;
}

static void end_held(void *held, size_t unused) {
    (void)unused;
    const process *child = held;
    release_warden(child);
    kill(child->id, SIGKILL);
    waitpid(child->id, NULL, 0);
    fclose(child->capture);
}

// Naps, so that the call can be cancelled meanwhile.
static bool wait_for(pid_t id, int *status) {
    pid_t ended;
    for (long nap = FIRST_NAP_NS; (ended = waitpid(id, status, WNOHANG)) == 0;) {
        guard_check();
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
        nap += nap < LONGEST_NAP_NS ? nap / 4 : 0;
    }
    return ended == id;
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
    if (!failure) {
        guard_hold(end_held, child, 0);
        return true;
    }
    fclose(child->capture);
    if (failure != ENOENT || strchr(program, '/'))
        return diag_error(log, "cannot run '%s': %s", program, strerror(failure));
    return diag_error(log, "'%s' is not installed, or is not in PATH%s%s", program,
                      child->install_hint ? "; to install it: " : "",
                      child->install_hint ? child->install_hint : "");
}

bool process_wait(arena *pool, diag *log, process *child) {
    int status = 0;
    bool ok = wait_for(child->id, &status) ||
              diag_error(log, "lost track of '%s': %s", child->arguments[0], strerror(errno));
    guard_drop(child);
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
