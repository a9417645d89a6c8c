// Sizes the buffers, and works out the latency.
//
// A step waits only for its data and for room, and waiting never makes another step wait less. So a
// core that runs freely is never later than any schedule that its buffers allow. The sizes come
// from one such schedule, in which every stage spaces its steps evenly over the interval. That
// proves the interval. Stalls at the ports only delay steps, so it proves too that none deadlocks.
#pragma once

#include "codegen/stream/model/design.h"

// For a folded and pipelined design. Sets its interval, and the depths of buffers and queues.
void stream_size_buffers(stream_design *design);

// Plays one sample through the idle core, to the clock, and sets the latency.
void stream_time_sample(stream_design *design);
