// Bring-up: checks the core against the known answer one layer at a time, then whole segments, in
// which layers overlap, and last the whole model through the driver.
#include "runtime/driver/driver.h"
#include "runtime/driver/known_answer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    rt_driver *driver;
    o2r_printer *print;
    void *context;
} self_test;

__attribute__((format(printf, 2, 3))) static void say(const self_test *test, const char *format,
                                                      ...) {
    char line[RT_MESSAGE_BYTES * 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *letter = line; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == 0x7f)
            *letter = '?';
    if (test->print)
        test->print(test->context, line);
}

static void say_counters(const self_test *test, const char *kind, int number, const char *name) {
    const o2r_counters *c = &test->driver->device.counters;
    say(test, "%-7s %4d %11llu %11llu %11llu %11llu %11llu  %.100s", kind, number,
        (unsigned long long)c->cycles, (unsigned long long)c->compute_cycles,
        (unsigned long long)c->activation_wait_cycles, (unsigned long long)c->weight_wait_cycles,
        (unsigned long long)c->store_wait_cycles, name);
}

// Fills the work area with a pattern, so that nothing can pass on what an earlier run left there.
static o2r_status load_pass(rt_device *device, const rt_known_pass *pass) {
    int64_t bytes = device->image->work_bytes;
    rt_transfer all = {.rank = 1, .dims = {bytes}, .device_strides = {1}, .storage_bits = 8};
    o2r_status status = rt_device_claim(device);
    if (status != O2R_OK)
        return status;
    memset(device->work, 0x5a, (size_t)bytes);
    rt_answer_place(pass, device->image, false, device->work);
    return rt_device_flush(device, &all);
}

static o2r_status run_layers(rt_device *device, int first, int count, bool mirrored) {
    device->counters = (o2r_counters){0};
    rt_device_start(device, first, count, mirrored);
    return rt_device_finish(device, true);
}

static o2r_status compare_view(const rt_device *device, const rt_transfer *view,
                               uint64_t expected) {
    o2r_status status = rt_device_invalidate(device, view);
    if (status == O2R_OK && rt_transfer_checksum(view, device->work) != expected)
        return O2R_ERROR_SELF_TEST;
    return status;
}

static o2r_status check_each_layer(const self_test *test, const rt_known_pass *pass) {
    rt_device *device = &test->driver->device;
    rt_words checksums = pass->checksums;
    o2r_status status = load_pass(device, pass);
    for (int i = 0; status == O2R_OK && i < pass->segment.layer_count; i++) {
        int number = pass->segment.first_layer + i;
        rt_image_layer layer = rt_image_layer_at(device->image, number);
        status = run_layers(device, number, 1, true);
        if (status == O2R_OK) {
            say_counters(test, "layer", number, layer.name);
            status = compare_view(device, &layer.output, rt_next_word(&checksums));
        }
        if (status != O2R_OK)
            say(test, "FAILED at layer %d '%.100s'", number, layer.name);
    }
    return status;
}

static uint64_t dense_checksum(rt_block values) {
    rt_transfer dense = {.rank = 1,
                         .dims = {(int64_t)(values.length / sizeof(int16_t))},
                         .device_strides = {1},
                         .storage_bits = 16};
    return rt_transfer_checksum(&dense, values.bytes);
}

static o2r_status check_whole_segment(const self_test *test, const rt_known_pass *pass) {
    rt_device *device = &test->driver->device;
    const rt_image_segment *segment = &pass->segment;
    o2r_status status = load_pass(device, pass);
    if (status == O2R_OK)
        status = run_layers(device, segment->first_layer, segment->layer_count, false);
    if (status == O2R_OK)
        say_counters(test, "segment", pass->index, "");
    rt_words values = pass->values;
    for (int i = 0; status == O2R_OK && i < segment->input_count + segment->output_count; i++) {
        rt_block recorded = rt_next_block(&values);
        rt_transfer view = rt_image_transfer_at(device->image, segment->first_transfer + i).copy;
        if (i >= segment->input_count)
            status = compare_view(device, &view, dense_checksum(recorded));
    }
    if (status != O2R_OK)
        say(test, "FAILED in segment %d as a whole, though each of its layers passed alone",
            pass->index);
    return status;
}

static o2r_status check_core(const self_test *test, rt_words passes) {
    say(test, "%24s %11s %11s %11s %11s", "cycles", "computing", "wait: input", "weights",
        "stores");
    o2r_status status = O2R_OK;
    rt_known_pass pass;
    while (status == O2R_OK && rt_answer_next_pass(&passes, &test->driver->image, &pass)) {
        status = check_each_layer(test, &pass);
        if (status == O2R_OK)
            status = check_whole_segment(test, &pass);
    }
    return status;
}

static o2r_status check_output(const self_test *test, int index, const rt_tensor *known) {
    const rt_graph *graph = test->driver->graph;
    const rt_tensor *actual = &test->driver->outputs[index];
    const char *name = rt_port_value(graph, graph->input_count + index)->name;
    if (actual->type != known->type || !rt_same_shape(actual, known)) {
        say(test, "FAILED: output '%.100s' is %s, not %s", name, rt_shape_text(actual).text,
            rt_shape_text(known).text);
        return O2R_ERROR_SELF_TEST;
    }
    int64_t wrong = rt_answer_first_difference(actual, known);
    if (wrong >= 0) {
        say(test, "FAILED: element %lld of output '%.100s' is %g, not %g", (long long)wrong, name,
            rt_get_real(actual, wrong), rt_get_real(known, wrong));
        return O2R_ERROR_SELF_TEST;
    }
    size_t bytes = (size_t)rt_bytes(known);
    bool exact = bytes == 0 || memcmp(actual->data, known->data, bytes) == 0;
    say(test, "output '%.100s' (%s) matches %s", name, rt_shape_text(known).text,
        exact ? "to the bit" : "within rounding");
    return O2R_OK;
}

static o2r_status run_known_inputs(rt_driver *driver, rt_words words) {
    // The list of inputs borrows the start of the memory that runs use.
    size_t borrowed = (size_t)driver->graph->input_count * sizeof(o2r_input);
    o2r_input *inputs = driver->run_memory;
    if (borrowed > driver->run_bytes)
        return O2R_ERROR_HOST_MEMORY;
    for (int i = 0; i < driver->graph->input_count; i++) {
        rt_tensor known = rt_answer_next_tensor(&words);
        const rt_tensor *declared = &rt_port_value(driver->graph, i)->tensor;
        if (words.failed || known.type != declared->type || !rt_same_shape(&known, declared))
            return O2R_ERROR_IMAGE_DAMAGED;
        inputs[i] = (o2r_input){.values = known.data};
    }
    driver->run_memory = (char *)inputs + borrowed;
    driver->run_bytes -= borrowed;
    o2r_status status = rt_driver_start(driver, inputs);
    driver->run_memory = inputs;
    driver->run_bytes += borrowed;
    return status == O2R_OK ? rt_driver_wait(driver, NULL) : status;
}

static o2r_status check_model(const self_test *test, rt_known_answer *answer) {
    o2r_status status = run_known_inputs(test->driver, answer->inputs);
    if (status == O2R_ERROR_OPERATOR)
        say(test, "FAILED: %s", test->driver->message);
    for (int i = 0; status == O2R_OK && i < test->driver->graph->output_count; i++) {
        rt_tensor known = rt_answer_next_tensor(&answer->outputs);
        status = answer->outputs.failed ? O2R_ERROR_IMAGE_DAMAGED : check_output(test, i, &known);
    }
    return status;
}

static o2r_status test(const self_test *run, const void *bytes, size_t length, bool with_core) {
    if (!run->driver)
        return O2R_ERROR_ARGUMENT;
    rt_known_answer answer;
    o2r_status status = rt_answer_open(&answer, &run->driver->image, bytes, length);
    if (status != O2R_OK)
        say(run, "FAILED to read the known answer; it must be the .test file of this very image");
    // The known answer is for the start of a sequence, and leaves its own state behind.
    if (status == O2R_OK)
        status = rt_driver_reset_state(run->driver);
    if (status == O2R_OK && with_core)
        status = check_core(run, answer.passes);
    if (status == O2R_OK) {
        status = check_model(run, &answer);
        run->driver->state_is_whole = false;
    }
    say(run, "%s", status == O2R_OK ? "self-test passed" : rt_driver_status_text(status));
    return status;
}

o2r_status rt_driver_self_test(void *model, const void *answer, size_t answer_bytes,
                               o2r_printer *print, void *context) {
    return test(&(self_test){model, print, context}, answer, answer_bytes, true);
}

o2r_status rt_driver_host_test(void *model, const void *answer, size_t answer_bytes,
                               o2r_printer *print, void *context) {
    return test(&(self_test){model, print, context}, answer, answer_bytes, false);
}
