#include "runtime/graph/status.h"

#include <stdarg.h>
#include <stdio.h>

void rt_set_error(rt_error *error, rt_status status, const char *format, ...) {
    error->status = status;
    error->node = NULL;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
