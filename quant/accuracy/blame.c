#include "quant/accuracy/blame.h"

#include <math.h>
#include <stdlib.h>

// Errors from different layers are nearly independent, so their powers add.
typedef struct {
    int first, count;
    double noise; // beside a signal of 1
} suspects;

static suspects try_layers(const trial_bench *bench, int layer_count, int first, int count) {
    arena scratch = {0};
    bool *in_integers = ARENA_NEW(&scratch, bool, layer_count);
    for (int i = first; i < first + count; i++)
        in_integers[i] = true;
    double grade = trial_grade(bench, in_integers);
    arena_release(&scratch);
    return (suspects){first, count, pow(10, -grade / 10)};
}

static int worst_first(const void *left, const void *right) {
    const blamed_layer *a = left, *b = right;
    return a->alone_db != b->alone_db ? (a->alone_db > b->alone_db) - (a->alone_db < b->alone_db)
                                      : a->layer - b->layer;
}

blame find_blame(arena *pool, const trial_bench *bench, int layer_count, double target_db,
                 int most_trials) {
    suspects *open = ARENA_NEW(pool, suspects, layer_count);
    blame found = {ARENA_NEW(pool, blamed_layer, layer_count), 0};
    int count = 0, trials = 0;
    if (layer_count > 0)
        open[count++] = try_layers(bench, layer_count, 0, layer_count);
    while (count > 0) {
        // Short runs are favoured, so that single layers are reached before the trials run out.
        int worst = 0;
        double total = 0;
        for (int i = 0; i < count; i++) {
            total += open[i].noise;
            if (open[i].noise / sqrt(open[i].count) > open[worst].noise / sqrt(open[worst].count))
                worst = i;
        }
        const suspects run = open[worst];
        if ((found.count > 0 && total <= pow(10, -target_db / 10)) ||
            (run.count > 1 && trials >= most_trials && found.count > 0))
            break;
        open[worst] = open[--count];
        if (run.count == 1) {
            found.layers[found.count++] = (blamed_layer){run.first, -10 * log10(run.noise)};
            continue;
        }
        open[count++] = try_layers(bench, layer_count, run.first, run.count / 2);
        open[count++] =
            try_layers(bench, layer_count, run.first + run.count / 2, run.count - run.count / 2);
        trials += 2;
    }
    qsort(found.layers, (size_t)found.count, sizeof *found.layers, worst_first);
    return found;
}
