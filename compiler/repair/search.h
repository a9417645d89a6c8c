// Looks for the cheapest changes with which the calibration samples reach a goal.
#pragma once

#include "compiler/repair/attempt.h"

typedef struct {
    double goal_db;
    bool insists; // the user asked for it, so any product may go to the host
} repair_goal;

typedef struct {
    node_repair *repairs; // one for each origin; NULL if nothing helped
    double first_db, reached_db;
    name_list blamed; // the layers that cost most in the best attempt, the worst first
} repair_result;

// `start` is as for attempt_run, and `plain` is what comes of it with no repairs, or with those
// that the default gives.
repair_result search_repairs(arena *pool, const compilation *start, const compilation *plain,
                             repair_goal goal);

// Only the blame, for the model as it is.
name_list name_blamed_layers(arena *pool, const compilation *start, const compilation *plain,
                             double goal_db);
