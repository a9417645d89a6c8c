// Each round blames layers, takes the mildest kind of step that is open to any of them, and
// compiles again. Moving one layer changes what the next must store, so the blame is found afresh
// each time.
#include "compiler/repair/search.h"

#include "base/numbers.h"
#include "compiler/repair/judged.h"
#include "ir/partition/widen.h"
#include "quant/accuracy/blame.h"

#include <string.h>

enum {
    MOST_ROUNDS = 12,
    MOST_UNDOINGS = 12,
    NAMED_LAYERS = 3,
    LEAST_TRIALS = 14,
    MOST_TRIALS = 400
};

// Other samples fare worse than those of calibration, so a repair aims this far past its goal.
static const double MARGIN_DB = 10;
// Short of the goal, a step must gain this much to be worth its cost.
static const double WORTHWHILE_DB = 3;
// In multiplications: for one trial, for those of one round, and for all attempts to undo steps.
static const double TRIAL_WORK = 3e8, ROUND_WORK = 1e10, UNDOING_WORK = 2e10;
// Unasked, at most a quarter of a model's MACs are put in double width, or this many if that is
// more.
static const int64_t FEW_MACS = 200000000;

typedef enum { FINER_WEIGHTS, MOVE_FUNCTIONS, WIDEN_PRODUCTS, MOVE_PRODUCTS, STEP_KINDS } step_kind;

typedef struct {
    arena *pool;
    compilation start; // with the model that is judged
    repair_goal goal;
    double target_db;
    bool *widens, *convolves; // by origin
} searcher;

// Of one run.
static double work_of(const attempt *tried) {
    return program_work(tried->job.parts.program) +
           20 * (double)tried->job.parts.on_host.operations;
}

static blame blame_in(arena *pool, attempt *tried, double target_db) {
    compilation *job = &tried->job;
    const layer_program *program = job->parts.program;
    const error_analysis *analysis = job->analysis;
    const sample_source samples = compilation_samples(job);
    const double work = work_of(tried);
    const int64_t count = clamp64((int64_t)(TRIAL_WORK / work), 1, analysis->samples);
    const int trials =
        (int)clamp64((int64_t)(ROUND_WORK / work) / count, LEAST_TRIALS, MOST_TRIALS);
    const network net = {job->parts.host, program, rt_call_custom, job->functions};
    arena scratch = {0};
    const trial_bench *bench =
        trial_open(&scratch, &net, job->model->graph, &samples,
                   analysis->outputs[analysis->graded_output].worst_sample, count);
    blame found = bench ? find_blame(pool, bench, program, target_db, trials) : (blame){0};
    arena_release(&scratch);
    return found;
}

static name_list names_of(arena *pool, const attempt *tried, blame found) {
    name_list names = {0};
    for (int i = 0; i < found.count && names.count < NAMED_LAYERS; i++) {
        const char *name = tried->job.parts.program->layers[found.layers[i].layer].name;
        bool is_new = true;
        for (int k = 0; k < names.count; k++)
            is_new &= strcmp(names.names[k], name) != 0;
        if (is_new)
            *ARENA_PUSH(pool, names.names, names.count) = arena_format(pool, "%s", name);
    }
    return names;
}

static bool is_product(const searcher *search, int origin) {
    return search->start.model->origins[origin].macs > 0;
}

// Convolutions are what the core is for, so unasked they go only to mend a gross error.
static bool may_move_product(const searcher *search, const attempt *tried, int origin) {
    const bool is_gross = tried->job.analysis->headline_db < search->goal.goal_db - MARGIN_DB;
    return search->goal.insists || (tried->job.parts.placements[origin].may_move &&
                                    (is_gross || !search->convolves[origin]));
}

// Whether a step of this kind is open to one of a blamed layer's nodes.
static bool is_open(const searcher *search, const attempt *tried, const ir_layer *layer, int origin,
                    step_kind kind, const node_repair *repair) {
    const bool is_wide = repair->wide_output > 0;
    if (repair->on_host || is_product(search, origin) == (kind == MOVE_FUNCTIONS))
        return false;
    switch (kind) {
    case FINER_WEIGHTS:
        return layer_has_weights(layer) && !repair->has_fine_weights &&
               layer->fixed.weight_bits < tried->job.core.activation_bits;
    case MOVE_FUNCTIONS: // a gain, a bias or a clamp adds no error to its product
        return !is_product(search, layer->origins[0]) || layer->real.function ||
               layer->side_op != SIDE_NONE;
    case WIDEN_PRODUCTS:
        return search->widens[origin] && !is_wide;
    default:
        return (is_wide || !search->widens[origin]) && may_move_product(search, tried, origin);
    }
}

static bool has_users_range(const compilation *job, const ir_layer *layer) {
    const quantize_options *options = &job->settings.quantize;
    const layer_view *views[LAYER_MAX_VIEWS];
    bool found = false;
    for (int v = layer_views(layer, views); v-- > 0;)
        for (int i = 0; i < options->tensor_count; i++)
            found |= strcmp(job->parts.program->buffers[views[v]->buffer].name,
                            options->tensors[i].name) == 0;
    return found;
}

// False if no such step is open. A layer is left alone if the user has set one of its ranges.
static bool take_steps(searcher *search, const attempt *tried, blame found, step_kind kind,
                       node_repair *repairs) {
    const ir_model *model = search->start.model;
    bool *chosen = ARENA_NEW(search->pool, bool, model->origin_count), any = false;
    for (int i = 0; i < found.count; i++) {
        const ir_layer *layer = &tried->job.parts.program->layers[found.layers[i].layer];
        if (has_users_range(&tried->job, layer))
            continue;
        for (const int *origin = layer->origins; origin < layer->origins + layer->origin_count;
             origin++)
            chosen[*origin] |= is_open(search, tried, layer, *origin, kind, &repairs[*origin]);
    }
    int64_t wide_macs = 0;
    for (int i = 0; i < model->origin_count; i++)
        wide_macs += chosen[i] || repairs[i].wide_output > 0 ? model->origins[i].macs : 0;
    if (kind == WIDEN_PRODUCTS && !search->goal.insists &&
        wide_macs > max64(FEW_MACS, tried->job.parts.macs / 4))
        return false;
    if (kind == WIDEN_PRODUCTS)
        measure_wide_ranges(&search->start, chosen, repairs);
    for (int i = 0; i < model->origin_count; i++) {
        if (!chosen[i])
            continue;
        any = true;
        search->widens[i] &= kind != WIDEN_PRODUCTS || repairs[i].wide_output > 0;
        repairs[i].has_fine_weights |= kind == FINER_WEIGHTS || kind == WIDEN_PRODUCTS;
        repairs[i].on_host = kind == MOVE_FUNCTIONS || kind == MOVE_PRODUCTS;
    }
    return any;
}

// An accelerator with none of the model's products is no repair.
static bool is_usable(const searcher *search, const attempt *tried, const attempt *first) {
    const partition *before = &first->job.parts;
    const int64_t left = tried->job.parts.accelerated_macs;
    return tried->grade_db > -INFINITY && (left > 0 || before->accelerated_macs == 0) &&
           (search->goal.insists ||
            before->accelerated_macs - left <= before->macs / MOVABLE_MACS_DIVISOR);
}

static bool is_better(const searcher *search, double grade_db, double best_db) {
    const double goal_db = search->goal.goal_db;
    return grade_db >= best_db + WORTHWHILE_DB || (grade_db >= goal_db && best_db < goal_db);
}

static bool is_changed(const node_repair *repair) {
    return repair->on_host || repair->wide_output > 0 || repair->has_fine_weights;
}

// Layers that share a tensor are blamed together, though one of them may be enough. The dearest
// changes are tried first.
static void undo_needless(const searcher *search, const attempt *first, repair_result *result) {
    const ir_model *model = search->start.model;
    const double enough_db = fmin(search->target_db, result->reached_db - 1);
    const double floor_db = result->reached_db >= search->goal.goal_db
                                ? fmax(enough_db, search->goal.goal_db)
                                : enough_db;
    const double work =
        2 * work_of(first) *
        (double)(samples_count(search->start.samples) + 3 * first->job.analysis->samples);
    bool *tested = ARENA_NEW(search->pool, bool, model->origin_count);
    for (int turn = 0; turn < fmin(MOST_UNDOINGS, UNDOING_WORK / work); turn++) {
        int dearest = -1;
        for (int i = 0; i < model->origin_count; i++)
            if (is_changed(&result->repairs[i]) && !tested[i] &&
                (dearest < 0 || model->origins[i].macs > model->origins[dearest].macs))
                dearest = i;
        if (dearest < 0)
            return;
        tested[dearest] = true;
        const node_repair kept = result->repairs[dearest];
        result->repairs[dearest] = (node_repair){0};
        attempt *tried = attempt_run(&search->start, result->repairs);
        if (tried->grade_db >= floor_db)
            result->reached_db = tried->grade_db;
        else
            result->repairs[dearest] = kept;
        attempt_discard(tried);
    }
}

// The next attempt, or NULL. A core may lack a unit that double width needs.
static attempt *next_attempt(searcher *search, const attempt *current, const attempt *first,
                             blame found, node_repair *repairs) {
    const size_t count = (size_t)search->start.model->origin_count;
    const step_kind end = current->grade_db < search->goal.goal_db ? STEP_KINDS : MOVE_PRODUCTS;
    for (step_kind kind = 0; kind < end; kind++) {
        node_repair *more = arena_copy(search->pool, repairs, count, sizeof *more);
        if (!take_steps(search, current, found, kind, more))
            continue;
        attempt *next = attempt_run(&search->start, more);
        if (is_usable(search, next, first)) {
            memcpy(repairs, more, count * sizeof *more);
            return next;
        }
        attempt_discard(next);
        if (kind == WIDEN_PRODUCTS)
            memset(search->widens, 0, count);
    }
    // All the blamed layers at once may have been all that the core had.
    found.count /= 2;
    return found.count > 0 && end == STEP_KINDS
               ? next_attempt(search, current, first, found, repairs)
               : NULL;
}

// The attempt with no repairs, or NULL if the model has nothing to be judged by.
static attempt *start_search(searcher *search, const compilation *start, const compilation *plain) {
    search->start = *start;
    search->start.model = judged_model(search->pool, start->model);
    if (!search->start.model)
        return NULL;
    const rt_graph *graph = search->start.model->graph;
    search->widens = ARENA_NEW(search->pool, bool, start->model->origin_count);
    search->convolves = ARENA_NEW(search->pool, bool, start->model->origin_count);
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->origin_count == 0)
            continue;
        search->widens[node->origins[0]] |= can_widen(graph, node);
        search->convolves[node->origins[0]] |=
            node->op == RT_OP_CONV || node->op == RT_OP_CONV_TRANSPOSE;
    }
    return search->start.model == start->model ? attempt_of(plain)
                                               : attempt_run(&search->start, NULL);
}

repair_result search_repairs(arena *pool, const compilation *start, const compilation *plain,
                             repair_goal goal) {
    searcher search = {
        .pool = pool, .goal = goal, .target_db = goal.goal_db + (goal.insists ? 0 : MARGIN_DB)};
    attempt *first = start_search(&search, start, plain), *current = first;
    if (!first)
        return (repair_result){0};
    const size_t count = (size_t)start->model->origin_count;
    node_repair *repairs = first->job.repairs
                               ? arena_copy(pool, first->job.repairs, count, sizeof *repairs)
                               : ARENA_NEW(pool, node_repair, count);
    repair_result result = {.first_db = first->grade_db, .reached_db = first->grade_db};
    for (int round = 0; current && current->grade_db > -INFINITY; round++) {
        const bool is_best = round == 0 || is_better(&search, current->grade_db, result.reached_db);
        if (is_best && round > 0)
            result = (repair_result){arena_copy(pool, repairs, count, sizeof *repairs),
                                     first->grade_db,
                                     current->grade_db,
                                     {0}};
        if (current->grade_db >= search.target_db)
            break;
        const blame found = blame_in(pool, current, search.target_db + WORTHWHILE_DB);
        if (is_best)
            result.blamed = names_of(pool, current, found);
        attempt *next =
            round < MOST_ROUNDS ? next_attempt(&search, current, first, found, repairs) : NULL;
        attempt_discard(current == first ? NULL : current);
        current = next;
    }
    attempt_discard(current == first ? NULL : current);
    if (result.repairs)
        undo_needless(&search, first, &result);
    attempt_discard(first);
    return result;
}

name_list name_blamed_layers(arena *pool, const compilation *start, const compilation *plain,
                             double goal_db) {
    searcher search = {.pool = pool};
    attempt *tried = start_search(&search, start, plain);
    name_list names = {0};
    if (tried && tried->grade_db > -INFINITY)
        names = names_of(pool, tried, blame_in(pool, tried, goal_db));
    attempt_discard(tried);
    return names;
}
