// Types shared by the drivers of all onnx2rtl packages. docs/driver.md explains them.
//
// Packages of different releases meet in one program, where the first copy of this file wins. So
// what stands inside this guard never changes; additions go after it, under a guard of their own.
#ifndef ONNX2RTL_INTERFACE_1
#define ONNX2RTL_INTERFACE_1

#include <stddef.h>
#include <stdint.h>

typedef enum {
    O2R_OK = 0,
    O2R_PENDING = 1, // from poll: the run has not ended
    O2R_ERROR_ARGUMENT = 2,
    O2R_ERROR_STATE = 3,
    O2R_ERROR_IMAGE_DAMAGED = 4,
    O2R_ERROR_IMAGE_NEWER = 5,
    O2R_ERROR_OTHER_MODEL = 6,
    O2R_ERROR_NO_CORE = 7,
    O2R_ERROR_OTHER_CORE = 8,
    O2R_ERROR_MISSING_UNIT = 9,
    O2R_ERROR_DEVICE_MEMORY = 10,
    O2R_ERROR_HOST_MEMORY = 11,
    O2R_ERROR_BUSY = 12,
    O2R_ERROR_TIMEOUT = 13,
    O2R_ERROR_HUNG = 14,
    O2R_ERROR_BUS_READ = 15,
    O2R_ERROR_BUS_WRITE = 16,
    O2R_ERROR_DESCRIPTOR = 17,
    O2R_ERROR_RANGE = 18,
    O2R_ERROR_ABORTED = 19,
    O2R_ERROR_RESET = 20,
    O2R_ERROR_OPERATOR = 21,
    O2R_ERROR_PLATFORM = 22,
    O2R_ERROR_SELF_TEST = 23,
    O2R_STATUS_LIMIT = 0x7fffffff // keeps the type 32 bits wide under -fshort-enums
} o2r_status;

// Numbered as in ONNX. A bool is one byte, and a float16 is its bits in a uint16_t.
enum {
    O2R_FLOAT32 = 1,
    O2R_UINT8 = 2,
    O2R_INT8 = 3,
    O2R_UINT16 = 4,
    O2R_INT16 = 5,
    O2R_INT32 = 6,
    O2R_INT64 = 7,
    O2R_BOOL = 9,
    O2R_FLOAT16 = 10,
    O2R_FLOAT64 = 11,
    O2R_UINT32 = 12,
    O2R_UINT64 = 13
};

enum { O2R_MAX_RANK = 8 };

// Dense and row-major.
typedef struct {
    int32_t type, rank;
    int64_t dims[O2R_MAX_RANK];
    void *data;
} o2r_tensor;

static inline int64_t o2r_elements(const o2r_tensor *tensor) {
    int64_t elements = 1;
    for (int32_t axis = 0; axis < tensor->rank; axis++)
        elements *= tensor->dims[axis];
    return elements;
}

// A custom operator fills its outputs, which come shaped and allocated, and returns 0. An absent
// optional input has type 0.
typedef int o2r_operator(const o2r_tensor *inputs, int input_count, const o2r_tensor *outputs,
                         int output_count);

enum { O2R_RGB = 0, O2R_BGR = 1, O2R_GREY = 2 };

// A picture of any size, with 8 bits a channel.
typedef struct {
    const uint8_t *pixels;
    int32_t width, height;
    size_t stride_bytes; // from one row to the next; 0 if rows are packed
    int32_t format;
} o2r_frame;

// How the driver reaches one core. Models that share a core share one of these.
typedef struct {
    void *context;
    // A write must come after, and a read before, the memory accesses around it in the program.
    uint32_t (*read_register)(void *context, uint32_t offset);
    void (*write_register)(void *context, uint32_t offset, uint32_t value);
    uint64_t (*microseconds)(void *context); // never goes back
    // NULL to poll. Returns once the interrupt is high or the time is up, and may return sooner.
    void (*wait_for_interrupt)(void *context, uint32_t microseconds);
    // NULL where memory is coherent or uncached. Both return 0 on success.
    int (*flush)(void *context, void *address, size_t bytes); // before the core reads or writes
    int (*invalidate)(void *context, void *address, size_t bytes); // before the processor reads
    const void *user; // the driver's own: the model whose run is under way. Start it at NULL
} o2r_platform;

// Physically contiguous memory that the core can reach.
typedef struct {
    void *address;
    uint64_t bus_address; // a multiple of 4096
    size_t bytes;
} o2r_memory;

// All of it must outlast the model.
typedef struct {
    o2r_platform *platform;
    const void *image; // the package's .img file, aligned to 8 bytes
    size_t image_bytes;
    o2r_memory device;
    void *host; // ordinary memory
    size_t host_bytes;
    uint32_t timeout_ms; // for each start of the core; 0 for a generous one from the estimate
} o2r_setup;

// Summed over the starts of the core in one run.
typedef struct {
    uint64_t starts, cycles;
    uint64_t compute_cycles, activation_wait_cycles, weight_wait_cycles, store_wait_cycles;
} o2r_counters;

// One of the model's inputs or outputs.
typedef struct {
    const char *name;
    o2r_tensor tensor; // no data; a dimension or rank that is known only at run time is -1
    // Its integer form: real = scale * (integer - zero_point). `fixed_type` is 0 if it has none.
    int32_t fixed_type, zero_point;
    double scale;
} o2r_port;

// Set exactly one.
typedef struct {
    const void *values, *fixed;
    const o2r_frame *frame;
} o2r_input;

typedef struct {
    void *values, *fixed; // where to copy the result; either may be NULL
    o2r_tensor result;    // set by the driver; its data lasts until the next start
} o2r_output;

typedef void o2r_printer(void *context, const char *line);

// A package's calls without their types, as NAME_driver: for programs that serve any model.
typedef struct {
    uint64_t host_bytes, device_bytes;
    int32_t input_count, output_count;
    o2r_status (*init)(void **model, const o2r_setup *setup);
    o2r_status (*start)(void *model, const o2r_input *inputs);
    o2r_status (*poll)(void *model);
    o2r_status (*wait)(void *model, o2r_output *outputs);
    o2r_status (*abort)(void *model);
    o2r_status (*self_test)(void *model, const void *answer, size_t answer_bytes,
                            o2r_printer *print, void *context);
    void (*input)(const void *model, int index, o2r_port *port);
    void (*output)(const void *model, int index, o2r_port *port);
    void (*counters)(const void *model, o2r_counters *counters);
    const char *(*message)(const void *model);
    const char *(*status_text)(o2r_status status);
} o2r_driver;

// What `onnx2rtl sim --app` calls in your shared object, under the name o2r_main. 0 is success.
typedef int o2r_application(o2r_platform *platform, o2r_memory memory, int argc, char **argv);

// The bare-metal back end. Fill in all but the last field; hooks other than the clock may be NULL.
typedef struct {
    volatile void *registers;
    uint64_t (*microseconds)(void);
    void (*flush)(void *address, size_t bytes);
    void (*invalidate)(void *address, size_t bytes);
    void (*wait_for_interrupt)(uint32_t microseconds);
    o2r_platform platform;
} o2r_bare_metal;

// The Linux back end. Zero it, and set any of the first four fields that you need.
typedef struct {
    const char *uio;    // such as "uio0"; NULL finds the device named onnx2rtl
    const char *buffer; // a u-dma-buf device; NULL for "udmabuf0"
    const char *root;   // put before /dev and /sys, as in a container; or NULL
    int32_t polls;      // not 0: do not use the interrupt
    o2r_platform platform;
    o2r_memory memory;
    char message[320]; // why opening failed
    union {
        uint64_t alignment;
        unsigned char bytes[128];
    } state;
} o2r_linux;

#endif

#ifndef ONNX2RTL_CLIPPING
#define ONNX2RTL_CLIPPING

enum { O2R_UNKNOWN = -1 };

// The values of one run that did not fit their number range, and how many were looked at.
typedef struct {
    int64_t host_clipped, host_values; // inputs and other tensors that the driver gave to the core
    int64_t core_clipped, core_values; // layers' results; both O2R_UNKNOWN if the core cannot count
} o2r_clipping;

#endif
