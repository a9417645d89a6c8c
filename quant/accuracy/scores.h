// Judges a network's outputs against the right ones: pooled, by sample and by channel.
//
// The pooled figure is ruled by the largest values, so one loud sample or one channel in large
// units can hide the ruin of all the others.
#pragma once

#include "base/arena.h"
#include "quant/accuracy/energy.h"
#include "runtime/graph/graph.h"

// Figures are signal-to-noise ratios, and EXACT_DB where there was nothing to judge.
typedef struct {
    bool is_judged;   // see output_is_judged
    int64_t compared; // samples in which it has the same shape in both models
    double sqnr_db;   // pooled
    energy pooled;
    double median_db, worst_sample_db;
    int64_t worst_sample;
    double worst_channel_db; // about the channel's own mean
    int channel_axis;
    int64_t worst_channel;
} output_error;

typedef struct scorecard scorecard;

// For at most `most_samples` samples of a float graph's outputs. Its nodes tell which outputs may
// hold probabilities.
scorecard *scorecard_start(arena *pool, const rt_graph *graph, int64_t most_samples);
void scorecard_add(scorecard *card, int64_t sample, const rt_tensor *wanted, const rt_tensor *got);
// One for each output.
output_error *scorecard_finish(arena *pool, const scorecard *card);

// Only such an output can be compared value by value.
bool output_is_judged(const rt_graph *graph, int output);

// The lowest of an output's figures, with an allowance for those that are the worst of many.
double output_grade(const output_error *error);
