// Turns a TRANSFER descriptor into bursts, once the descriptors that it waits for have finished.
`include "o2r_widths.vh"

module o2r_transfer_walker #(
    parameter integer BURST_ELEMENTS  = 128,
    parameter integer STREAM_ELEMENTS = 0
) (
    input wire clk_i,
    input wire clear_i,

    input  wire                                 valid_i,
    input  wire [`O2R_FORMAT_TRANSFER_BITS-1:0] descriptor_i,
    output wire                                 take_o,
    input  wire [       `O2R_PROGRESS_BITS-1:0] computed_i,
    input  wire [       `O2R_PROGRESS_BITS-1:0] stored_i,
    input  wire [          `O2R_PLACE_BITS-1:0] stream_limit_i,

    output wire                             burst_valid_o,
    input  wire                             burst_taken_i,
    output wire [     `O2R_OFFSET_BITS-1:0] burst_address_o,
    output wire [`O2R_BURST_COUNT_BITS-1:0] burst_count_o,
    output wire [      `O2R_PLACE_BITS-1:0] burst_place_o,
    output wire                             burst_last_o
);
    `O2R_REQUIRE(`O2R_TRANSFER_AFTER_STORE_BITS == `O2R_PROGRESS_BITS, the_AFTER_fields_must_be_equally_wide)
    `O2R_REQUIRE(`O2R_TRANSFER_OUTER_JUMP_BITS == `O2R_OFFSET_BITS && `O2R_TRANSFER_INNER_JUMP_BITS <= `O2R_OFFSET_BITS,
                 OUTER_JUMP_must_be_as_wide_as_ADDRESS_and_INNER_JUMP_no_wider)
    `O2R_REQUIRE(`O2R_TRANSFER_PLACE_INNER_JUMP_BITS == `O2R_PLACE_BITS &&
                 `O2R_TRANSFER_PLACE_OUTER_JUMP_BITS == `O2R_PLACE_BITS, the_PLACE_fields_must_be_equally_wide)

    wire may_start =
        computed_i >= descriptor_i[`O2R_TRANSFER_AFTER_COMPUTE] && stored_i >= descriptor_i[`O2R_TRANSFER_AFTER_STORE];
    wire [`O2R_OFFSET_BITS-1:0] inner_jump =
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TRANSFER_INNER_JUMP], `O2R_TRANSFER_INNER_JUMP_BITS, `O2R_OFFSET_BITS);

    o2r_burst_walker #(
        .BURST_ELEMENTS (BURST_ELEMENTS),
        .STREAM_ELEMENTS(STREAM_ELEMENTS),
        .OFFSET_BITS    (`O2R_OFFSET_BITS),
        .PLACE_BITS     (`O2R_PLACE_BITS),
        .RUN_BITS       (`O2R_TRANSFER_RUN_BITS),
        .INNER_BITS     (`O2R_TRANSFER_LAST_INNER_BITS),
        .OUTER_BITS     (`O2R_TRANSFER_LAST_OUTER_BITS),
        .COUNT_BITS     (`O2R_BURST_COUNT_BITS)
    ) bursts (
        .clk_i             (clk_i),
        .clear_i           (clear_i),
        .valid_i           (valid_i && may_start),
        .take_o            (take_o),
        .address_i         (descriptor_i[`O2R_TRANSFER_ADDRESS]),
        .run_i             (descriptor_i[`O2R_TRANSFER_RUN]),
        .last_inner_i      (descriptor_i[`O2R_TRANSFER_LAST_INNER]),
        .last_outer_i      (descriptor_i[`O2R_TRANSFER_LAST_OUTER]),
        .inner_jump_i      (inner_jump),
        .outer_jump_i      (descriptor_i[`O2R_TRANSFER_OUTER_JUMP]),
        .place_i           (descriptor_i[`O2R_TRANSFER_PLACE]),
        .place_inner_jump_i(descriptor_i[`O2R_TRANSFER_PLACE_INNER_JUMP]),
        .place_outer_jump_i(descriptor_i[`O2R_TRANSFER_PLACE_OUTER_JUMP]),
        .stream_limit_i    (stream_limit_i),
        .burst_valid_o     (burst_valid_o),
        .burst_taken_i     (burst_taken_i),
        .burst_address_o   (burst_address_o),
        .burst_count_o     (burst_count_o),
        .burst_place_o     (burst_place_o),
        .burst_last_o      (burst_last_o)
    );

    wire unused = &descriptor_i;
endmodule
