// A segment's schedule, as a graph of tasks. A task is one descriptor's worth of work: it names its
// engine, the regions that it reads and writes, and its cycles. Tasks are added in an order in
// which they could run one at a time. tasks/waits.h then derives the edges from the regions.
#pragma once

#include "base/arena.h"
#include "codegen/tiled/tiling/tile.h"
#include "hw/registers.h"

// Each engine runs its own tasks in order, from the queue of the same name.
typedef core_queue engine;
enum { ENGINE_COUNT = QUEUE_COUNT };

typedef enum {
    // Circular memories on chip. Places count on without wrapping, and the core ignores their upper
    // bits, so writing a place destroys the one a capacity before it.
    SPACE_ACTIVATIONS, // in elements
    SPACE_WEIGHTS,     // in words
    SPACE_SCALING,     // in words
    SPACE_TABLES,      // in tables
    SPACE_SETUP,       // the engine's settings: one place for each setup
    // Streams, with one place for each tile. The core itself holds a writer back when one is full.
    SPACE_SIDE,
    SPACE_RESULTS,
    ON_CHIP_SPACES,
    // External memory. A region here is the elements of its task's copy. In the work area, for
    // which the scratchpad may stand in, its place is its buffer's number.
    SPACE_IMAGE = ON_CHIP_SPACES,
    SPACE_WORK,
} space;

typedef struct {
    space in;
    int32_t size;
    int64_t place;
} region;

// Where a buffer lies, in elements. In the scratchpad, it goes round its room if that is too short.
typedef struct {
    int64_t address;          // in the work area
    int64_t offset, elements; // of its room in the scratchpad; no elements if it has none
    bool hopes_for_ring;      // see tasks/scratch_plan.h
} buffer_home;

// A copy between external memory and a memory or stream on chip.
typedef struct {
    int target;        // a TARGET, for the WEIGHT engine
    int32_t needed_by; // a COMPUTE task's number: of two loads, the one needed sooner goes first
    strided_copy copy; // of at most two axes
    bool on_chip;      // the scratchpad stands in for the work area
    int64_t shift;     // from the copy's addresses to the scratchpad's
} transfer_work;

// The settings that stay the same through a layer.
typedef struct {
    const layer_mapping *map;
    int32_t tap_stride, table_bank;
    bool resumes;    // after another layer's turn, or another sweep
    bool continues;  // a sweep's rows, from where its last tile left them
    bool is_relayed; // it does not wait for the output stage to drain
} setup_work;

// Innermost first.
enum {
    LOOP_STEPS,
    LOOP_KERNEL_COLUMNS,
    LOOP_KERNEL_ROWS,
    LOOP_BLOCKS,
    LOOP_COLUMNS,
    LOOP_ROWS,
    LOOPS
};

// One walk of the engine over the activation buffer. Each step reads at base + y + x, or reads
// padding if x or y is negative or has reached its limit.
typedef struct {
    struct {
        int32_t passes, x_stride, y_stride;
    } loops[LOOPS];
    int32_t x, y, x_limit, y_limit;
    int32_t final_step_lanes, channels, block_lanes, final_block_lanes;
    int32_t first_weight, other_weight;
    bool adds_partial, keeps_partial;
} tile_work;

typedef enum { TASK_TRANSFER, TASK_SETUP, TASK_TILE } task_kind;

enum { MOST_READS = 6 };

typedef struct {
    task_kind kind;
    int layer;
    int read_count;
    region reads[MOST_READS];
    region written; // of size 0 if the task leaves only partial sums, which no other engine sees
    float cycles;
    float read_cycles; // of a tile: the read channel's time for its descriptors and second operand
    float scratch_cycles; // and the scratchpad's, for a second operand that lies there
    // The edges: how many tasks of each engine must finish first.
    int32_t after[ENGINE_COUNT];
    union {
        transfer_work transfer;
        setup_work setup;
        tile_work tile;
    };
} task;

// A copy of this struct is a snapshot to go back to.
typedef struct {
    arena *pool;
    const machine *on;
    const buffer_home *homes; // for each buffer
    int layer;                // the one that new tasks belong to
    task *tasks[ENGINE_COUNT];
    int counts[ENGINE_COUNT];
    uint8_t *order; // the engine of each task, as they were added
    int count;
} task_graph;

// How many places an on-chip space has; 0 for a stream.
int64_t space_capacity(const core_config *core, space which);

// The task moves when another is added to its engine.
task *graph_add(task_graph *graph, engine runner, task_kind kind);

// Does nothing with an empty region.
void task_reads(task *reader, region part);

// Where a task's region in a space begins, or 0 if it reads none there.
int64_t task_read_place(const task *reader, space which);

// Whether the scratchpad stands in for an external region.
static inline bool is_on_chip(const task_graph *graph, region outside) {
    return outside.in == SPACE_WORK && graph->homes && graph->homes[outside.place].elements > 0;
}

// Adds as many tasks as the format and a ring need for the copy. One of the two regions is
// external.
void graph_add_transfer(task_graph *graph, engine runner, int target, const strided_copy *copy,
                        region from, region to);
