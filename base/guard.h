// Lets one call of the library be abandoned at any depth: when memory runs out, when its caller
// cancels it, or when an assertion fails. The guard knows all the memory that the call has taken,
// and whatever else must then be given back, so the code under it needs no error paths for these.
//
// Each thread knows the guard that it works under. Without one, exhausted memory ends the program.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum { GUARD_RUNNING, GUARD_CANCELLED, GUARD_OUT_OF_MEMORY, GUARD_BUG } guard_state;

typedef struct guarded_block guarded_block;

// Start from `(guard){.lock = PTHREAD_MUTEX_INITIALIZER}`.
typedef struct {
    pthread_mutex_t lock; // over `blocks` and `bug`
    guarded_block *blocks;
    atomic_int state; // a guard_state
    char bug[256];    // the assertion that failed

    const struct attachment_list *attachments; // the caller's memory that stands in for files
    bool allows_janitor;                       // see staged_folder
} guard;

// Does the work on this thread, in the C locale. False if it was abandoned. `owner` may be NULL.
// A function that starts threads runs each one's work, and its own share, under guard_current(),
// joins them, and then calls guard_check().
bool guard_run(guard *owner, void *(*work)(void *), void *argument);
guard *guard_current(void); // or NULL

// The first reason stands. Safe from any thread, and from a signal handler.
void guard_stop(guard *owner, guard_state reason);

// Abandons this thread's work if its guard has been stopped. Long loops call it.
void guard_check(void);
_Noreturn void guard_out_of_memory(void);

// As malloc, calloc and free. guard_release frees what is left, and nothing does before that.
void *guard_allocate(size_t bytes, bool zeroed);
void guard_free(void *memory);
void guard_release(guard *owner);

// Until the resource is dropped, abandoning this thread's work releases it, latest first, while the
// stack and the memory are still whole.
typedef void guard_releaser(void *resource, size_t size);
void guard_hold(guard_releaser *release, void *resource, size_t size);
void guard_drop(const void *resource); // harmless if it is not held
