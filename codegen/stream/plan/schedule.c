#include "codegen/stream/plan/schedule.h"

#include "base/numbers.h"
#include "codegen/stream/model/access.h"

#include <assert.h>

// One buffer, between the stage that drives its writer and the stage that reads it.
typedef struct {
    int writer, reader, operand;
    int lag;                // from the writer's step to the clock in which the word is written
    int64_t steps_per_word; // of the writer
    int64_t parts, words;   // in a word, and in a sample
    access_walk walk;
} link;

static link link_of(const stream_design *design, int reader, int operand) {
    const stream_stage *stage = &design->stages[reader];
    const stream_stage *source = &design->stages[stage->operands[operand].source];
    const stream_stage *driver = stage_driver(design, source);
    const stream_access *access = &stage->folding.accesses[operand];
    const buffer_word word = word_between(source->folding.lanes, access);
    return (link){.writer = (int)(driver - design->stages),
                  .reader = reader,
                  .operand = operand,
                  .lag = source->lag,
                  .steps_per_word = driver->folding.fold * word.beats,
                  .parts = word.parts,
                  .words = source->elements / word.lanes,
                  .walk = access_begin(access)};
}

static bool step_reads(const stream_stage *stage, int operand, int64_t step) {
    return !stage->folding.by_turns ||
           stage->owners[step * stage->folding.lanes % stage->owner_count] == operand;
}

static int64_t even_clock(const stream_design *design, int stage, int64_t step) {
    return step * design->interval / design->stages[stage].folding.steps;
}

// How long after the writer's first step the reader may take its own.
static int64_t least_delay(const stream_design *design, link way) {
    const stream_stage *reader = &design->stages[way.reader];
    int64_t delay = INT64_MIN;
    for (int64_t step = 0; step < reader->folding.steps; step++) {
        if (!step_reads(reader, way.operand, step))
            continue;
        const int64_t words = access_waits_for(&way.walk) / way.parts + 1;
        const int64_t written =
            even_clock(design, way.writer, words * way.steps_per_word - 1) + way.lag;
        delay = max64(delay, written + 1 - even_clock(design, way.reader, step));
        access_step(&way.walk);
    }
    return delay;
}

// The most words that are claimed and not yet given back, which is always just before a release.
static int64_t words_held(const stream_design *design, link way, int64_t delay) {
    const stream_stage *reader = &design->stages[way.reader];
    const int64_t writer_steps = design->stages[way.writer].folding.steps;
    int64_t most = 1;
    for (int64_t step = 0; step < reader->folding.steps; step++) {
        if (!step_reads(reader, way.operand, step))
            continue;
        const int64_t clocks = even_clock(design, way.reader, step) + delay + 1;
        const int64_t taken = -divide_down(-clocks * writer_steps, design->interval);
        most = max64(most, divide_down(taken, way.steps_per_word) -
                               divide_down(way.walk.kept, way.parts));
        access_step(&way.walk);
    }
    return most;
}

void stream_size_buffers(stream_design *design) {
    arena scratch = {0};
    int64_t *starts = ARENA_NEW(&scratch, int64_t, design->stage_count);
    design->interval = 1;
    for (int s = 0; s < design->stage_count; s++)
        design->interval = max64(design->interval, design->stages[s].folding.steps);
    for (int s = 0; s < design->stage_count; s++) {
        stream_stage *stage = &design->stages[s];
        for (int i = 0; i < stage->operand_count; i++)
            if (has_buffer(stage, i)) {
                const link way = link_of(design, s, i);
                starts[s] = max64(starts[s], starts[way.writer] + least_delay(design, way));
            }
        for (int i = 0; i < stage->operand_count; i++)
            if (has_buffer(stage, i)) {
                const link way = link_of(design, s, i);
                stage->operands[i].depth =
                    INT64_C(1) << halvings(words_held(design, way, starts[s] - starts[way.writer]));
            }
        // Deep enough never to hold its driver up, while the port is ready.
        if (stage->kind == STAGE_OUTPUT)
            stage->queue =
                INT64_C(1) << max64(
                    1, halvings((stage->lag + 1) / stage_driver(design, stage)->folding.fold + 1));
    }
    arena_release(&scratch);
}

// When each word of the sample was written, and when its slot was given back.
typedef struct {
    link way;
    int64_t depth;
    int64_t *written_at, *released_at;
    int64_t written, released; // words so far; the second starts below 0 for a padded window
    int64_t first_released;
} playing_link;

typedef struct {
    const stream_design *design;
    playing_link *links;
    int link_count;
    int64_t *steps, *clocks; // by stage: taken so far, and the clock after the last
} playback;

// The earliest clock that this link allows the stage's next step, or -1 if that is not yet known.
static int64_t clock_allowed(const playback *play, const playing_link *at, int stage) {
    const int64_t step = play->steps[stage];
    if (at->way.reader == stage) {
        if (!step_reads(&play->design->stages[stage], at->way.operand, step))
            return 0;
        const int64_t word = access_waits_for(&at->way.walk) / at->way.parts;
        return word < at->written ? at->written_at[word] + 1 : -1;
    }
    const int64_t former = at->written - at->depth;
    if ((step + 1) % at->way.steps_per_word || former < at->first_released)
        return 0;
    return former < at->released ? at->released_at[former - at->first_released] + 1 : -1;
}

static void note_step(const playback *play, playing_link *at, int stage, int64_t clock) {
    const int64_t step = play->steps[stage];
    if (at->way.writer == stage && (step + 1) % at->way.steps_per_word == 0)
        at->written_at[at->written++] = clock + at->way.lag;
    if (at->way.reader != stage || !step_reads(&play->design->stages[stage], at->way.operand, step))
        return;
    access_step(&at->way.walk);
    while (at->released < divide_down(at->way.walk.kept, at->way.parts))
        at->released_at[at->released++ - at->first_released] = clock;
}

// As far as it can go. Yields whether it took any step.
static bool play_stage(const playback *play, int stage, playing_link *const *links, int count) {
    const int64_t before = play->steps[stage];
    while (play->steps[stage] < play->design->stages[stage].folding.steps) {
        int64_t clock = play->clocks[stage];
        for (int i = 0; i < count; i++) {
            const int64_t allowed = clock_allowed(play, links[i], stage);
            if (allowed < 0)
                return play->steps[stage] > before;
            clock = max64(clock, allowed);
        }
        for (int i = 0; i < count; i++)
            note_step(play, links[i], stage, clock);
        play->clocks[stage] = clock + 1;
        play->steps[stage]++;
    }
    return play->steps[stage] > before;
}

static playing_link start_link(arena *pool, const stream_design *design, int stage, int operand) {
    const link way = link_of(design, stage, operand);
    const int64_t first = divide_down(way.walk.kept, way.parts);
    return (playing_link){.way = way,
                          .depth = design->stages[stage].operands[operand].depth,
                          .written_at = ARENA_NEW(pool, int64_t, way.words),
                          .released_at = ARENA_NEW(pool, int64_t, way.words),
                          .released = first,
                          .first_released = first};
}

void stream_time_sample(stream_design *design) {
    arena scratch = {0};
    const int count = design->stage_count;
    playback play = {design, NULL, 0, ARENA_NEW(&scratch, int64_t, count),
                     ARENA_NEW(&scratch, int64_t, count)};
    for (int s = 0; s < count; s++)
        for (int i = 0; i < design->stages[s].operand_count; i++)
            if (has_buffer(&design->stages[s], i))
                *ARENA_PUSH(&scratch, play.links, play.link_count) =
                    start_link(&scratch, design, s, i);
    playing_link ***touching = ARENA_NEW(&scratch, playing_link **, count);
    int *touch_counts = ARENA_NEW(&scratch, int, count);
    for (playing_link *at = play.links; at < play.links + play.link_count; at++) {
        *ARENA_PUSH(&scratch, touching[at->way.writer], touch_counts[at->way.writer]) = at;
        *ARENA_PUSH(&scratch, touching[at->way.reader], touch_counts[at->way.reader]) = at;
    }
    for (bool moved = true; moved;) {
        moved = false;
        for (int s = 0; s < count; s++)
            moved |=
                !design->stages[s].is_direct && play_stage(&play, s, touching[s], touch_counts[s]);
    }
    design->latency = 0;
    for (stream_stage *stage = design->stages; stage < design->stages + count; stage++) {
        const int64_t driver = stage_driver(design, stage) - design->stages;
        stage->done_at = play.clocks[driver] - 1 + stage->lag;
        if (stage->kind != STAGE_OUTPUT)
            continue;
        assert(play.steps[driver] == design->stages[driver].folding.steps);
        design->latency = max64(design->latency, stage->done_at + 1);
    }
    arena_release(&scratch);
}
