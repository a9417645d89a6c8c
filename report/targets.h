// What `targets` shows.
#pragma once

#include "codegen/target/target.h"

typedef struct {
    target where;
    core_config core;
} target_entry;

typedef struct {
    target_entry *items;
    int count;
} target_list;

void targets_print_table(text *out, const target_list *list);
void targets_print_json(text *out, const target_list *list);

// As a target file that fixes the core, with its estimated size in comments.
void targets_print_file(text *out, const target_entry *entry);
