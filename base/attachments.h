// The caller's memory, standing in for files during one call of the library. Whatever reads a path
// looks here first, so every flag that takes a file also takes memory.
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;  // the path that it answers to
    const void *array; // an rt_tensor; or NULL for the contents of a file, which follow
    const char *bytes;
    size_t length;
} attachment;

typedef struct attachment_list {
    attachment *items;
    size_t count;
} attachment_list;

// Readies the list for searching. Gives a name that two items have, or NULL.
const char *attachments_sort(attachment_list *list);

// In the list of this thread's guard. NULL if the path is not attached.
const attachment *attachment_find(const char *path);
