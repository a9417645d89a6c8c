// How the runtime reports failure: a code for programs, and a sentence for people.
#pragma once

#include <stdbool.h>

// Programs test these numbers, so they never change.
typedef enum {
    RT_OK = 0,
    RT_ERROR_SHAPE = 1,  // an operator cannot take these shapes, types or attributes
    RT_ERROR_VALUE = 2,  // a tensor holds an unusable value, such as an index out of range
    RT_ERROR_MEMORY = 3, // the allocator has run out
    RT_ERROR_FORMAT = 4, // a stored graph is damaged, or of a newer version
    RT_ERROR_HOOK = 5,   // an accelerator segment, a custom operator or an observer failed
} rt_status;

enum { RT_MESSAGE_BYTES = 400 };

typedef struct rt_node rt_node;

typedef struct {
    rt_status status;
    const rt_node *node;            // set by rt_run: the innermost node that failed, or NULL
    char message[RT_MESSAGE_BYTES]; // starts in lower case, has no full stop, and names no node
} rt_error;

void rt_set_error(rt_error *error, rt_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline bool rt_failure(void) {
    return false;
}

// Records an error and yields false.
#define rt_fail(...) (rt_set_error(__VA_ARGS__), rt_failure())
