#include "ir/graph/print.h"
#include "ir/graph/verify.h"
#include "tests/unit/unit.h"

#include "base/numbers.h"
#include "ir/graph/builder.h"

#include <string.h>

typedef struct {
    arena pool;
    rt_graph graph;
    graph_builder builder;
} bench;

static int set_up(void **state) {
    bench *b = test_calloc(1, sizeof *b);
    b->builder = (graph_builder){.pool = &b->pool, .graph = &b->graph};
    *state = b;
    return 0;
}

static int tear_down(void **state) {
    arena_release(&((bench *)*state)->pool);
    test_free(*state);
    return 0;
}

static int input(bench *b, rt_tensor tensor) {
    int value = graph_add_value(&b->pool, &b->graph, "x", tensor);
    *ARENA_PUSH(&b->pool, b->graph.inputs, b->graph.input_count) = value;
    return value;
}

static int add(bench *b, rt_op op, rt_attributes attributes, int *inputs, int count) {
    int output = RT_NO_VALUE;
    rt_error error = {0};
    rt_node node = {.op = op,
                    .name = "n",
                    .inputs = inputs,
                    .input_count = count,
                    .outputs = &output,
                    .output_count = 1,
                    .attributes = attributes};
    if (!builder_add(&b->builder, &node, &error))
        fail_msg("%s", error.message);
    return output;
}

#define WITH(...) ((rt_attributes){__VA_ARGS__})
#define ADD(b, op, attributes, ...)                                                                \
    add(b, RT_OP_##op, attributes, (int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__})))
#define LIST(b, ...)                                                                               \
    builder_integers(&(b)->builder, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))

static void assert_dump(bench *b, int output, const char *expected) {
    *ARENA_PUSH(&b->pool, b->graph.outputs, b->graph.output_count) = output;
    graph_remove_dead_code(&b->graph);
    assert_true(graph_verify(&b->graph, &(rt_error){0}));
    text dump = {.pool = &b->pool};
    graph_print(&dump, &b->graph);
    assert_string_equal(text_string(&dump), expected);
}

static void known_parts_of_a_shape_fold(void **state) {
    bench *b = *state;
    int x = input(b, (rt_tensor){RT_FLOAT32, 3, {RT_UNKNOWN, 6, 7}, NULL});
    int shape = ADD(b, CAST, WITH(.type = RT_INT32), ADD(b, SHAPE, WITH(0), x));
    int squared = ADD(b, BINARY, WITH(.function = RT_BINARY_MUL), shape, shape);
    assert_false(graph_is_constant(&b->graph, ADD(b, GATHER, WITH(0), squared, LIST(b, 0))));
    assert_dump(b, ADD(b, SLICE, WITH(0), squared, LIST(b, 1), LIST(b, 3)),
                "%0 = input 'x' : float32 ?x6x7\n"
                "%1 = constant [36 49] : int32 2\n"
                "return %1\n");
}

static void a_view_by_the_batch_size_gets_a_constant_shape(void **state) {
    bench *b = *state;
    int x = input(b, (rt_tensor){RT_FLOAT32, 3, {RT_UNKNOWN, 6, 7}, NULL});
    int rows = ADD(b, GATHER, WITH(0), ADD(b, SHAPE, WITH(0), x), LIST(b, 0));
    assert_dump(b, ADD(b, RESHAPE, WITH(0), x, ADD(b, CONCAT, WITH(0), rows, LIST(b, -1))),
                "%0 = input 'x' : float32 ?x6x7\n"
                "%1 = constant [-1 42] : int64 2\n"
                "%2 = reshape(%0, %1) : float32 ?x42 # n\n"
                "return %2\n");
}

static void a_size_from_elsewhere_is_not_taken_for_the_batch(void **state) {
    bench *b = *state;
    int x = input(b, (rt_tensor){RT_FLOAT32, 2, {RT_UNKNOWN, 6}, NULL});
    int other = input(b, (rt_tensor){RT_FLOAT32, 1, {RT_UNKNOWN}, NULL});
    int rows = ADD(b, SHAPE, WITH(0), other);
    int y = ADD(b, RESHAPE, WITH(0), x, ADD(b, CONCAT, WITH(0), rows, LIST(b, -1, 2)));
    assert_string_equal(rt_shape_text(graph_tensor(&b->graph, y)).text, "?x?x2");
}

static void large_results_are_left_for_run_time(void **state) {
    bench *b = *state;
    int one = builder_scalar(&b->builder, RT_FLOAT32, 1);
    assert_true(graph_is_constant(&b->graph, ADD(b, EXPAND, WITH(0), one, LIST(b, 100, 100))));
    assert_false(graph_is_constant(&b->graph, ADD(b, EXPAND, WITH(0), one, LIST(b, 9000, 9000))));
}

static void a_reshaped_weight_is_not_copied(void **state) {
    bench *b = *state;
    int weight = builder_constant(&b->builder, "w", (rt_tensor){RT_FLOAT32, 2, {4, 6}, NULL});
    int flat = ADD(b, RESHAPE, WITH(0), weight, LIST(b, -1));
    assert_ptr_equal(graph_tensor(&b->graph, flat)->data, graph_tensor(&b->graph, weight)->data);
}

static void a_quantized_weight_keeps_its_integers(void **state) {
    bench *b = *state;
    int8_t integers[] = {1, 2, 3, 4, 5, 6};
    float scales[] = {0.5F, 0.25F};
    int weight =
        graph_add_value(&b->pool, &b->graph, "w", (rt_tensor){RT_INT8, 2, {2, 3}, integers});
    int scale = graph_add_value(&b->pool, &b->graph, "s", (rt_tensor){RT_FLOAT32, 1, {2}, scales});
    assert_dump(b, ADD(b, TRANSPOSE, WITH(0), ADD(b, DEQUANTIZE, WITH(0), weight, scale)),
                "%0 = constant [1 4 2 5 3 6] : int8 3x2\n"
                "%1 = constant [0.5 0.25] : float32 2\n"
                "%2 = dequantize(%0, %1) axis=1 : float32 3x2 # n\n"
                "return %2\n");
}

static void macs_follow_groups_and_transposes(void **state) {
    bench *b = *state;
    int x = input(b, (rt_tensor){RT_FLOAT32, 4, {1, 6, 5, 5}, NULL});
    ADD(b, CONV, WITH(.groups = 2), x, input(b, (rt_tensor){RT_FLOAT32, 4, {4, 3, 3, 3}, NULL}));
    assert_int_equal(graph_node_macs(&b->graph, &b->graph.nodes[0]), 4 * 3 * 3 * 27);
    int matrix = input(b, (rt_tensor){RT_FLOAT32, 2, {7, 3}, NULL});
    ADD(b, MATMUL, WITH(.transpose_a = true), matrix, matrix);
    assert_int_equal(graph_node_macs(&b->graph, &b->graph.nodes[1]), 3 * 3 * 7);
}

static void assert_unsound(const bench *b, const char *words) {
    rt_error error = {0};
    assert_false(graph_verify(&b->graph, &error));
    assert_non_null(strstr(error.message, words));
}

static void the_verifier_finds_each_kind_of_damage(void **state) {
    bench *b = *state;
    int x = input(b, (rt_tensor){RT_FLOAT32, 1, {4}, NULL});
    int y = ADD(b, UNARY, WITH(.function = RT_UNARY_RELU), x);
    rt_node *node = &b->graph.nodes[0];
    b->graph.values[y].tensor.dims[0] = 5;
    assert_unsound(b, "recorded as float32 5");
    node->outputs[0] = x;
    assert_unsound(b, "a second time");
    node->inputs[0] = y;
    assert_unsound(b, "before it is made");
    node->inputs[0] = 99;
    assert_unsound(b, "does not exist");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(known_parts_of_a_shape_fold),
        TEST(a_view_by_the_batch_size_gets_a_constant_shape),
        TEST(a_size_from_elsewhere_is_not_taken_for_the_batch),
        TEST(large_results_are_left_for_run_time),
        TEST(a_reshaped_weight_is_not_copied),
        TEST(a_quantized_weight_keeps_its_integers),
        TEST(macs_follow_groups_and_transposes),
        TEST(the_verifier_finds_each_kind_of_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
