#include "quant/lookups.h"

#include "base/numbers.h"
#include "ir/graph/model.h"
#include "runtime/kernels/kernel.h"

#include <math.h>
#include <stdlib.h>

// So many rows of a table are worth a run, or several runs of a model that takes fewer at a time.
enum { WANTED_ROWS = 64 };

typedef struct {
    int64_t row;
    double deviations; // from the mean of the column in which it stands out most
} rare_row;

typedef struct {
    rt_tensor indices; // a constant of the probe's graph
    rare_row *rows;    // the rarest first
    int64_t row_count;
} lookup;

typedef struct {
    const sample_source *samples;
    lookup *lookups;
    int count;
} probe_state;

static bool looks_up_rows(const rt_graph *graph, const rt_node *node) {
    if (node->op != RT_OP_GATHER || !graph_is_constant(graph, node->inputs[0]) ||
        graph_is_constant(graph, node->inputs[1]))
        return false;
    const rt_tensor *table = graph_tensor(graph, node->inputs[0]);
    return table->rank > 1 && rt_axis(node->attributes.axis, table->rank) == 0 &&
           rt_elements(table) > 0 && rt_elements(graph_tensor(graph, node->inputs[1])) > 0;
}

static int rarest_first(const void *first, const void *second) {
    const rare_row *a = first, *b = second;
    if (a->deviations != b->deviations)
        return a->deviations < b->deviations ? 1 : -1;
    return (a->row > b->row) - (a->row < b->row);
}

typedef struct {
    double sum, squares, extremes[2]; // the lowest and the highest
    int64_t rows[2];                  // that hold those
} column;

static column *survey_columns(arena *pool, const rt_tensor *table, int64_t width) {
    column *columns = ARENA_NEW(pool, column, width);
    for (int64_t row = 0; row < table->dims[0]; row++) {
        for (int64_t c = 0; c < width; c++) {
            const double value = rt_get_real(table, row * width + c);
            column *own = &columns[c];
            own->sum += value;
            own->squares += value * value;
            for (int end = 0; end < 2; end++) {
                if (row == 0 || (end ? value > own->extremes[end] : value < own->extremes[end])) {
                    own->extremes[end] = value;
                    own->rows[end] = row;
                }
            }
        }
    }
    return columns;
}

// Those that hold an extreme of some column. A column with NaN or infinity has no say.
static void find_rare_rows(arena *pool, const rt_tensor *table, lookup *found) {
    const int64_t height = table->dims[0], width = rt_elements(table) / height;
    const column *columns = survey_columns(pool, table, width);
    rare_row *rows = found->rows = ARENA_NEW(pool, rare_row, height);
    for (const column *own = columns; own < columns + width; own++) {
        const double mean = own->sum / (double)height;
        const double deviation = sqrt(own->squares / (double)height - mean * mean);
        for (int end = 0; end < 2 && deviation > 0; end++) {
            rare_row *row = &rows[own->rows[end]];
            found->row_count += row->deviations == 0 && own->extremes[end] != mean;
            *row = (rare_row){own->rows[end],
                              fmax(row->deviations, fabs(own->extremes[end] - mean) / deviation)};
        }
    }
    qsort(rows, (size_t)height, sizeof *rows, rarest_first);
}

static const rt_tensor *read_sample(void *context, int64_t index) {
    const probe_state *state = context;
    for (const lookup *own = state->lookups; own < state->lookups + state->count; own++)
        for (int64_t i = 0, count = rt_elements(&own->indices); i < count; i++)
            ((int64_t *)own->indices.data)[i] = own->rows[(index * count + i) % own->row_count].row;
    return state->samples->read(state->samples->state, index);
}

static const char *label_sample(void *context, arena *pool, int64_t index) {
    const probe_state *state = context;
    return state->samples->label(state->samples->state, pool, index);
}

rare_row_probe probe_rare_rows(arena *pool, const rt_graph *graph, const sample_source *samples) {
    probe_state *state = arena_copy(pool, &(probe_state){.samples = samples}, 1, sizeof *state);
    rt_graph *copy = graph_copy_values(pool, graph);
    int64_t runs = 0;
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        rt_node *changed = graph_add_node(pool, copy, node);
        lookup found = {0};
        if (looks_up_rows(graph, node))
            find_rare_rows(pool, graph_tensor(graph, node->inputs[0]), &found);
        if (found.row_count == 0)
            continue;
        found.indices = *graph_tensor(graph, node->inputs[1]);
        const int64_t count = rt_elements(&found.indices);
        found.indices.type = RT_INT64;
        found.indices.data = ARENA_NEW(pool, int64_t, count);
        changed->inputs[1] = graph_add_value(pool, copy, node->name, found.indices);
        *ARENA_PUSH(pool, state->lookups, state->count) = found;
        runs = max64(runs, divide_up(min64(found.row_count, WANTED_ROWS), count));
    }
    return (rare_row_probe){copy, {min64(runs, samples->count), read_sample, label_sample, state}};
}
