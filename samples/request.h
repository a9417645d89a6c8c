// What samples are wanted for, and the words that name their files.
#pragma once

#include "base/files.h"
#include "runtime/driver/picture.h"

typedef struct {
    const char *name;
    rt_tensor tensor; // an unknown first dimension becomes 1; others come from the first sample
    rt_preprocessing preprocessing;
} sample_port;

typedef struct {
    const sample_port *ports;
    int port_count;
    name_list words;
    const char *flag; // "--input" or "--calib", for messages
    bool finite_only; // NaN and infinity are errors, and not just warnings
} sample_request;
