// Tries other settings on the samples, and tells of those that helped.
#pragma once

#include "compiler/repair/attempt.h"

// `start` is as for attempt_run, and `job` is what came of it.
void advise_on_settings(const compilation *start, compilation *job);
