// libonnx2rtl: the onnx2rtl compiler as a library. `man 3 libonnx2rtl` has an example.
//
// A request names one of the command line's verbs and gives its flags, so all that the program can
// do is here. Memory may stand in for any file that a verb reads, and for the arrays that it
// writes.
//
// The library never exits, prints or forks. Each session serves one thread at a time, and several
// sessions may work at once.
#ifndef LIBONNX2RTL_H
#define LIBONNX2RTL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ONNX2RTL_API __attribute__((visibility("default")))

typedef struct onnx2rtl_session onnx2rtl_session; // makes calls, and owns the last one's results
typedef struct onnx2rtl_package onnx2rtl_package; // a package's folder, read once for many calls

typedef enum {
    ONNX2RTL_OK = 0,
    ONNX2RTL_FAILED = 1, // bad input, or a failed check
    ONNX2RTL_USAGE = 2,  // an unknown verb or flag, or a value that a flag does not take
    ONNX2RTL_CANCELLED = 3,
    ONNX2RTL_OUT_OF_MEMORY = 4,
    ONNX2RTL_BUG = 5 // one of the library's own assertions failed
} onnx2rtl_status;

// The types of arrays are numbered as in ONNX's TensorProto.
typedef enum {
    ONNX2RTL_FILE = 0, // no array, but the contents of a file
    ONNX2RTL_FLOAT32 = 1,
    ONNX2RTL_UINT8 = 2,
    ONNX2RTL_INT8 = 3,
    ONNX2RTL_UINT16 = 4,
    ONNX2RTL_INT16 = 5,
    ONNX2RTL_INT32 = 6,
    ONNX2RTL_INT64 = 7,
    ONNX2RTL_BOOL = 9,
    ONNX2RTL_FLOAT16 = 10,
    ONNX2RTL_FLOAT64 = 11,
    ONNX2RTL_UINT32 = 12,
    ONNX2RTL_UINT64 = 13
} onnx2rtl_type;

// An array in row-major order, or the contents of a file.
typedef struct {
    const char *name; // going in, the path that it stands for; coming out, the output's name
    const void *bytes;
    size_t length; // in bytes
    onnx2rtl_type type;
    int rank;
    const int64_t *shape;
} onnx2rtl_data;

typedef struct {
    const char *flag;          // without dashes, such as "calib"; NULL for an operand
    const char *value;         // as on the command line; NULL for a switch, or for the data's name
    const onnx2rtl_data *data; // or NULL; it is read during the call, and not kept
} onnx2rtl_argument;

typedef struct {
    const char *verb;
    const onnx2rtl_argument *arguments;
    size_t argument_count;
    const onnx2rtl_package *package; // or NULL; it stands for the first operand
    bool keeps_outputs;              // without the flag "output", arrays then stay in memory
    // Starts a small process that removes half-written outputs even if this one is killed.
    bool uses_janitor;
} onnx2rtl_request;

typedef enum { ONNX2RTL_ERROR, ONNX2RTL_WARNING, ONNX2RTL_NOTE } onnx2rtl_level;

typedef struct {
    onnx2rtl_level level;
    const char *text;
    const char *node; // the name of the model's node that it is about, or NULL
} onnx2rtl_message;

typedef struct {
    onnx2rtl_data array;
    int index;      // among the model's outputs
    int64_t sample; // -1; or, where the sizes of a stack's outputs depend on the data, its sample
} onnx2rtl_output;

// It lasts until the session's next call. A call that fails may still have a report.
typedef struct {
    const char *error;      // the first error's text, or NULL
    const char *error_node; // and its node, or NULL
    const onnx2rtl_message *messages;
    size_t message_count;
    const char *text; // what the command line prints, or ""
    const char *json; // the verb's report, such as report.json or sim.json; or NULL
    const onnx2rtl_output *outputs;
    size_t output_count;
} onnx2rtl_result;

// Any may be NULL. They may run on the library's own threads, but never two at once, and what they
// are given lasts only until they return. One that returns false cancels the call.
typedef struct {
    bool (*message)(void *state, const onnx2rtl_message *message);
    bool (*print)(void *state, const char *text); // each piece of the result's text
    // `total` counts samples, or is 0 where the activity has no measure.
    bool (*progress)(void *state, const char *activity, double done, int64_t total);
    void *state;
} onnx2rtl_callbacks;

ONNX2RTL_API const char *onnx2rtl_version(void);

// `callbacks` is copied, and may be NULL. Gives NULL if memory has run out.
ONNX2RTL_API onnx2rtl_session *onnx2rtl_create(const onnx2rtl_callbacks *callbacks);
ONNX2RTL_API void onnx2rtl_destroy(onnx2rtl_session *session); // NULL is allowed

ONNX2RTL_API onnx2rtl_status onnx2rtl_call(onnx2rtl_session *session,
                                           const onnx2rtl_request *request);
ONNX2RTL_API const onnx2rtl_result *onnx2rtl_last_result(const onnx2rtl_session *session);

// Stops the call under way, or else the next. Safe from any thread, and from a signal handler.
ONNX2RTL_API void onnx2rtl_cancel(onnx2rtl_session *session);

// The package outlives the session, and several threads may use it at once. NULL after a failure.
ONNX2RTL_API onnx2rtl_status onnx2rtl_load(onnx2rtl_session *session, const char *folder,
                                           onnx2rtl_package **loaded);
ONNX2RTL_API void onnx2rtl_unload(onnx2rtl_package *loaded); // NULL is allowed

typedef struct {
    const char *name;  // without dashes; NULL ends a table
    const char *value; // what the help calls its argument, such as "DIR"; NULL for a switch
    const char *help;
    char letter; // the short form, or 0
    bool required;
    bool repeats;
} onnx2rtl_flag;

typedef struct {
    const char *name;
    const char *operands; // as the help shows them, such as "MODEL.onnx"
    int least_operands;
    int most_operands;
    const char *summary; // one line, with no full stop
    const char *details; // more for the help, such as an example; or NULL
    const onnx2rtl_flag *flags;
    int flag_count;
} onnx2rtl_verb;

// Describes the verbs, counted from 0. False past the last.
ONNX2RTL_API bool onnx2rtl_describe(int index, onnx2rtl_verb *verb);

#ifdef __cplusplus
}
#endif

#endif
