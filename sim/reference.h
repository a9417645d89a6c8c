// What the integer model makes of a whole sample, and how closely a package's driver must follow.
//
// The model runs this program's host kernels, and the driver runs its package's own copy. Where the
// two are the same code, the driver must match to the bit. Where they are not, a kernel may have
// been corrected since, so whatever depends on a host node may differ, and nothing else.
#pragma once

#include "sim/pass.h"

typedef struct {
    arena *pool;
    diag *log;
    const package *contents;
    const char *label; // of the sample
    rt_state state;    // which the sample's run carries on

    pass_checksums *passes;
    int pass_count;
    int64_t estimated_cycles;
    clip_tally clips;
    rt_tensor *outputs; // NULL if our kernels fail on the sample, and the package's need not

    int next_pass;
    bool departed; // the driver's host nodes gave other results than ours, as they may
} reference;

// Set the first five fields. False after an error.
bool reference_run(reference *model, const rt_custom_function *functions, const rt_tensor *inputs);

// For a driver that begins the sample again.
void reference_rewind(reference *model);

// The driver starts the core on `pass`, which gets its layers' checksums from the inputs in `work`.
// Gives NULL, or says what the driver has done wrong.
const char *reference_follow(reference *model, pass_checksums *pass, const void *work);
// The same for a driver that has made its last start.
const char *reference_end(reference *model);

// Checks one of the driver's outputs, and copies it to the pool. False after an error.
bool reference_check_output(reference *model, int index, const o2r_tensor *given, rt_tensor *copy);

// "[0, 3, 1]" for an element's place in row-major order.
const char *position_text(arena *pool, int rank, const int64_t *dims, int64_t place);

// Such as "has 1.5 at [0, 3], not 2". NULL if the two have the same bits.
const char *tensor_difference_text(arena *pool, const rt_tensor *actual, const rt_tensor *expected);

rt_tensor tensor_copy(arena *pool, rt_tensor tensor);
