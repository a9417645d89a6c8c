// Messages for the user. One call records an error and yields the failure.
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum { DIAG_ERROR, DIAG_WARNING, DIAG_NOTE } diag_level;

typedef struct {
    diag_level level;
    const char *text;
    const char *node; // the name of the node that it is about, or NULL
} diag_message;

// With neither a stream nor a listener, messages are only counted.
typedef struct {
    FILE *stream;
    void (*listener)(void *state, const diag_message *message); // which lasts only for the call
    void *state;
    const char *next_node; // see diag_about
    int errors;
    int warnings;
} diag;

// Control characters other than newline are escaped, since names come from users' files.
void diag_report(diag *log, diag_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Says which node the next message is about: diag_error(diag_about(log, name), ...).
static inline diag *diag_about(diag *log, const char *node) {
    log->next_node = node;
    return log;
}

// Messages that are kept, to be told later or never. Start from `(diag_store){.pool = pool}`.
typedef struct {
    arena *pool;
    diag_message *messages;
    int count;
} diag_store;

const diag_message *diag_keep(diag_store *store, const diag_message *message); // gives its copy
diag diag_into(diag_store *store); // a log that keeps all its messages
void diag_replay(const diag_store *store, diag *log);

static inline bool diag_failure(void) {
    return false;
}

#define diag_error(log, ...) (diag_report(log, DIAG_ERROR, __VA_ARGS__), diag_failure())
#define diag_warning(log, ...) diag_report(log, DIAG_WARNING, __VA_ARGS__)
#define diag_note(log, ...) diag_report(log, DIAG_NOTE, __VA_ARGS__)
