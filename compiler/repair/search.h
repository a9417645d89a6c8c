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

// `start` is as for attempt_run.
repair_result search_repairs(arena *pool, const compilation *start, repair_goal goal);

// Only the blame, for the model as it is.
name_list name_blamed_layers(arena *pool, const compilation *start, double goal_db);
