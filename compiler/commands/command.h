// A command is a table row: its flags, its help and its function. commands.def lists them. The
// command line, the C library and Python all work from these rows, and name no flag themselves.
#pragma once

#include "compiler/compiler.h"
#include "compiler/libonnx2rtl.h"

typedef enum {
    STATUS_OK = ONNX2RTL_OK,
    STATUS_FAILED = ONNX2RTL_FAILED,
    STATUS_USAGE = ONNX2RTL_USAGE
} exit_status;

typedef onnx2rtl_flag flag;
typedef struct command command;

// What a command gives to a program, beside the text that it prints.
typedef struct {
    const char *json; // its report
    written_outputs outputs;
} command_result;

// A request, sorted by flag. The pool lasts until the results have been read.
typedef struct {
    const command *command;
    arena *pool;
    diag *log;
    name_list operands;
    name_list *values; // one list for each of the command's flags
    const compiler_context *context;
    void (*print)(void *state, const char *piece); // gets the context's state
    const package *loaded;                         // what the first operand names, or NULL
    bool keeps_outputs;                            // they may stay in memory
    command_result *result;
} invocation;

struct command {
    const char *name;
    const char *operands; // as --help shows them, such as "MODEL.onnx"
    int least_operands;
    int most_operands;
    const char *summary; // one line, with no full stop
    const char *details; // more for --help, such as an example; or NULL
    const flag *flags;
    const char *activity; // for progress, such as "simulating"
    bool gives_arrays;    // --output is then not required of a caller that keeps them
    exit_status (*run)(const invocation *call);
};

#define INPUT_FLAG                                                                                 \
    {                                                                                              \
        .name = "input", .value = "[NAME=]PATH",                                                   \
        .help = "samples: arrays, images or a folder of them", .repeats = true                     \
    }

int flag_count(const command *chosen);

// `name` must be in the command's table.
name_list flag_values(const invocation *call, const char *name);
const char *flag_value(const invocation *call, const char *name); // NULL if not given
bool flag_given(const invocation *call, const char *name);

// These keep the default if the flag is absent. After a failure, return STATUS_USAGE.
bool flag_integer(const invocation *call, const char *name, int64_t least, int64_t most,
                  int64_t *value);
bool flag_real(const invocation *call, const char *name, double *value);
bool flag_choice(const invocation *call, const char *name, const char *const *choices, int *index);

exit_status usage_error(const invocation *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline exit_status status_of(bool ok) {
    return ok ? STATUS_OK : STATUS_FAILED;
}

void command_print(const invocation *call, const text *out);

// Records a report as the result's JSON, and prints it if --json is given, or else `plain`.
void command_report(const invocation *call, const text *plain, const text *json);

// Lists the files that were written, or passes on the arrays that were kept.
void command_give_outputs(const invocation *call, const written_outputs *outputs);

// The package that the first operand names. End with command_close_package if this succeeds.
bool command_open_package(const invocation *call, package *contents);
void command_close_package(const invocation *call, package *contents);
