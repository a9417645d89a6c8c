// What `board` found, as text or as board.json.
#pragma once

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t sample_count;
    uint64_t *sample_cycles; // from a tiled core's own counter; NULL for a streaming core
    double seconds;          // with the serial line's time
    bool is_exact;           // otherwise host nodes rounded some results differently
} board_summary;

void board_report_print(text *out, const board_summary *summary);
const char *board_report_json(arena *pool, const board_summary *summary);
