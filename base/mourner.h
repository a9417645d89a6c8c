// Starting processes, for base/ alone. These give 0 or an errno, and report nothing.
#pragma once

#include <spawn.h>
#include <sys/types.h>

// Starts a program in the process group `group`, or in a new one if that is 0. Whatever this
// process does with SIGTERM, the program must die of it.
int spawn_in_group(pid_t *id, const char *const *arguments,
                   const posix_spawn_file_actions_t *actions, pid_t group);

// Starts a shell script, with `word` as its $0, in a group of its own. Its input ends when
// `lifeline` is closed, which happens when this process ends. Unlike a signal handler, that needs
// no global state, and also covers a crash and SIGKILL.
int start_mourner(const char *script, const char *word, pid_t *id, int *lifeline);
