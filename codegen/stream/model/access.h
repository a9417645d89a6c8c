// From a stage's loops, and how far each is spread, to the addresses that its buffer walks.
#pragma once

#include "codegen/stream/model/design.h"

typedef struct {
    int count;
    const int64_t *sizes, *spread;
    int shared_axis; // one whose lanes read the same elements, and so need no picks; or -1
} loop_nest;

// For a source of `elements` a sample. False if it would take too many read ports.
bool access_plan(arena *pool, const loop_nest *loops, const stream_operand *operand,
                 int64_t elements, stream_access *result);

// A buffer's word: whole beats of its writer, and whole parts of its reader.
typedef struct {
    int64_t lanes, beats, parts;
} buffer_word;

buffer_word word_between(int64_t writer_lanes, const stream_access *access);

// The steps of one sample, as the buffer's own counters take them.
typedef struct {
    const stream_access *access;
    int64_t indices[MOST_AXES], needed, kept;
} access_walk;

access_walk access_begin(const stream_access *access);
void access_step(access_walk *walk);
int64_t access_waits_for(const access_walk *walk); // the last part that the next step needs

// The width of the buffer's signed counters.
int access_count_bits(const stream_access *access, const stream_operand *operand, int64_t parts);
// The width in which its rows and columns, padding included, stay distinct.
int access_position_bits(const stream_stage *stage, const stream_operand *operand);
