// Samples for a model's inputs, from the [NAME=]PATH words of --input and --calib. They are read
// one at a time, so memory does not grow with their number.
#pragma once

#include "ir/layers/evaluate/network.h"
#include "samples/request.h"

typedef struct sample_set sample_set;

// One port for each of the graph's inputs. `preprocessing` has as many items, or is NULL.
sample_port *sample_ports_of(arena *pool, const rt_graph *graph,
                             const rt_preprocessing *preprocessing);

// Finds the files and checks their shapes. NULL after an error.
sample_set *samples_open(arena *pool, diag *log, const sample_request *request);
void samples_close(sample_set *set); // NULL is allowed

int64_t samples_count(const sample_set *set); // at least 1
bool samples_are_stacked(const sample_set *set);
bool samples_hold_pictures(const sample_set *set, int port);
const rt_tensor *samples_shape(const sample_set *set, int port);

// Where a sample came from, such as "'cat.png'" or "sample 3 of 'calib.npy'".
const char *samples_label(const sample_set *set, arena *pool, int64_t index);

// One tensor for each port, of the port's type. They last until the next read; NULL after an error.
const rt_tensor *samples_read(sample_set *set, int64_t index);

sample_source samples_as_source(sample_set *set);

// A quantile, from 0 to 1, of the largest magnitudes of the samples that have been read. Samples
// that are all zero are left out, and without others the result is 0.
double samples_peak(const sample_set *set, int port, double quantile);
