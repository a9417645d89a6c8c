#include "base/diag.h"

#include "base/text.h"

#include <ctype.h>

static const char *escaped(arena *pool, const char *message) {
    text out = {.pool = pool};
    for (const unsigned char *at = (const unsigned char *)message; *at; at++) {
        if (iscntrl(*at) && *at != '\n')
            text_print(&out, "\\x%02x", *at);
        else
            text_append(&out, at, 1);
    }
    return text_string(&out);
}

void diag_report(diag *log, diag_level level, const char *format, ...) {
    static const char *const labels[] = {"error", "warning", "note"};
    diag_message message = {.level = level, .node = log->next_node};
    log->next_node = NULL;
    log->errors += level == DIAG_ERROR;
    log->warnings += level == DIAG_WARNING;
    if (!log->stream && !log->listener)
        return;
    arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    message.text = escaped(&scratch, arena_vformat(&scratch, format, arguments));
    va_end(arguments);
    if (log->listener)
        log->listener(log->state, &message);
    else
        fprintf(log->stream, "onnx2rtl: %s: %s\n", labels[level], message.text);
    arena_release(&scratch);
}

const diag_message *diag_keep(diag_store *store, const diag_message *message) {
    arena *pool = store->pool;
    diag_message copy = {message->level, arena_format(pool, "%s", message->text),
                         message->node ? arena_format(pool, "%s", message->node) : NULL};
    diag_message *kept = ARENA_PUSH(pool, store->messages, store->count);
    *kept = copy;
    return kept;
}

static void keep(void *store, const diag_message *message) {
    diag_keep(store, message);
}

diag diag_into(diag_store *store) {
    return (diag){.listener = keep, .state = store};
}

void diag_replay(const diag_store *store, diag *log) {
    for (int i = 0; i < store->count; i++) {
        const diag_message *message = &store->messages[i];
        diag_report(diag_about(log, message->node), message->level, "%s", message->text);
    }
}
