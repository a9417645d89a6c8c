// The widths of the values that pass between the tiled core's modules. Each follows from the
// descriptor table. Where several fields meet in one register, the module that reads them requires
// that they agree.
`include "o2r_interface.vh"
`include "o2r_checks.vh"
`include "o2r_numbers.vh"

`ifndef O2R_WIDTHS_VH
`define O2R_WIDTHS_VH

`define O2R_PROGRESS_BITS `O2R_TRANSFER_AFTER_COMPUTE_BITS  // a count of descriptors
`define O2R_OFFSET_BITS `O2R_TRANSFER_ADDRESS_BITS  // an element of the image or the work area
`define O2R_PLACE_BITS `O2R_TRANSFER_PLACE_BITS  // an element of an on-chip buffer
`define O2R_COORDINATE_BITS `O2R_TILE_X_BITS  // X or Y within a tile
`define O2R_LANES_BITS `O2R_TILE_BLOCK_LANES_BITS  // a number of lanes
`define O2R_TAP_WEIGHT_BITS `O2R_TILE_FIRST_WEIGHT_BITS  // the vector unit's weight

// What a reader says of a beat: whether it is its descriptor's last, its target, two places, its mask and its data.
`define O2R_ARRIVAL_BITS(bits, lanes) (1 + `O2R_TRANSFER_TARGET_BITS + 2 * `O2R_PLACE_BITS + (lanes) + (bits))

`define O2R_PIXEL_BITS 3  // a pixel lane's number
`define O2R_OUTSTANDING 16  // bursts in each direction

// In the output stage, where the requantizer's products have been joined and the row unit takes them.
`define O2R_JOINED_STAGE 9
`define O2R_ROW_VALUE_BITS 25
`define O2R_ROW_FACTOR_BITS `O2R_SETUP_ROW_FACTOR_BITS
`define O2R_ROW_PRODUCT_BITS (`O2R_ROW_VALUE_BITS + `O2R_ROW_FACTOR_BITS)
`define O2R_ROW_TOTAL_BITS 64
// A word's pixel lane, and whether it ends its pixel's channels, and those of its whole group.
`define O2R_ROW_FACTS_BITS (`O2R_PIXEL_BITS + 2)

// An 8-bit core with the unit `wide` also takes elements of two bytes. As many of the requantizer's lanes
// give those as fill a beat, and a word of results has the bytes of that many.
`define O2R_WIDE_LANES(requant_lanes, bus_bits) ((requant_lanes) * 16 > (bus_bits) ? (bus_bits) / 16 : (requant_lanes))
`define O2R_RESULT_LANES(units, requant_lanes, bus_bits) \
    (((units) & `O2R_UNIT_WIDE) != 0 ? 2 * `O2R_WIDE_LANES(requant_lanes, bus_bits) : (requant_lanes))

// The elements of a burst, which no descriptor states: up to 64 beats of 32.
`define O2R_BURST_COUNT_BITS 12

`endif
