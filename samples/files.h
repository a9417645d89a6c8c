// Which files the [NAME=]PATH words give to each input.
#pragma once

#include "samples/request.h"

typedef struct {
    const char *path;
    bool from_folder;
    bool shared; // an .npz file for all inputs, whose arrays must bear their names
} sample_file;

typedef struct {
    sample_file *items;
    int count;
} sample_file_list;

// One list for each port, none of them empty. NULL after an error.
sample_file_list *sample_files_find(arena *pool, diag *log, const sample_request *request);
