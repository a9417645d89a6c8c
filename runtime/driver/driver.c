#include "runtime/driver/driver.h"

#include "runtime/driver/ports.h"
#include "runtime/graph/graph_file.h"
#include "runtime/kernels/state.h"

#include <stdio.h>
#include <string.h>

_Static_assert(sizeof(rt_driver) + RT_ALIGNMENT <= RT_DRIVER_STATE_BYTES, "the state must fit");

const char *rt_driver_status_text(o2r_status status) {
    static const char *const texts[] = {
        [O2R_OK] = "success",
        [O2R_PENDING] = "the run has not ended",
        [O2R_ERROR_ARGUMENT] = "an argument is missing, misaligned or not allowed",
        [O2R_ERROR_STATE] = "no run has been started",
        [O2R_ERROR_IMAGE_DAMAGED] = "the image is damaged or incomplete",
        [O2R_ERROR_IMAGE_NEWER] = "the image is of a newer format than this driver",
        [O2R_ERROR_OTHER_MODEL] = "the image is for a model with other inputs or outputs",
        [O2R_ERROR_NO_CORE] = "no onnx2rtl core answers; check the bitstream and the address",
        [O2R_ERROR_OTHER_CORE] = "the image was compiled for another core; see compile --core",
        [O2R_ERROR_MISSING_UNIT] = "the core lacks a unit that the model needs",
        [O2R_ERROR_DEVICE_MEMORY] = "device memory is too small, unaligned, or out of reach",
        [O2R_ERROR_HOST_MEMORY] = "host memory ran out; give the driver a larger block",
        [O2R_ERROR_BUSY] = "a run is under way on this core",
        [O2R_ERROR_TIMEOUT] = "the core did not finish in time, and was stopped",
        [O2R_ERROR_HUNG] = "the core cannot stop, since its bus does not answer; reset both",
        [O2R_ERROR_BUS_READ] = "the bus answered a read with an error",
        [O2R_ERROR_BUS_WRITE] = "the bus answered a write with an error",
        [O2R_ERROR_DESCRIPTOR] = "the core read a damaged descriptor from device memory",
        [O2R_ERROR_RANGE] = "the core refused a transfer outside its own memory",
        [O2R_ERROR_ABORTED] = "the run was aborted",
        [O2R_ERROR_RESET] = "the core was reset during the run",
        [O2R_ERROR_OPERATOR] = "an operator on the host failed",
        [O2R_ERROR_PLATFORM] = "the platform back end failed",
        [O2R_ERROR_SELF_TEST] = "the self-test's result differs from the known answer",
    };
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "an unknown status";
}

static bool setup_is_complete(const o2r_setup *setup) {
    return setup && setup->platform && setup->platform->read_register &&
           setup->platform->write_register && setup->platform->microseconds && setup->image &&
           (uintptr_t)setup->image % RT_WORD_BYTES == 0 && setup->host;
}

static o2r_status read_graph(rt_driver *driver, const o2r_setup *setup) {
    rt_heap_start(&driver->heap, (char *)setup->host + RT_DRIVER_STATE_BYTES,
                  setup->host_bytes - RT_DRIVER_STATE_BYTES);
    rt_allocator allocator = rt_heap_allocator(&driver->heap);
    const rt_block *stored = &driver->image.graph;
    driver->graph =
        rt_graph_read(stored->bytes, stored->length, &allocator, &driver->context.error);
    if (!driver->graph && driver->context.error.status == RT_ERROR_MEMORY)
        return O2R_ERROR_HOST_MEMORY;
    if (!driver->graph || !rt_image_fits_graph(&driver->image, driver->graph))
        return O2R_ERROR_IMAGE_DAMAGED;
    rt_context lasting = {.allocator = allocator};
    int64_t bytes = rt_state_bytes(driver->graph);
    driver->state = (rt_state){bytes ? rt_allocate(&lasting, bytes, 1, &lasting.error) : NULL,
                               bytes, .has_device = true};
    if (bytes && !driver->state.values)
        return O2R_ERROR_HOST_MEMORY;
    driver->run_memory = driver->heap.base + driver->heap.top_bytes;
    driver->run_bytes = driver->heap.capacity_bytes - driver->heap.top_bytes;
    return O2R_OK;
}

o2r_status rt_driver_init(void **model, const o2r_setup *setup, const rt_binding *binding) {
    if (model)
        *model = NULL;
    if (!model || !setup_is_complete(setup))
        return O2R_ERROR_ARGUMENT;
    if (setup->host_bytes < RT_DRIVER_STATE_BYTES)
        return O2R_ERROR_HOST_MEMORY;
    rt_driver *driver = (void *)((char *)setup->host + -(uintptr_t)setup->host % RT_ALIGNMENT);
    *driver = (rt_driver){.functions = binding->functions};
    o2r_status status = rt_image_open(&driver->image, setup->image, setup->image_bytes);
    if (status == O2R_OK)
        status = read_graph(driver, setup);
    if (status == O2R_OK && rt_image_interface(&driver->image, driver->graph) != binding->interface)
        status = O2R_ERROR_OTHER_MODEL;
    if (status == O2R_OK)
        status = rt_device_open(&driver->device, setup, &driver->image);
    if (status == O2R_OK)
        *model = driver;
    return status;
}

static o2r_status fail(rt_driver *driver, o2r_status status) {
    snprintf(driver->message, sizeof driver->message, "%s", rt_driver_status_text(status));
    return status;
}

static o2r_status fail_on_host(rt_driver *driver) {
    const rt_error *error = &driver->context.error;
    if (error->status == RT_ERROR_MEMORY)
        return fail(driver, O2R_ERROR_HOST_MEMORY);
    snprintf(driver->message, sizeof driver->message, "node '%.100s': %s",
             error->node ? error->node->name : "", error->message);
    return O2R_ERROR_OPERATOR;
}

static rt_type fixed_type(const rt_driver *driver) {
    return driver->image.activation_bits == 8 ? RT_INT8 : RT_INT16;
}

static int64_t chunk_start(const rt_driver *driver, const rt_tensor *tensor) {
    return driver->row ? driver->row * rt_elements_between(tensor, 1, tensor->rank) : 0;
}

static const void *fixed_values_of(const rt_driver *driver, int value) {
    for (int i = 0; i < driver->graph->input_count; i++)
        if (driver->graph->inputs[i] == value)
            return driver->fixed_inputs[i];
    return NULL;
}

// What lies past the end of a tensor is read as zeros.
static o2r_status clear_on_device(const rt_driver *driver, const rt_transfer *state) {
    rt_transfer_in(state, &(rt_tensor){.type = RT_FLOAT32, .rank = 1}, 0, driver->device.work);
    return rt_device_flush(&driver->device, state);
}

static o2r_status start_chunk(rt_driver *driver) {
    const rt_image_segment *segment = &driver->segment;
    o2r_status status = rt_device_claim(&driver->device);
    for (int i = 0; status == O2R_OK && i < segment->input_count; i++) {
        rt_image_transfer input = rt_image_transfer_at(&driver->image, segment->first_transfer + i);
        rt_tensor host = *driver->frame.call.inputs[input.port];
        if (input.stays) {
            status = driver->state_is_new ? clear_on_device(driver, &input.copy) : O2R_OK;
            continue;
        }
        if (fixed_values_of(driver, driver->frame.call.node->inputs[input.port])) {
            host.type = fixed_type(driver);
            input.copy = rt_transfer_unscaled(input.copy);
        }
        o2r_clipping *clipping = &driver->device.clipping;
        clipping->host_clipped +=
            rt_transfer_in(&input.copy, &host, chunk_start(driver, &host), driver->device.work);
        clipping->host_values += rt_transfer_elements(&input.copy);
        status = rt_device_flush(&driver->device, &input.copy);
    }
    if (status == O2R_OK && segment->layer_count > 0)
        rt_device_start_segment(&driver->device, (int)driver->frame.call.node->attributes.index,
                                segment);
    return status;
}

static o2r_status finish_chunk(rt_driver *driver, bool block) {
    const rt_image_segment *segment = &driver->segment;
    o2r_status status = segment->layer_count ? rt_device_finish(&driver->device, block) : O2R_OK;
    for (int i = 0; status == O2R_OK && i < segment->output_count; i++) {
        rt_image_transfer output = rt_image_transfer_at(
            &driver->image, segment->first_transfer + segment->input_count + i);
        if (output.stays)
            continue;
        const rt_tensor *host = &driver->frame.call.outputs[output.port];
        status = rt_device_invalidate(&driver->device, &output.copy);
        if (host->data)
            rt_transfer_out(&output.copy, driver->device.work, host, chunk_start(driver, host));
    }
    if (status == O2R_OK)
        driver->row += segment->chunk_rows ? segment->chunk_rows : 1;
    return status;
}

static bool open_segment(rt_driver *driver) {
    const rt_call *call = &driver->frame.call;
    if (!rt_open_node(&driver->frame))
        return false;
    driver->segment = rt_image_segment_at(&driver->image, (int)call->node->attributes.index);
    driver->row = 0;
    driver->rows = driver->segment.chunk_rows ? call->inputs[0]->dims[0] : 1;
    for (int i = 1; driver->segment.chunk_rows && i < call->node->input_count; i++)
        if (call->inputs[i] && call->inputs[i]->dims[0] != driver->rows)
            return rt_fail(call->error, RT_ERROR_SHAPE, "its inputs must have as many rows");
    return true;
}

// Runs host nodes until the core has been given work (O2R_PENDING) or the graph has ended.
static o2r_status run_to_next_chunk(rt_driver *driver) {
    rt_frame *frame = &driver->frame;
    while (driver->row >= driver->rows) {
        if (frame->node_is_open && !rt_close_node(frame))
            return fail_on_host(driver);
        if (frame->next_node == driver->graph->node_count) {
            driver->state_is_whole = rt_finish(frame, driver->outputs);
            return driver->state_is_whole ? O2R_OK : fail_on_host(driver);
        }
        bool is_segment = driver->graph->nodes[frame->next_node].op == RT_OP_SEGMENT;
        if (is_segment ? !open_segment(driver) : !rt_step(frame))
            return fail_on_host(driver);
    }
    o2r_status status = start_chunk(driver);
    return status == O2R_OK ? O2R_PENDING : fail(driver, status);
}

static o2r_status advance(rt_driver *driver, bool block) {
    while (driver->outcome == O2R_PENDING) {
        o2r_status status = finish_chunk(driver, block);
        if (status == O2R_PENDING)
            break;
        driver->outcome = status == O2R_OK ? run_to_next_chunk(driver) : fail(driver, status);
    }
    return driver->outcome;
}

static o2r_status refuse_input(rt_driver *driver, int index, const char *reason) {
    snprintf(driver->message, sizeof driver->message, "input '%.100s': %s",
             rt_port_value(driver->graph, index)->name, reason);
    return O2R_ERROR_ARGUMENT;
}

// Between a port's values and its integer form of one scale.
static rt_transfer fixed_form(const rt_driver *driver, const rt_image_port *port,
                              int64_t elements) {
    return (rt_transfer){.rank = 1,
                         .dims = {elements},
                         .host_strides = {1},
                         .device_strides = {1},
                         .scale = port->scale,
                         .zero_point = port->zero_point,
                         .value_bits = driver->image.activation_bits,
                         .storage_bits = driver->image.activation_bits};
}

static o2r_status bind_input(rt_driver *driver, int index, const o2r_input *input,
                             const void *by_channel) {
    rt_image_port port = rt_image_port_at(&driver->image, index);
    rt_tensor *tensor = &driver->inputs[index];
    rt_error *error = &driver->context.error;
    *tensor = rt_port_value(driver->graph, index)->tensor;
    int given = !!input->values + !!input->fixed + !!input->frame + !!by_channel;
    if (given > 1 || (given == 0 && rt_elements(tensor) > 0))
        return refuse_input(driver, index, "give exactly one of its values, integers or a frame");
    if (input->fixed && port.scale == 0)
        return refuse_input(driver, index, "it has no integer form");
    if (by_channel && !rt_port_has_channel_form(&driver->image, driver->graph, index))
        return refuse_input(driver, index, "it has no integer form by channel");
    driver->fixed_inputs[index] = NULL;
    if (input->fixed && port.converts) {
        if (!rt_allocate_tensor(&driver->context, tensor, error))
            return fail_on_host(driver);
        rt_transfer form = fixed_form(driver, &port, rt_elements(tensor));
        rt_transfer_out(&form, input->fixed, tensor, 0);
        return O2R_OK;
    }
    // Only segments read the core's own integers, and start_chunk corrects their type.
    const void *integers = driver->fixed_inputs[index] = by_channel ? by_channel : input->fixed;
    tensor->data = (void *)(integers ? integers : input->values);
    if (!input->frame)
        return O2R_OK;

    const o2r_frame *given_frame = input->frame;
    rt_picture frame = {given_frame->pixels, given_frame->width, given_frame->height,
                        given_frame->stride_bytes, (rt_pixel_format)given_frame->format};
    if (!frame.pixels || given_frame->format < O2R_RGB || given_frame->format > O2R_GREY)
        return refuse_input(driver, index, "the frame has no pixels, or an unknown format");
    if (!rt_allocate_tensor(&driver->context, tensor, error))
        return fail_on_host(driver);
    return rt_preprocess(&port.preprocessing, &frame, tensor, error)
               ? O2R_OK
               : refuse_input(driver, index, error->message);
}

static o2r_status begin_run(rt_driver *driver, const o2r_input *inputs,
                            const void *const *by_channel) {
    const rt_graph *graph = driver->graph;
    rt_context *context = &driver->context;
    rt_heap_start(&driver->heap, driver->run_memory, driver->run_bytes);
    *context = (rt_context){
        .allocator = rt_heap_allocator(&driver->heap),
        .hooks = {.custom = rt_call_custom, .state = (void *)driver->functions},
        .state = driver->state,
    };
    driver->device.counters = (o2r_counters){0};
    driver->device.clipping = (o2r_clipping){0};
    driver->message[0] = 0;
    driver->row = driver->rows = 0;
    int ports = graph->input_count + graph->output_count;
    driver->inputs = rt_allocate(context, ports + 1, sizeof(rt_tensor), &context->error);
    driver->fixed_inputs = rt_allocate(context, ports + 1, sizeof(void *), &context->error);
    if (!driver->inputs || !driver->fixed_inputs)
        return fail_on_host(driver);
    driver->outputs = driver->inputs + graph->input_count;
    for (int i = 0; i < graph->input_count; i++) {
        o2r_status status = bind_input(driver, i, &inputs[i], by_channel ? by_channel[i] : NULL);
        if (status != O2R_OK)
            return status;
    }
    driver->state_is_new = !driver->state_is_whole;
    driver->state_is_whole = false;
    if (driver->state_is_new && driver->state.bytes)
        memset(driver->state.values, 0, (size_t)driver->state.bytes);
    return rt_begin(&driver->frame, context, graph, driver->inputs) ? run_to_next_chunk(driver)
                                                                    : fail_on_host(driver);
}

o2r_status rt_driver_start(void *model, const o2r_input *inputs) {
    return rt_driver_start_with(model, inputs, NULL);
}

o2r_status rt_driver_start_with(void *model, const o2r_input *inputs,
                                const void *const *by_channel) {
    rt_driver *driver = model;
    if (!driver)
        return O2R_ERROR_ARGUMENT;
    if (!inputs && driver->graph->input_count > 0)
        return fail(driver, O2R_ERROR_ARGUMENT);
    if (driver->device.platform->user)
        return fail(driver, O2R_ERROR_BUSY);
    driver->started = true;
    driver->outcome = begin_run(driver, inputs, by_channel);
    return driver->outcome == O2R_PENDING ? O2R_OK : driver->outcome;
}

static o2r_status follow_run(rt_driver *driver, bool block) {
    if (!driver)
        return O2R_ERROR_ARGUMENT;
    return driver->started ? advance(driver, block) : fail(driver, O2R_ERROR_STATE);
}

o2r_status rt_driver_poll(void *model) {
    return follow_run(model, false);
}

static o2r_status deliver(rt_driver *driver, int index, o2r_output *output, void *by_channel) {
    const rt_tensor *result = &driver->outputs[index];
    int number = driver->graph->input_count + index;
    rt_image_port port = rt_image_port_at(&driver->image, number);
    int64_t elements = rt_elements(result);
    bool sized = rt_same_shape(result, &rt_port_value(driver->graph, number)->tensor);
    if (((output->values || output->fixed) && !sized) || (output->fixed && port.scale == 0) ||
        (by_channel && !rt_port_has_channel_form(&driver->image, driver->graph, number)))
        return fail(driver, O2R_ERROR_ARGUMENT);
    output->result = rt_export_tensor(result);
    if (output->values && elements > 0)
        memmove(output->values, result->data, (size_t)rt_bytes(result));
    // Where the result came from these very integers, rounding finds them again.
    rt_transfer form = fixed_form(driver, &port, elements);
    if (output->fixed)
        rt_transfer_in(&form, result, 0, output->fixed);
    if (by_channel)
        rt_port_integers(&driver->image, driver->graph, number, result, by_channel);
    return O2R_OK;
}

o2r_status rt_driver_wait(void *model, o2r_output *outputs) {
    return rt_driver_wait_with(model, outputs, NULL);
}

o2r_status rt_driver_wait_with(void *model, o2r_output *outputs, void *const *by_channel) {
    rt_driver *driver = model;
    o2r_status status = follow_run(driver, true);
    for (int i = 0; status == O2R_OK && outputs && i < driver->graph->output_count; i++)
        status = deliver(driver, i, &outputs[i], by_channel ? by_channel[i] : NULL);
    return status;
}

o2r_status rt_driver_abort(void *model) {
    rt_driver *driver = model;
    if (!driver)
        return O2R_ERROR_ARGUMENT;
    o2r_status status = rt_device_abort(&driver->device);
    if (driver->outcome == O2R_PENDING || status != O2R_OK)
        driver->outcome = fail(driver, status == O2R_OK ? O2R_ERROR_ABORTED : status);
    return status;
}

o2r_status rt_driver_reset_state(void *model) {
    rt_driver *driver = model;
    if (!driver)
        return O2R_ERROR_ARGUMENT;
    if (driver->outcome == O2R_PENDING)
        return fail(driver, O2R_ERROR_BUSY);
    driver->state_is_whole = false;
    return O2R_OK;
}

static void describe(const rt_driver *driver, int number, o2r_port *port) {
    const rt_value *value = rt_port_value(driver->graph, number);
    rt_image_port stored = rt_image_port_at(&driver->image, number);
    *port = (o2r_port){.name = value->name,
                       .tensor = rt_export_tensor(&value->tensor),
                       .fixed_type = stored.scale != 0 ? (int32_t)fixed_type(driver) : 0,
                       .zero_point = stored.zero_point,
                       .scale = stored.scale};
    port->tensor.data = NULL;
}

void rt_driver_input(const void *model, int index, o2r_port *port) {
    const rt_driver *driver = model;
    *port = (o2r_port){0};
    if (driver && index >= 0 && index < driver->graph->input_count)
        describe(driver, index, port);
}

void rt_driver_output(const void *model, int index, o2r_port *port) {
    const rt_driver *driver = model;
    *port = (o2r_port){0};
    if (driver && index >= 0 && index < driver->graph->output_count)
        describe(driver, driver->graph->input_count + index, port);
}

o2r_status rt_driver_scales(const void *model, bool of_output, int index, double *scales,
                            double *offsets) {
    const rt_driver *driver = model;
    if (!driver || !scales || !offsets || index < 0 ||
        index >= (of_output ? driver->graph->output_count : driver->graph->input_count))
        return O2R_ERROR_ARGUMENT;
    int number = of_output ? driver->graph->input_count + index : index;
    if (!rt_port_has_channel_form(&driver->image, driver->graph, number))
        return O2R_ERROR_ARGUMENT;
    rt_port_numbers(&driver->image, driver->graph, number, scales, offsets);
    return O2R_OK;
}

void rt_driver_counters(const void *model, o2r_counters *counters) {
    *counters = model ? ((const rt_driver *)model)->device.counters : (o2r_counters){0};
}

void rt_driver_clipping(const void *model, o2r_clipping *clipping) {
    *clipping = model ? ((const rt_driver *)model)->device.clipping : (o2r_clipping){0};
}

const char *rt_driver_message(const void *model) {
    return model ? ((const rt_driver *)model)->message : "the model has not been set up";
}
