#include "codegen/bitstream/flow.h"

#include "base/embedded.h"

#include <stdarg.h>
#include <string.h>

void flow_step(flow *work, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_vformat(work->tools.pool, format, arguments);
    va_end(arguments);
    diag_note(work->tools.log, "step %d of %d: %s", ++work->step, work->step_count, what);
}

void flow_add_product(flow *work, const char *path) {
    *ARENA_PUSH(work->tools.pool, work->products.names, work->products.count) = path;
}

bool flow_has_product(const flow *work, const char *name) {
    for (int i = 0; i < work->products.count; i++)
        if (strcmp(work->products.names[i], name) == 0)
            return true;
    return false;
}

bool flow_unpack(const flow *work, const char *prefix, size_t skipped, const char *folder) {
    const tool_job *tools = &work->tools;
    for (const embedded_file *file = NULL; (file = embedded_next(prefix, file));) {
        text contents = {.pool = tools->pool};
        text_append(&contents, file->bytes, embedded_size(file));
        if (!text_write_in(tools->log, path_join(tools->pool, tools->folder, folder),
                           file->path + skipped, &contents))
            return false;
    }
    return true;
}

bool flow_has_succeeded(const flow *work) {
    const synthesis_result *measured = &work->measured;
    const target *where = work->tools.where;
    return resources_first_excess(&measured->used, &where->device) == RESOURCE_COUNT &&
           !measured->fault &&
           (measured->clock_mhz == 0 || measured->clock_mhz >= where->clock_mhz);
}
