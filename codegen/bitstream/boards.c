#include "codegen/bitstream/boards.h"

#include "base/numbers.h"

#include <string.h>

static const open_board boards[] = {
    // The pin that is held high keeps the board's ESP32 from resetting the FPGA.
    {"ulx3s", "ulx3s", FAMILY_ECP5, true, 25, "G2", "M1", "L4", "F1", "block", 1 << 17},
    // No core uses the four single-port RAMs. Each gives 16 KiB when it is a byte wide.
    {"icebreaker", "ice40_generic", FAMILY_ICE40, false, 12, "35", "6", "9", NULL, "huge", 1 << 16},
};

const open_board *open_board_of(const target *where) {
    for (int i = 0; i < COUNT_OF(boards); i++)
        if (strcmp(boards[i].name, where->board) == 0 && boards[i].family == where->family)
            return &boards[i];
    return NULL;
}
