// Whole graphs: control flow, hooks, memory and the file format.
#include "base/numbers.h"
#include "ir/graph/host_context.h"
#include "ir/graph/writer.h"
#include "runtime/graph/graph_file.h"
#include "tests/unit/operator_cases.h"
#include "tests/unit/unit.h"

#include <string.h>

#define NUMBERS(...)                                                                               \
    (rt_integers) {                                                                                \
        (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__}))                 \
    }

static int add_value(arena *pool, rt_graph *graph, rt_tensor tensor) {
    *ARENA_PUSH(pool, graph->values, graph->value_count) = (rt_value){"value", tensor};
    return graph->value_count - 1;
}

static int add_input(arena *pool, rt_graph *graph, rt_type type) {
    int value = add_value(pool, graph, (rt_tensor){.type = type, .rank = RT_UNKNOWN});
    *ARENA_PUSH(pool, graph->inputs, graph->input_count) = value;
    return value;
}

static void add_outputs(arena *pool, rt_graph *graph, rt_integers values) {
    for (int i = 0; i < values.count; i++)
        *ARENA_PUSH(pool, graph->outputs, graph->output_count) = (int)values.values[i];
}

// Gives the first of the node's outputs, which are float32 and numbered in a row.
static int add_node(arena *pool, rt_graph *graph, rt_node node, rt_integers inputs) {
    int outputs = node.output_count ? node.output_count : 1;
    node.name = rt_op_name(node.op);
    node.output_count = 0;
    for (int i = 0; i < inputs.count; i++)
        *ARENA_PUSH(pool, node.inputs, node.input_count) = (int)inputs.values[i];
    for (int i = 0; i < outputs; i++)
        *ARENA_PUSH(pool, node.outputs, node.output_count) =
            add_value(pool, graph, (rt_tensor){.type = RT_FLOAT32, .rank = RT_UNKNOWN});
    *ARENA_PUSH(pool, graph->nodes, graph->node_count) = node;
    return node.outputs[0];
}

static rt_node binary(rt_binary function) {
    return (rt_node){.op = RT_OP_BINARY, .attributes.function = function};
}

static rt_graph *scaling_branch(arena *pool, const char *factor) {
    rt_graph *body = ARENA_NEW(pool, rt_graph, 1);
    int x = add_input(pool, body, RT_FLOAT32);
    int constant = add_value(pool, body, parse_tensor(pool, factor));
    int y = add_node(pool, body, binary(RT_BINARY_MUL), NUMBERS(x, constant));
    add_outputs(pool, body, NUMBERS(y));
    return body;
}

// Each trip doubles x if a captured flag is set, negates it if not, and stacks the result.
static rt_graph *looping_graph(arena *pool) {
    rt_graph *body = ARENA_NEW(pool, rt_graph, 1);
    add_input(pool, body, RT_INT64);
    int proceed = add_input(pool, body, RT_BOOL);
    int x = add_input(pool, body, RT_FLOAT32);
    int flag = add_input(pool, body, RT_BOOL);
    rt_node choice = {.op = RT_OP_IF,
                      .bodies = {scaling_branch(pool, ": 2"), scaling_branch(pool, ": -1")}};
    int y = add_node(pool, body, choice, NUMBERS(flag, x));
    add_outputs(pool, body, NUMBERS(proceed, y, y));

    rt_graph *graph = ARENA_NEW(pool, rt_graph, 1);
    int trips = add_input(pool, graph, RT_INT64);
    x = add_input(pool, graph, RT_FLOAT32);
    flag = add_input(pool, graph, RT_BOOL);
    rt_node loop = {.op = RT_OP_LOOP, .attributes.carried = 1, .bodies = {body}, .output_count = 2};
    y = add_node(pool, graph, loop, NUMBERS(trips, RT_NO_VALUE, x, flag));
    add_outputs(pool, graph, NUMBERS(y, y + 1));
    return graph;
}

static const struct {
    const char *trips, *flag, *last, *stack;
} LOOPS[] = {
    {"int64: 3", "bool: 1", "2: 8 24", "3x2: 2 6 4 12 8 24"},
    {"int64: 1", "bool: 0", "2: -1 -3", "1x2: -1 -3"},
    {"int64: 0", "bool: 1", "2: 1 3", "0"},
};

static rt_status run_loop(arena *pool, rt_context *context, const rt_graph *graph, int row) {
    rt_tensor inputs[] = {parse_tensor(pool, LOOPS[row].trips), parse_tensor(pool, "2: 1 3"),
                          parse_tensor(pool, LOOPS[row].flag)};
    rt_tensor outputs[2];
    rt_status status = rt_run(context, graph, inputs, outputs);
    for (int i = 0; status == RT_OK && i < 2; i++) {
        assert_tensor_is(&outputs[i], i ? LOOPS[row].stack : LOOPS[row].last, LOOPS[row].trips);
        rt_release_tensor(context, &outputs[i]);
    }
    assert_int_equal(context->used_bytes, 0);
    return status;
}

static void the_peak_is_exactly_the_memory_needed(void **state) {
    arena *pool = *state;
    enum { ROOMY = 1 << 14 };
    rt_graph *graph = looping_graph(pool);
    void *memory = arena_alloc(pool, ROOMY, 1);
    rt_heap heap;
    rt_context context = {.allocator = rt_heap_allocator(&heap)};
    for (int row = 0; row < COUNT_OF(LOOPS); row++) {
        rt_heap_start(&heap, memory, ROOMY);
        assert_int_equal(run_loop(pool, &context, graph, row), RT_OK);
        size_t peak = heap.peak_bytes;
        for (size_t bytes = 0; bytes <= peak; bytes += RT_ALIGNMENT) {
            rt_heap_start(&heap, memory, bytes);
            assert_int_equal(run_loop(pool, &context, graph, row),
                             bytes < peak ? RT_ERROR_MEMORY : RT_OK);
        }
    }
}

static void a_long_chain_holds_two_values_at_a_time(void **state) {
    arena *pool = *state;
    enum { NODES = 100000 };
    rt_graph graph = {0};
    int x = add_input(pool, &graph, RT_FLOAT32);
    int y = x;
    for (int i = 1; i < NODES; i++)
        y = add_node(pool, &graph, binary(RT_BINARY_ADD), NUMBERS(y, x));
    add_outputs(pool, &graph, NUMBERS(y));

    rt_context context = host_context_exact();
    rt_tensor input = parse_tensor(pool, "2: 1 -2");
    rt_tensor output;
    rt_frame frame;
    assert_true(rt_begin(&frame, &context, &graph, &input));
    size_t frame_bytes = context.used_bytes;
    while (frame.next_node < graph.node_count)
        assert_true(rt_step(&frame));
    assert_true(rt_finish(&frame, &output));
    assert_tensor_is(&output, "2: 100000 -200000", "sum");
    assert_int_equal(context.peak_bytes - frame_bytes, 2 * context.used_bytes);
    rt_release_tensor(&context, &output);
}

// Copies its input, and fails on a negative one.
static bool copy_hook(void *state, const rt_call *call) {
    (void)state;
    rt_convert(call->inputs[0], call->outputs);
    return rt_get_real(call->inputs[0], 0) >= 0;
}

static bool count_hook(void *state, const rt_call *call) {
    *(double *)state += rt_get_real(call->outputs, 0);
    return true;
}

static void hooks_run_and_their_failures_name_the_node(void **state) {
    arena *pool = *state;
    rt_graph graph = {0};
    rt_tensor declared = {.type = RT_FLOAT32, .rank = 2, .dims = {RT_UNKNOWN, 1}};
    int x = add_input(pool, &graph, RT_FLOAT32);
    x = add_node(pool, &graph, (rt_node){.op = RT_OP_SEGMENT, .declared = &declared}, NUMBERS(x));
    x = add_node(pool, &graph, (rt_node){.op = RT_OP_CUSTOM, .declared = &declared}, NUMBERS(x));
    add_outputs(pool, &graph, NUMBERS(x));

    double seen = 0;
    rt_context context = host_context_exact();
    context.hooks = (rt_hooks){.segment = copy_hook, .observe = count_hook, .state = &seen};
    rt_tensor input = parse_tensor(pool, "3: 5 6 7");
    rt_tensor output;
    assert_int_equal(rt_run(&context, &graph, &input, &output), RT_ERROR_HOOK);
    assert_ptr_equal(context.error.node, &graph.nodes[1]);

    context.hooks.custom = copy_hook;
    assert_int_equal(rt_run(&context, &graph, &input, &output), RT_OK);
    assert_tensor_is(&output, "3x1: 5 6 7", "copy");
    assert_true(seen == 15);
    rt_release_tensor(&context, &output);

    input = parse_tensor(pool, "1: -1");
    assert_int_equal(rt_run(&context, &graph, &input, &output), RT_ERROR_HOOK);
    assert_string_equal(context.error.message, "the accelerator segment failed");
    input = parse_tensor(pool, "int32 1: 1");
    assert_int_equal(rt_run(&context, &graph, &input, &output), RT_ERROR_SHAPE);
    assert_int_equal(context.used_bytes, 0);
}

static void heap_blocks_never_overlap_and_all_merge_again(void **state) {
    enum { BLOCKS = 40, LONGEST = 200, ROOM = 4 * BLOCKS * LONGEST };
    unsigned char *blocks[BLOCKS] = {0};
    size_t lengths[BLOCKS] = {0};
    rt_heap heap;
    rt_heap_start(&heap, (char *)arena_alloc(*state, ROOM + 1, 1) + 1, ROOM);
    rt_allocator allocator = rt_heap_allocator(&heap);
    uint64_t seed = 3;
    for (int turn = -5000; turn < BLOCKS; turn++) {
        int i = turn < 0 ? (int)random_between(&seed, 0, BLOCKS - 1) : turn;
        for (size_t j = 0; j < lengths[i]; j++)
            assert_int_equal(blocks[i][j], i);
        if (lengths[i])
            allocator.release(&heap, blocks[i]);
        lengths[i] = turn < 0 ? (size_t)random_between(&seed, 0, LONGEST) : 0;
        if (lengths[i]) {
            blocks[i] = allocator.allocate(&heap, lengths[i]);
            assert_true(blocks[i] && (uintptr_t)blocks[i] % RT_ALIGNMENT == 0);
            memset(blocks[i], i, lengths[i]);
        }
    }
    assert_true(heap.top_bytes == 0 && !heap.free_list);
}

static void *from_arena(void *pool, size_t bytes) {
    return arena_alloc(pool, bytes, 1);
}

static rt_graph *read_back(arena *pool, const text *file, rt_error *error) {
    rt_allocator allocator = {.allocate = from_arena, .state = pool};
    return rt_graph_read(arena_copy(pool, file->bytes, file->length, 1), file->length, &allocator,
                         error);
}

static text written(arena *pool, const rt_graph *graph) {
    text file = {.pool = pool};
    graph_write(graph, &file);
    return file;
}

static void a_stored_graph_runs_as_before(void **state) {
    arena *pool = *state;
    rt_context context = host_context_exact();
    text file = written(pool, looping_graph(pool));
    rt_graph *graph = read_back(pool, &file, &context.error);
    assert_non_null(graph);
    for (int row = 0; row < COUNT_OF(LOOPS); row++)
        assert_int_equal(run_loop(pool, &context, graph, row), RT_OK);
}

// Spelled out, so that a change which would strand stored packages fails here.
static void version_one_keeps_its_bytes(void **state) {
    arena *pool = *state;
    // clang-format off
    const int32_t words[] = {
        0x4752324f, 0x48504152, 1, 2,                       // magic, version, two values
        3, 0x636261, RT_INT32, 1, 2, 0, 1, 0, 5, 6,         // "abc", a constant
        3, 0x666564, RT_FLOAT32, -1, 0,                     // "def"
        0, 1, 0, 1,                                         // no inputs, one output
        1, 91, 3, 0x696867, 1, 0, 1, 1,                     // one node, custom "ghi", from 0 to 1
        2, -2, -1, 20, 0, 0x3ff80000, 30, 1, 0, 7, 0,        // axis, alpha, axes
        45, 3, 0x6c6b6a, 55, 0,                             // symbol, keep_dims
        0, 1, RT_FLOAT32, 0,                                // no bodies, a declared scalar
    };
    // clang-format on
    text file = {.pool = pool};
    text_append(&file, words, sizeof words);
    rt_error error;
    rt_graph *graph = read_back(pool, &file, &error);
    assert_non_null(graph);
    const rt_attributes *attributes = &graph->nodes->attributes;
    assert_tensor_is(&graph->values->tensor, "int32 2: 5 6", "constant");
    assert_true(graph->nodes->op == RT_OP_CUSTOM && attributes->axis == -2 &&
                attributes->alpha == 1.5 && attributes->axes.values[0] == 7 &&
                attributes->keep_dims);
    assert_string_equal(attributes->symbol, "jkl");
    file = written(pool, graph);
    assert_int_equal(file.length, sizeof words);
    assert_memory_equal(file.bytes, words, sizeof words);
}

static void damaged_graph_files_are_refused(void **state) {
    arena *pool = *state;
    rt_error error;
    rt_graph *graph = looping_graph(pool);
    text file = written(pool, graph);
    for (text cut = file; cut.length-- > 1;) {
        assert_null(read_back(pool, &cut, &error));
        assert_int_equal(error.status, RT_ERROR_FORMAT);
    }
    file.bytes[strlen(RT_GRAPH_MAGIC)]++;
    assert_null(read_back(pool, &file, &error));
    assert_non_null(strstr(error.message, "newer"));

    graph->nodes->inputs[0] = graph->nodes->outputs[0];
    file = written(pool, graph);
    assert_null(read_back(pool, &file, &error));
    assert_non_null(strstr(error.message, "used before it is defined"));
}

static void state_passes_from_run_to_run_where_it_has_room(void **state) {
    arena *pool = *state;
    rt_tensor shape = {RT_FLOAT32, 1, {2}, NULL}, step = parse_tensor(pool, "2: 1 3"), total;
    rt_node place = {.op = RT_OP_STATE_READ, .attributes.carried = 8, .declared = &shape};
    rt_graph graph = {0};
    int x = add_input(pool, &graph, RT_FLOAT32);
    int before = add_node(pool, &graph, place, (rt_integers){0});
    int after = add_node(pool, &graph, binary(RT_BINARY_ADD), NUMBERS(x, before));
    add_node(pool, &graph, (rt_node){.op = RT_OP_STATE_WRITE, .attributes = place.attributes},
             NUMBERS(after));
    add_outputs(pool, &graph, NUMBERS(after));

    float kept[2] = {0};
    rt_context context = host_context_exact();
    context.state = (rt_state){.values = kept, .bytes = sizeof kept};
    for (int run = 0; run < 2; run++) {
        assert_int_equal(rt_run(&context, &graph, &step, &total), RT_OK);
        assert_tensor_is(&total, run ? "2: 2 6" : "2: 1 3", "the total");
        rt_release_tensor(&context, &total);
    }
    context.state.bytes--;
    assert_int_equal(rt_run(&context, &graph, &step, &total), RT_ERROR_VALUE);
}

int main(void) {
    arena pool = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_peak_is_exactly_the_memory_needed, &pool),
        cmocka_unit_test_prestate(a_long_chain_holds_two_values_at_a_time, &pool),
        cmocka_unit_test_prestate(hooks_run_and_their_failures_name_the_node, &pool),
        cmocka_unit_test_prestate(state_passes_from_run_to_run_where_it_has_room, &pool),
        cmocka_unit_test_prestate(heap_blocks_never_overlap_and_all_merge_again, &pool),
        cmocka_unit_test_prestate(a_stored_graph_runs_as_before, &pool),
        cmocka_unit_test_prestate(version_one_keeps_its_bytes, &pool),
        cmocka_unit_test_prestate(damaged_graph_files_are_refused, &pool),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_release(&pool);
    return failures;
}
