// The driver: runs a package's host graph, and its segments on the core. A package's generated
// source gives these calls their names and types; docs/driver.md says what each does.
#pragma once

#include "runtime/driver/custom.h"
#include "runtime/driver/device.h"
#include "runtime/kernels/interpreter.h"

// The driver's own state, at the start of host memory, with room to align it.
enum { RT_DRIVER_STATE_BYTES = 2048 };

// What the generated source knows about its model.
typedef struct {
    uint64_t interface; // rt_image_interface
    const rt_custom_function *functions;
} rt_binding;

typedef struct {
    rt_image image;
    rt_device device;
    const rt_graph *graph;
    const rt_custom_function *functions;
    void *run_memory; // host memory after the graph; each run starts it afresh
    size_t run_bytes;
    rt_state state;
    bool state_is_whole; // the last run ended well, and the next goes on from it
    bool state_is_new;   // the run under way began a sequence

    bool started;       // there is a result to wait for
    o2r_status outcome; // O2R_PENDING while the core is running
    char message[RT_MESSAGE_BYTES + 120];
    rt_heap heap;
    rt_context context;
    rt_frame frame;
    rt_tensor *inputs, *outputs;
    const void **fixed_inputs; // for each input, the caller's integers or NULL
    rt_image_segment segment;  // the one under way
    int64_t row, rows;         // the chunk's first row, of so many; 0 of 1 if it is not chunked
} rt_driver;

o2r_status rt_driver_init(void **model, const o2r_setup *setup, const rt_binding *binding);
o2r_status rt_driver_start(void *model, const o2r_input *inputs);
// `by_channel` is NULL, or has for each input NULL or its integers as the core stores them.
o2r_status rt_driver_start_with(void *model, const o2r_input *inputs,
                                const void *const *by_channel);
o2r_status rt_driver_poll(void *model);
o2r_status rt_driver_wait(void *model, o2r_output *outputs);
o2r_status rt_driver_wait_with(void *model, o2r_output *outputs, void *const *by_channel);
o2r_status rt_driver_abort(void *model);
o2r_status rt_driver_reset_state(void *model);
void rt_driver_input(const void *model, int index, o2r_port *port);
void rt_driver_output(const void *model, int index, o2r_port *port);
o2r_status rt_driver_scales(const void *model, bool of_output, int index, double *scales,
                            double *offsets);
void rt_driver_counters(const void *model, o2r_counters *counters);
void rt_driver_clipping(const void *model, o2r_clipping *clipping);
const char *rt_driver_message(const void *model);
const char *rt_driver_status_text(o2r_status status);

o2r_status rt_driver_self_test(void *model, const void *answer, size_t answer_bytes,
                               o2r_printer *print, void *context);
// Its last part alone, which is all that a replay of the core (platform/replay.h) can serve.
o2r_status rt_driver_host_test(void *model, const void *answer, size_t answer_bytes,
                               o2r_printer *print, void *context);
