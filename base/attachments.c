#include "base/attachments.h"

#include "base/guard.h"

#include <stdlib.h>
#include <string.h>

static int compare_names(const void *a, const void *b) {
    return strcmp(((const attachment *)a)->name, ((const attachment *)b)->name);
}

const char *attachments_sort(attachment_list *list) {
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_names);
    for (size_t i = 1; i < list->count; i++)
        if (compare_names(&list->items[i - 1], &list->items[i]) == 0)
            return list->items[i].name;
    return NULL;
}

const attachment *attachment_find(const char *path) {
    const guard *owner = guard_current();
    const attachment_list *list = owner ? owner->attachments : NULL;
    if (!list || list->count == 0)
        return NULL;
    return bsearch(&(attachment){.name = path}, list->items, list->count, sizeof *list->items,
                   compare_names);
}
