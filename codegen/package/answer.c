#define _DEFAULT_SOURCE

#include "codegen/package/answer.h"

#include "base/guard.h"
#include "base/numbers.h"
#include "codegen/package/forms.h"
#include "ir/graph/state.h"
#include "ir/graph/word_writer.h"
#include "ir/layers/evaluate/integer_model.h"
#include "ir/layers/transfer.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/known_answer.h"
#include "runtime/graph/graph_file.h"

#include <assert.h>
#include <sys/mman.h>

typedef struct {
    const layer_program *program;
    text *passes;
    text checksums; // of the pass under way
} recorder;

static void put_views(const recorder *record, const layer_transfer *transfers, int count,
                      int16_t *const *buffers) {
    for (int i = 0; i < count; i++) {
        arena scratch = {0};
        rt_transfer view = transfer_resolve(record->program, &transfers[i], 16);
        size_t elements = (size_t)rt_transfer_elements(&view);
        int16_t *values = ARENA_NEW(&scratch, int16_t, elements);
        rt_transfer_gather(&view, buffers[transfers[i].device.buffer], values);
        words_put_block(record->passes, values, elements * sizeof *values);
        arena_release(&scratch);
    }
}

// The integer model holds all of a segment's inputs at its first layer, and outputs at its last.
static void record_layer(void *state, int index, int16_t *const *buffers) {
    recorder *record = state;
    int number = segment_of_layer(record->program, index);
    const layer_segment *segment = &record->program->segments[number];
    if (index == segment->first_layer) {
        words_put(record->passes, number);
        put_views(record, segment->inputs, segment->input_count, buffers);
        record->checksums.length = 0;
    }
    words_put(&record->checksums, (int64_t)layer_output_checksum(record->program, index, buffers));
    if (index == segment->first_layer + segment->layer_count - 1) {
        put_views(record, segment->outputs, segment->output_count, buffers);
        text_append(record->passes, record->checksums.bytes, record->checksums.length);
    }
}

static void put_tensors(text *out, const rt_tensor *tensors, int count) {
    for (const rt_tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        words_put(out, tensor->type);
        words_put(out, tensor->rank);
        for (int axis = 0; axis < tensor->rank; axis++)
            words_put(out, tensor->dims[axis]);
        words_put_block(out, tensor->data, (size_t)rt_bytes(tensor));
    }
}

static bool sizes_depend_on_data(const rt_graph *graph) {
    for (int i = 0; i < graph->value_count; i++)
        if (!rt_shape_is_known(&graph->values[i].tensor))
            return true;
    for (int i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].bodies[0])
            return true;
    return false;
}

// What the driver holds beside the interpreter: its lists of ports, and inputs made from frames
// or from integers.
static int64_t port_bytes(const package *contents) {
    enum { PER_PORT = 256 };
    const rt_graph *graph = contents->graph;
    int64_t bytes = (int64_t)(graph->input_count + graph->output_count + 1) * PER_PORT;
    for (int i = 0; i < graph->input_count; i++)
        if (package_takes_frames(contents, i) || port_integer_form(contents, i).converts)
            bytes += rt_bytes(&rt_port_value(graph, i)->tensor);
    return bytes;
}

// The margin covers a heap that falls out differently under 32-bit pointers.
static int64_t host_bytes(const package *contents, const rt_graph *graph, const text *stored,
                          int64_t peak) {
    int64_t margin = sizes_depend_on_data(graph) ? peak + (1 << 20) : peak / 8 + 1024;
    int64_t graph_bytes = (int64_t)rt_graph_memory_bytes(stored->bytes, stored->length);
    return round_up(RT_DRIVER_STATE_BYTES + graph_bytes + rt_state_bytes(graph) +
                        port_bytes(contents) + peak + margin,
                    4096);
}

// Address space for the driver's kind of heap, of which only what is touched takes memory.
static void *reserve(size_t *bytes) {
    for (*bytes = (size_t)min64(INT64_C(1) << 36, SIZE_MAX / 4); *bytes > 1 << 20; *bytes /= 2) {
        void *space = mmap(NULL, *bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (space != MAP_FAILED)
            return space;
    }
    return NULL;
}

bool answer_record(arena *pool, arena *results, diag *log, const package *contents,
                   const package_parts *parts, const text *stored, known_answer *answer) {
    rt_heap heap;
    rt_context context = {.allocator = rt_heap_allocator(&heap)};
    const rt_graph *graph = package_graph(pool, stored->bytes, stored->length, &context.error);
    if (!graph)
        return diag_error(log, "the host graph cannot be stored: %s", context.error.message);
    context.state = graph_new_state(pool, graph);
    size_t space_bytes;
    void *space = reserve(&space_bytes);
    if (!space)
        return diag_error(log, "no memory is left to run the self-test's sample in");
    guard_hold(mapping_release, space, space_bytes);
    rt_heap_start(&heap, space, space_bytes);

    text empty = {.pool = pool};
    *answer = (known_answer){empty, empty, empty, 0};
    recorder record = {contents->program, &answer->passes, empty};
    layer_observer observer = {.after_layer = record_layer, .state = &record};
    network net = {graph, contents->program, rt_call_custom, (void *)parts->functions};
    rt_tensor *outputs = ARENA_NEW(pool, rt_tensor, graph->output_count);
    bool ran = integer_model_run(&context, &net, &observer, parts->known_inputs, outputs) == RT_OK;
    if (ran) {
        put_tensors(&answer->inputs, parts->known_inputs, graph->input_count);
        put_tensors(&answer->outputs, outputs, graph->output_count);
        answer->host_bytes = host_bytes(contents, graph, stored, (int64_t)heap.peak_bytes);
    }
    for (int i = 0; ran && parts->known_outputs && i < graph->output_count; i++) {
        parts->known_outputs[i] = outputs[i];
        parts->known_outputs[i].data =
            arena_copy(results, outputs[i].data, (size_t)rt_bytes(&outputs[i]), 1);
    }
    mapping_release(space, space_bytes);
    return ran ||
           diag_error(diag_about(log, context.error.node ? context.error.node->name : NULL),
                      "the quantized model fails on its first sample: node '%s': %s",
                      context.error.node ? context.error.node->name : "", context.error.message);
}

void answer_write(text *out, const known_answer *answer, uint64_t image_checksum) {
    words_begin(out, RT_ANSWER_MAGIC, RT_ANSWER_FORMAT,
                answer->inputs.length + answer->outputs.length + answer->passes.length);
    words_put(out, (int64_t)image_checksum);
    words_put_block(out, answer->inputs.bytes, answer->inputs.length);
    words_put_block(out, answer->outputs.bytes, answer->outputs.length);
    words_put_block(out, answer->passes.bytes, answer->passes.length);
    words_seal(out);
}
