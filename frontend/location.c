#include "frontend/location.h"

#include "frontend/wire.h"

#include <stdlib.h>
#include <string.h>

enum { NODE_METADATA_FIELD = 9, LONGEST_LINE = 1024 };

typedef struct {
    const char *path;
    long line;
} stack_frame;

// `File "net.py", line 41, in forward` or `net.py(41): forward`. Cuts `line` after the path.
static stack_frame parse_frame(char *line, bool *innermost_is_last) {
    static const char opening[] = "File \"";
    static const char closing[] = "\", line ";
    static const char traced[] = ".py(";
    char *path = strstr(line, opening);
    char *end = path ? strstr(path + strlen(opening), closing) : NULL;
    *innermost_is_last = end != NULL;
    if (end) {
        *end = '\0';
        return (stack_frame){path + strlen(opening), strtol(end + strlen(closing), NULL, 10)};
    }
    end = strstr(line, traced);
    if (!end)
        return (stack_frame){0};
    end += strlen(traced);
    end[-1] = '\0';
    return (stack_frame){line + strspn(line, " "), strtol(end, NULL, 10)};
}

static bool is_inside_torch(const char *path) {
    return strstr(path, "/torch/") || strstr(path, "\\torch\\") || *path == '<';
}

// The innermost frame outside PyTorch itself.
static const char *location_in_trace(arena *pool, const char *trace) {
    char line[LONGEST_LINE];
    char best[LONGEST_LINE + 32] = "";
    while (*trace) {
        size_t length = strcspn(trace, "\n");
        size_t kept = length < sizeof line ? length : sizeof line - 1;
        memcpy(line, trace, kept);
        line[kept] = '\0';
        trace += length + (trace[length] == '\n');
        bool innermost_is_last = false;
        stack_frame frame = parse_frame(line, &innermost_is_last);
        if (frame.line > 0 && !is_inside_torch(frame.path) && (innermost_is_last || !*best))
            snprintf(best, sizeof best, "%s:%ld", frame.path, frame.line);
    }
    return *best ? arena_format(pool, "%s", best) : NULL;
}

const char *source_location(arena *pool, const Onnx__NodeProto *node) {
    arena scratch = {0};
    const char *trace = node->doc_string;
    for (unsigned i = 0; i < node->base.n_unknown_fields; i++) {
        const Onnx__StringStringEntryProto *entry =
            wire_unknown_message(&scratch, &node->base, i, NODE_METADATA_FIELD,
                                 &onnx__string_string_entry_proto__descriptor);
        if (entry && strcmp(or_empty(entry->key), "pkg.torch.onnx.stack_trace") == 0)
            trace = entry->value;
    }
    const char *location = location_in_trace(pool, or_empty(trace));
    arena_release(&scratch);
    return location;
}
