#include "tests/fuzz/fuzz.h"

#include "ir/graph/host_context.h"
#include "ir/layers/evaluate/integer_model.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_INPUT_ELEMENTS = 1 << 12, BUDGET_BYTES = 1 << 19, REQUEST_COST_BYTES = 256 };

static long accepted_inputs;

// A reader that refuses everything has not been fuzzed, and this shows it.
__attribute__((destructor)) static void print_accepted_inputs(void) {
    fprintf(stderr, "stat::accepted_inputs:          %ld\n", accepted_inputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *messages = fopen("/dev/null", "w"); // so that every message is formatted
    arena pool = {0};
    diag log = {.stream = messages};
    bool accepted = fuzz_one(&pool, &log, arena_copy(&pool, data, size, 1), size);
    assert(accepted || log.errors > 0);
    accepted_inputs += accepted;
    arena_release(&pool);
    fclose(messages);
    return 0;
}

void fuzz_write(const char *path, const void *bytes, size_t length) {
    remove(path); // some file systems flush a file that is truncated and written again
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, length, file) != length || fclose(file) != 0)
        abort();
}

// Releasing gives nothing back, so an endless Loop ends too.
static void *allocate_from_budget(void *state, size_t bytes) {
    size_t *left = state;
    if (bytes + REQUEST_COST_BYTES > *left)
        return NULL;
    *left -= bytes + REQUEST_COST_BYTES;
    return malloc(bytes);
}

static bool make_input(arena *pool, rt_tensor *input) {
    int64_t count = rt_elements(input);
    if (count < 0 || count > MOST_INPUT_ELEMENTS)
        return false;
    input->data = arena_alloc(pool, (size_t)count + 1, rt_type_bytes(input->type));
    for (int64_t i = 0; i < count; i++)
        rt_set_integer(input, i, (i + 1) % 3);
    return true;
}

void fuzz_run(arena *pool, const network *net) {
    const rt_graph *graph = net->graph;
    rt_tensor *inputs = ARENA_NEW(pool, rt_tensor, graph->input_count);
    rt_tensor *outputs = ARENA_NEW(pool, rt_tensor, graph->output_count);
    for (int i = 0; i < graph->input_count; i++) {
        inputs[i] = graph->values[graph->inputs[i]].tensor;
        if (!make_input(pool, &inputs[i]))
            return;
    }
    size_t budget = BUDGET_BYTES;
    rt_context context = host_context_exact();
    context.allocator.allocate = allocate_from_budget;
    context.allocator.state = &budget;
    rt_status status = net->program ? integer_model_run(&context, net, NULL, inputs, outputs)
                                    : rt_run(&context, graph, inputs, outputs);
    for (int i = 0; status == RT_OK && i < graph->output_count; i++)
        rt_release_tensor(&context, &outputs[i]);
    assert(context.used_bytes == 0);
}
