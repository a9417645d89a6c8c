#include "codegen/boards/cells.h"

#include <string.h>

typedef struct {
    const char *prefix; // the first that matches counts
    resource_kind kind;
    double amount;
} cell_cost;

// RAMs and shift registers made of LUTs count as the LUTs that they occupy.
static const cell_cost xilinx_cells[] = {
    {"LUT", RESOURCE_LUTS, 1},          {"INV", RESOURCE_LUTS, 1},
    {"SRL", RESOURCE_LUTS, 1},          {"RAM32M16", RESOURCE_LUTS, 8},
    {"RAM64M8", RESOURCE_LUTS, 8},      {"RAM32X16DR8", RESOURCE_LUTS, 8},
    {"RAM64X8SW", RESOURCE_LUTS, 8},    {"RAM32M", RESOURCE_LUTS, 4},
    {"RAM64M", RESOURCE_LUTS, 4},       {"RAM32X1S", RESOURCE_LUTS, 1},
    {"RAM64X1S", RESOURCE_LUTS, 1},     {"RAM128X1S", RESOURCE_LUTS, 2},
    {"RAM256X1S", RESOURCE_LUTS, 4},    {"RAM512X1S", RESOURCE_LUTS, 8},
    {"RAM32X1D", RESOURCE_LUTS, 2},     {"RAM64X1D", RESOURCE_LUTS, 2},
    {"RAM128X1D", RESOURCE_LUTS, 4},    {"RAM256X1D", RESOURCE_LUTS, 8},
    {"FD", RESOURCE_FLIP_FLOPS, 1},     {"DSP48", RESOURCE_DSPS, 1},
    {"RAMB36", RESOURCE_BLOCK_RAMS, 1}, {"RAMB18", RESOURCE_BLOCK_RAMS, 0.5},
    {"CARRY", RESOURCE_LUTS, 0},        {"MUXF", RESOURCE_LUTS, 0},
    {"URAM", RESOURCE_URAMS, 1},        {DSP_MODULE, RESOURCE_DSPS, 1},
    {"$scopeinfo", RESOURCE_LUTS, 0},   {0},
};

static const cell_cost ecp5_cells[] = {
    {"LUT4", RESOURCE_LUTS, 1},
    {"CCU2C", RESOURCE_LUTS, 2},
    {"TRELLIS_DPR16X4", RESOURCE_LUTS, 6},
    {"TRELLIS_FF", RESOURCE_FLIP_FLOPS, 1},
    {"MULT18X18D", RESOURCE_DSPS, 1},
    {"DP16KD", RESOURCE_BLOCK_RAMS, 1},
    {"PDPW16KD", RESOURCE_BLOCK_RAMS, 1},
    {"PFUMX", RESOURCE_LUTS, 0},
    {"L6MUX21", RESOURCE_LUTS, 0},
    {"$scopeinfo", RESOURCE_LUTS, 0},
    // A board's clocks and pins.
    {"EHXPLLL", RESOURCE_LUTS, 0},
    {"TRELLIS_IO", RESOURCE_LUTS, 0},
    {"IFS1P3", RESOURCE_LUTS, 0},
    {"OFS1P3", RESOURCE_LUTS, 0},
    {"ODDRX1F", RESOURCE_LUTS, 0},
    {0},
};

static const cell_cost ice40_cells[] = {
    {"SB_LUT4", RESOURCE_LUTS, 1},
    {"SB_CARRY", RESOURCE_LUTS, 0},
    {"SB_DFF", RESOURCE_FLIP_FLOPS, 1},
    {"SB_MAC16", RESOURCE_DSPS, 1},
    {"SB_RAM40", RESOURCE_BLOCK_RAMS, 1},
    {"SB_SPRAM", RESOURCE_BLOCK_RAMS, 0}, // no core uses these, so no target counts them
    {"$scopeinfo", RESOURCE_LUTS, 0},
    {0},
};

bool count_cells(fpga_family family, const char *type, double count, resources *used) {
    // Yosys names a module that has parameters with their values before its own name.
    if (strstr(type, DSP_MODULE))
        type = DSP_MODULE;
    const cell_cost *cell = family == FAMILY_ECP5    ? ecp5_cells
                            : family == FAMILY_ICE40 ? ice40_cells
                                                     : xilinx_cells;
    while (cell->prefix && strncmp(type, cell->prefix, strlen(cell->prefix)) != 0)
        cell++;
    used->amount[cell->kind] += count * cell->amount;
    return cell->prefix != NULL;
}
