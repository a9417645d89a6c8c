#define _GNU_SOURCE // NOLINT: for pipe2 and environ
#include "base/mourner.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

int spawn_in_group(pid_t *id, const char *const *arguments,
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

int start_mourner(const char *script, const char *word, pid_t *id, int *lifeline) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    const char *arguments[] = {"/bin/sh", "-c", script, word, NULL};
    int failure = spawn_in_group(id, arguments, &actions, 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (failure)
        close(ends[1]);
    else
        *lifeline = ends[1];
    return failure;
}
