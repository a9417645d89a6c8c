#include "quant/accuracy/blame.h"

#include <math.h>
#include <stdlib.h>

// Errors from different layers are nearly independent, so their powers add.
typedef struct {
    int first, count;
    double noise; // beside a signal of 1
    double work;  // in clocks, roughly, if it were done at one multiplication a clock
} suspects;

static suspects try_layers(const trial_bench *bench, const layer_program *program, int first,
                           int count) {
    arena scratch = {0};
    bool *in_integers = ARENA_NEW(&scratch, bool, program->layer_count);
    suspects run = {first, count, 0, 0};
    for (int i = first; i < first + count; i++) {
        in_integers[i] = true;
        run.work +=
            (double)(program->layers[i].macs + 32 * view_elements(&program->layers[i].output));
    }
    run.noise = pow(10, -trial_grade(bench, in_integers) / 10);
    arena_release(&scratch);
    return run;
}

static int noisiest_run_first(const void *left, const void *right) {
    const suspects *a = left, *b = right;
    return a->noise != b->noise ? (a->noise < b->noise) - (a->noise > b->noise)
                                : a->first - b->first;
}

static int noisiest_layer_first(const void *left, const void *right) {
    const blamed_layer *a = left, *b = right;
    return a->noise != b->noise ? (a->noise < b->noise) - (a->noise > b->noise)
                                : a->layer - b->layer;
}

// Sorts the runs, and gives how many of them must go: at least one.
static int count_guilty(suspects *runs, int count, double bearable) {
    qsort(runs, (size_t)count, sizeof *runs, noisiest_run_first);
    for (double left = 0; count > 1 && (left += runs[count - 1].noise) <= bearable;)
        count--;
    return count;
}

blame find_blame(arena *pool, const trial_bench *bench, const layer_program *program,
                 double target_db, int most_trials) {
    const double bearable = pow(10, -target_db / 10);
    suspects *runs = ARENA_NEW(pool, suspects, program->layer_count + 1);
    int count = 1, guilty = 1;
    runs[0] = (suspects){0, program->layer_count, 1, 0};
    for (int trials = 0; trials < most_trials; trials += 2) {
        suspects *heaviest = NULL;
        for (suspects *run = runs; run < runs + guilty; run++)
            if (run->count > 1 && (!heaviest || run->work > heaviest->work))
                heaviest = run;
        if (!heaviest)
            break;
        const suspects whole = *heaviest;
        *heaviest = try_layers(bench, program, whole.first, whole.count / 2);
        runs[count++] = try_layers(bench, program, whole.first + whole.count / 2,
                                   whole.count - whole.count / 2);
        guilty = count_guilty(runs, count, bearable);
    }
    blame found = {ARENA_NEW(pool, blamed_layer, program->layer_count), 0};
    for (const suspects *run = runs; run < runs + guilty; run++)
        for (int i = 0; i < run->count; i++)
            found.layers[found.count++] = (blamed_layer){run->first + i, run->noise / run->count};
    qsort(found.layers, (size_t)found.count, sizeof *found.layers, noisiest_layer_first);
    return found;
}
