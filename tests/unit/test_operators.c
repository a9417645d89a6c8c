// Shape rules and kernels, on the table of cases and on seeded variations of it.
#include "base/guard.h"
#include "base/numbers.h"
#include "ir/graph/host_context.h"
#include "runtime/kernels/dispatch.h"
#include "runtime/kernels/gemm.h"
#include "tests/unit/operator_cases.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VARIATIONS = 1500, HEAP_BYTES = 1 << 16 };

typedef struct {
    const char *name;
    rt_node node;
    rt_tensor inputs[CASE_INPUTS]; // of no type where absent
    const rt_tensor *operands[CASE_INPUTS];
    rt_tensor outputs[CASE_OUTPUTS];
    rt_error error;
} trial;

static trial trial_of(arena *pool, const operator_case *row) {
    trial run = {.name = row->name,
                 .node = {.op = row->op, .attributes = row->attributes, .output_count = 1}};
    for (int i = 0; i < CASE_INPUTS && row->inputs[i]; i++, run.node.input_count++)
        if (row->inputs[i][0] != '-')
            run.inputs[i] = parse_tensor(pool, row->inputs[i]);
    while (run.node.output_count < CASE_OUTPUTS && row->outputs[run.node.output_count])
        run.node.output_count++;
    return run;
}

static rt_call call_of(trial *run) {
    for (int i = 0; i < CASE_INPUTS; i++)
        run->operands[i] = run->inputs[i].type ? &run->inputs[i] : NULL;
    return (rt_call){&run->node, run->operands, run->outputs, &run->error};
}

static bool execute(rt_context *context, trial *run) {
    rt_call call = call_of(run);
    return rt_execute(context, &call);
}

static void release_results(rt_context *context, trial *run) {
    for (int i = 0; i < run->node.output_count; i++)
        rt_release_tensor(context, &run->outputs[i]);
    assert_int_equal(context->used_bytes, 0);
}

static void check_case(rt_context context, const operator_case *row) {
    arena pool = {0};
    trial run = trial_of(&pool, row);
    bool done = execute(&context, &run);
    if (row->complaint ? done || !strstr(run.error.message, row->complaint) : !done)
        fail_msg("%s: %s", row->name, done ? "accepted" : run.error.message);
    for (int i = 0; done && i < run.node.output_count; i++)
        assert_tensor_is(&run.outputs[i], row->outputs[i], row->name);
    release_results(&context, &run);
    arena_release(&pool);
}

static void cases_give_their_results(void **state) {
    (void)state;
    for (int i = 0; i < operator_case_count; i++) {
        check_case(host_context_exact(), &operator_cases[i]);
        check_case(host_context_fast(), &operator_cases[i]);
    }
}

// test_interpreter.c has the operators that run bodies and hooks, or keep state.
static void every_operator_has_a_case(void **state) {
    (void)state;
    bool tested[UINT8_MAX] = {
        [RT_OP_IF] = true,     [RT_OP_LOOP] = true,       [RT_OP_SEGMENT] = true,
        [RT_OP_CUSTOM] = true, [RT_OP_STATE_READ] = true, [RT_OP_STATE_WRITE] = true};
    for (int i = 0; i < operator_case_count; i++)
        tested[operator_cases[i].op] = true;
    for (int op = 0; op < UINT8_MAX; op++)
        if (rt_op_name((rt_op)op) && !tested[op])
            fail_msg("%s has no case", rt_op_name((rt_op)op));
}

static void running_out_of_memory_is_an_error_and_leaks_nothing(void **state) {
    (void)state;
    arena pool = {0};
    void *memory = arena_alloc(&pool, HEAP_BYTES, 1);
    for (int i = 0; i < operator_case_count; i++) {
        trial run = trial_of(&pool, &operator_cases[i]);
        bool done = operator_cases[i].complaint != NULL;
        for (size_t bytes = 0; !done; bytes += RT_ALIGNMENT) {
            rt_heap heap;
            assert_true(bytes <= HEAP_BYTES);
            rt_heap_start(&heap, memory, bytes);
            rt_context context = {.allocator = rt_heap_allocator(&heap)};
            done = execute(&context, &run);
            assert_true(done || run.error.status == RT_ERROR_MEMORY);
            release_results(&context, &run);
            assert_int_equal(heap.top_bytes, 0);
        }
    }
    arena_release(&pool);
}

static int64_t awkward_integer(uint64_t *seed) {
    const int64_t extremes[] = {INT64_MIN,       INT64_MAX,        INT32_MAX,
                                RT_MAX_ELEMENTS, -RT_MAX_ELEMENTS, 1 << 20};
    return random_between(seed, 0, 5) ? random_between(seed, -3, 7)
                                      : extremes[random_between(seed, 0, COUNT_OF(extremes) - 1)];
}

static void vary_shape(arena *pool, uint64_t *seed, rt_tensor *tensor) {
    if (random_between(seed, 0, 3) == 0 || tensor->rank == 0) {
        int rank = (int)random_between(seed, 0, 5);
        while (tensor->rank < rank)
            tensor->dims[tensor->rank++] = 1;
        tensor->rank = rank;
    } else {
        tensor->dims[random_between(seed, 0, tensor->rank - 1)] = random_between(seed, 0, 4);
    }
    tensor->data = arena_alloc(pool, (size_t)rt_elements(tensor) + 1, sizeof(int64_t));
}

static void vary_element(uint64_t *seed, const rt_tensor *tensor) {
    const double reals[] = {NAN, INFINITY, -INFINITY, 1e30, 1e-30, 0.3, 0.6, 1.5};
    if (rt_elements(tensor) == 0)
        return;
    int64_t index = random_between(seed, 0, rt_elements(tensor) - 1);
    if (rt_type_is_float(tensor->type) && random_between(seed, 0, 1))
        rt_set_real(tensor, index, reals[random_between(seed, 0, COUNT_OF(reals) - 1)]);
    else
        rt_set_integer(tensor, index, awkward_integer(seed));
}

static void vary_list(arena *pool, uint64_t *seed, rt_integers *list) {
    list->count = list->count ? list->count : (int)random_between(seed, 1, 4);
    int64_t *values = ARENA_NEW(pool, int64_t, list->count);
    for (int i = 0; i < list->count; i++)
        values[i] = random_between(seed, 0, 2) ? 1 : awkward_integer(seed);
    list->values = values;
}

#define VARY_FLAG(field) (field) = !(field)
#define VARY_INTEGER(field) (field) = awkward_integer(seed)
#define VARY_REAL(field) (field) = (double)awkward_integer(seed)
#define VARY_INTEGERS(field) vary_list(pool, seed, &(field))
#define VARY_REALS(field) (void)0
#define VARY_TEXT VARY_REALS

static void vary(arena *pool, uint64_t *seed, trial *run) {
    rt_tensor *input = &run->inputs[random_between(seed, 0, run->node.input_count - 1)];
    int64_t kind = random_between(seed, 0, 9);
    if (kind < 3 || !input->type) {
#define RT_ATTRIBUTE(number, kind, name)                                                           \
    if (random_between(seed, 0, 9) == 0)                                                           \
        VARY_##kind(run->node.attributes.name);
#include "runtime/graph/attributes.def"
#undef RT_ATTRIBUTE
    } else if (kind < 6) {
        vary_shape(pool, seed, input);
    } else if (kind < 9) {
        vary_element(seed, input);
    } else {
        rt_type type = (rt_type)random_between(seed, RT_FLOAT32, RT_UINT64);
        input->type = rt_type_bytes(type) ? type : RT_NO_TYPE;
        input->data = arena_alloc(pool, (size_t)rt_elements(input) + 1, sizeof(int64_t));
    }
}

static void forget_something(uint64_t *seed, rt_tensor *tensor) {
    int64_t kind = random_between(seed, 0, 5);
    if (kind <= 2)
        tensor->data = NULL;
    if (kind == 0)
        tensor->rank = RT_UNKNOWN;
    if (kind == 1 && tensor->rank > 0)
        tensor->dims[random_between(seed, 0, tensor->rank - 1)] = RT_UNKNOWN;
}

// What the rule says at compile time must hold at run time. `results` is NULL for a refused call.
static void check_partial_inference(uint64_t *seed, trial run, const rt_tensor *results) {
    for (int i = 0; i < run.node.input_count; i++)
        forget_something(seed, &run.inputs[i]);
    rt_call call = call_of(&run);
    if (!rt_infer(&call) && results)
        fail_msg("%s: refused when less was known: %s", run.name, run.error.message);
    for (int i = 0; results && i < run.node.output_count; i++) {
        rt_tensor filled = run.outputs[i];
        for (int axis = 0; axis < filled.rank; axis++)
            if (filled.dims[axis] == RT_UNKNOWN)
                filled.dims[axis] = results[i].dims[axis];
        if (filled.type != results[i].type ||
            (filled.rank != RT_UNKNOWN && !rt_same_shape(&filled, &results[i])))
            fail_msg("%s: inferred %s, but got %s", run.name, rt_shape_text(&run.outputs[i]).text,
                     rt_shape_text(&results[i]).text);
    }
}

static void *allocate_little(void *state, size_t bytes) {
    (void)state;
    return bytes <= HEAP_BYTES ? guard_allocate(bytes, false) : NULL;
}

// Under the sanitizers this also shows that no variation reaches undefined behaviour.
static void partly_known_shapes_agree_with_results(void **state) {
    (void)state;
    rt_context context = host_context_exact();
    context.allocator.allocate = allocate_little;
    uint64_t seed = 1;
    int accepted = 0;
    for (int i = 0; i < operator_case_count * VARIATIONS; i++) {
        arena pool = {0};
        trial run = trial_of(&pool, &operator_cases[i / VARIATIONS]);
        for (int64_t changes = random_between(&seed, 0, 4); changes > 0; changes--)
            vary(&pool, &seed, &run);
        bool done = execute(&context, &run);
        accepted += done;
        check_partial_inference(&seed, run, done ? run.outputs : NULL);
        release_results(&context, &run);
        arena_release(&pool);
    }
    assert_true(accepted > operator_case_count * VARIATIONS / 3);
}

static void reshape_infers_past_an_unknown_batch(void **state) {
    (void)state;
    int64_t shape[] = {0, -1};
    trial run = {.node = {.op = RT_OP_RESHAPE, .input_count = 2, .output_count = 1},
                 .inputs = {{RT_FLOAT32, 3, {RT_UNKNOWN, 7, 7}, NULL}, {RT_INT64, 1, {2}, shape}}};
    rt_call call = call_of(&run);
    assert_true(rt_infer(&call));
    assert_string_equal(rt_shape_text(run.outputs).text, "?x49");
    shape[0] = RT_UNKNOWN_ELEMENT;
    shape[1] = 7;
    assert_true(rt_infer(&call));
    assert_string_equal(rt_shape_text(run.outputs).text, "?x7");
}

static void every_half_survives_a_round_trip(void **state) {
    (void)state;
    for (int half = 0; half <= UINT16_MAX; half++)
        if (!isnan(rt_half_to_float((uint16_t)half)))
            assert_int_equal(rt_half_from_real(rt_half_to_float((uint16_t)half)), half);
    assert_true(rt_half_to_float(0x3c00) == 1 && rt_half_to_float(0x8001) == -0x1p-24);
    assert_int_equal(rt_half_from_real(1 + 0x1p-11), 0x3c00);
    assert_int_equal(rt_half_from_real(1 + 0x3p-11), 0x3c02);
    assert_int_equal(rt_half_from_real(65519), 0x7bff);
    assert_int_equal(rt_half_from_real(65520), 0x7c00);
}

static void portable_gemm_adds_in_order(void **state) {
    (void)state;
    enum { M = 7, N = 19, K = 300 };
    float a[M * K], b[K * N], c[M * N];
    uint64_t seed = 2;
    for (int i = 0; i < K * N; i++) {
        a[i % (M * K)] = (float)random_between(&seed, -999, 999) / 7;
        b[i] = (float)random_between(&seed, -999, 999) / 7;
    }
    for (int form = 0; form < 4; form++) {
        bool flip_a = form & 1, flip_b = form & 2;
        rt_portable_gemm(&(rt_gemm){.m = M,
                                    .n = N,
                                    .k = K,
                                    .a = a,
                                    .b = b,
                                    .c = c,
                                    .a_stride = flip_a ? M : K,
                                    .b_stride = flip_b ? K : N,
                                    .c_stride = N,
                                    .transpose_a = flip_a,
                                    .transpose_b = flip_b});
        for (int i = 0; i < M * N; i++) {
            float sum = 0;
            for (int k = 0; k < K; k++)
                sum += a[flip_a ? k * M + i / N : i / N * K + k] *
                       b[flip_b ? i % N * K + k : k * N + i % N];
            assert_true(c[i] == sum);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_give_their_results),
        cmocka_unit_test(every_operator_has_a_case),
        cmocka_unit_test(running_out_of_memory_is_an_error_and_leaks_nothing),
        cmocka_unit_test(partly_known_shapes_agree_with_results),
        cmocka_unit_test(reshape_infers_past_an_unknown_batch),
        cmocka_unit_test(every_half_survives_a_round_trip),
        cmocka_unit_test(portable_gemm_adds_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
