// Works across the channels of each pixel, its row, for Softmax, the normalizations and division.
//
// It is a detour of three clocks between the requantizer's products and its last shift. A sweep that
// gathers ends here, and leaves a centre or a factor for each row of the tile. The sweep that applies
// them sends (value - centre) x factor back to the requantizer, with the row's own shift.
//
// The stages here count from the one at which a word enters the output stage.
`include "o2r_widths.vh"

module o2r_row_unit #(
    parameter integer LANES       = 8,
    parameter integer PIXEL_LANES = 1,
    parameter integer NARROW_DSPS = 0,
    parameter integer TAG_BITS    = 1
) (
    input wire clk_i,
    input wire clear_i,

    input wire                                setup_taken_i,
    input wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,

    input wire [          `O2R_JOINED_STAGE:0] valid_i,
    input wire [          `O2R_JOINED_STAGE:0] ending_i,  // a tile
    input wire [          `O2R_LANES_BITS-1:0] lanes_i,   // at stage 0
    input wire [      `O2R_ROW_FACTS_BITS-1:0] facts_i,   // at stage 0
    input wire [                 LANES*16-1:0] masks_i,   // at stage 4
    input wire [LANES*`O2R_ROW_VALUE_BITS-1:0] values_i,  // at O2R_JOINED_STAGE
    input wire [                 TAG_BITS-1:0] tag_i,     // likewise

    // What the requantizer goes on with. Without a sweep, these are the inputs and the setup's own fields.
    output reg                                    detour_o,
    output wire                                   valid_o,
    output wire                                   ending_o,
    output wire [                   TAG_BITS-1:0] tag_o,
    output wire [LANES*`O2R_ROW_PRODUCT_BITS-1:0] products_o,
    output reg  [     `O2R_SETUP_OFFSET_BITS-1:0] offset_o,
    output reg  [      `O2R_SETUP_SHIFT_BITS-1:0] shift_o      // a clock after the rest
);
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(PIXEL_LANES) && TAG_BITS >= 1, PIXEL_LANES_must_be_a_power_of_two_and_TAG_BITS_positive)

    localparam integer VALUE_STAGE = `O2R_JOINED_STAGE, READ_STAGE = VALUE_STAGE - 2, MASK_STAGE = 4, DETOUR = 3;
    localparam integer GATHERING = $clog2(LANES) + 2 + 14;
    localparam integer ROW_BITS = $clog2(`O2R_FORMAT_ROWS), VALUE_BITS = `O2R_ROW_VALUE_BITS;
    localparam integer FACTOR_BITS = `O2R_ROW_FACTOR_BITS, PRODUCT_BITS = `O2R_ROW_PRODUCT_BITS;
    localparam integer SHIFT_BITS = `O2R_SETUP_SHIFT_BITS, OFFSET_BITS = `O2R_SETUP_OFFSET_BITS;

    wire [`O2R_SETUP_SWEEP_BITS-1:0] sweep = setup_i[`O2R_SETUP_SWEEP];
    wire [`O2R_SETUP_ROW_ZERO_BITS-1:0] zero = setup_i[`O2R_SETUP_ROW_ZERO];
    wire scaled = setup_i[`O2R_SETUP_ROW_SCALED];

    reg applying_q, gathering_q, maximum_q, squares_q, masked_q;
    always @(posedge clk_i) begin
        detour_o    <= sweep != `O2R_SWEEP_NONE;
        applying_q  <= sweep == `O2R_SWEEP_APPLY;
        gathering_q <= sweep > `O2R_SWEEP_APPLY;
        maximum_q   <= sweep == `O2R_SWEEP_MAXIMUM;
        squares_q   <= sweep == `O2R_SWEEP_SQUARES;
        masked_q    <= setup_i[`O2R_SETUP_SIDE_OP] != `O2R_JOIN_NONE;
    end

    wire [DETOUR:0] valid, ending;
    wire [GATHERING:0] gathered;
    wire [TAG_BITS-1:0] late_tag;

    o2r_valid_delay #(DETOUR) word_valid (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(valid_i[VALUE_STAGE] && detour_o),
        .valid_o(valid)
    );
    o2r_valid_delay #(DETOUR) tile_end (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(ending_i[VALUE_STAGE] && detour_o),
        .valid_o(ending)
    );
    o2r_valid_delay #(GATHERING) gathering_end (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(ending[DETOUR] && gathering_q),
        .valid_o(gathered)
    );
    o2r_delay #(TAG_BITS, DETOUR) tag (
        .clk_i (clk_i),
        .data_i(tag_i),
        .data_o(late_tag)
    );

    assign valid_o  = valid_i[VALUE_STAGE] && !detour_o || valid[DETOUR] && applying_q;
    assign ending_o = ending_i[VALUE_STAGE] && !detour_o || ending[DETOUR] && applying_q || gathered[GATHERING];
    assign tag_o    = detour_o ? late_tag : tag_i;

    wire [`O2R_PIXEL_BITS-1:0] pixel, product_pixel;
    wire [`O2R_LANES_BITS-1:0] lanes;
    wire row_ends, group_ends, product_ends_row;

    o2r_delay #(`O2R_ROW_FACTS_BITS + `O2R_LANES_BITS, READ_STAGE) to_read (
        .clk_i (clk_i),
        .data_i({facts_i, lanes_i}),
        .data_o({pixel, row_ends, group_ends, lanes})
    );
    o2r_delay #(`O2R_PIXEL_BITS + 1, VALUE_STAGE + DETOUR - READ_STAGE) to_reducer (
        .clk_i (clk_i),
        .data_i({pixel, row_ends}),
        .data_o({product_pixel, product_ends_row})
    );

    reg [ROW_BITS-1:0] group_row_q;
    always @(posedge clk_i) begin
        if (valid_i[READ_STAGE] && group_ends) group_row_q <= group_row_q + PIXEL_LANES[ROW_BITS-1:0];
        if (clear_i || ending_i[READ_STAGE]) group_row_q <= 0;
    end

    wire total_valid;
    wire [`O2R_ROW_TOTAL_BITS-1:0] total;
    wire [VALUE_BITS-1:0] centre;
    wire [FACTOR_BITS-1:0] factor;
    wire [SHIFT_BITS-1:0] shift;

    o2r_row_reducer #(
        .LANES      (LANES),
        .PIXEL_LANES(PIXEL_LANES)
    ) reducer (
        .clk_i     (clk_i),
        .clear_i   (clear_i),
        .maximum_i (maximum_q),
        .valid_i   (valid[DETOUR] && gathering_q),
        .pixel_i   (product_pixel),
        .row_ends_i(product_ends_row),
        .terms_i   (products_o),
        .valid_o   (total_valid),
        .total_o   (total)
    );
    o2r_row_statistics statistics (
        .clk_i        (clk_i),
        .clear_i      (clear_i),
        .setup_taken_i(setup_taken_i),
        .setup_i      (setup_i),
        .valid_i      (total_valid),
        .total_i      (total),
        .read_i       (valid_i[READ_STAGE] && detour_o),
        .row_i        (group_row_q | `O2R_ZERO_EXTEND(pixel, `O2R_PIXEL_BITS, ROW_BITS)),
        .centre_o     (centre),
        .factor_o     (factor),
        .shift_o      (shift)
    );

    // Here the stages count from the one of the values.
    reg [VALUE_BITS-1:0] centre_q0;
    reg [FACTOR_BITS-1:0] factor_q0, factor_q1;
    reg [SHIFT_BITS-1:0] shift_q0, shift_q1, shift_q2, shift_q3;
    reg [LANES-1:0] idle_q, idle_q0, silent_q1;
    wire [OFFSET_BITS:0] doubled_offset = `O2R_SIGN_EXTEND(zero, `O2R_SETUP_ROW_ZERO_BITS, OFFSET_BITS + 1) << shift_q2;

    always @(posedge clk_i) begin
        centre_q0 <= setup_i[`O2R_SETUP_ROW_CENTRED] ? centre : 0;
        factor_q0 <= scaled ? factor : setup_i[`O2R_SETUP_ROW_FACTOR];
        shift_q0  <= scaled ? shift : setup_i[`O2R_SETUP_SHIFT];
        {factor_q1, shift_q1, shift_q2, shift_q3, shift_o} <= {factor_q0, shift_q0, shift_q1, shift_q2, shift_q3};
        offset_o <= detour_o ? doubled_offset[OFFSET_BITS:1] : setup_i[`O2R_SETUP_OFFSET];
        // A lane past the row's end adds nothing to a sum, and is below any maximum.
        {idle_q, idle_q0} <= {{LANES{1'b1}} << lanes, idle_q};
        silent_q1 <= maximum_q ? 0 : idle_q0;
    end

    genvar n;
    generate
        for (n = 0; n < LANES; n = n + 1) begin : lane
            wire masked;
            o2r_delay #(1, VALUE_STAGE - MASK_STAGE) mask (
                .clk_i (clk_i),
                .data_i(masked_q && masks_i[n*16+:16] == 16'h8000),
                .data_o(masked)
            );
            o2r_row_lane #(NARROW_DSPS) arithmetic (
                .clk_i    (clk_i),
                .valid_i  (valid[2:0]),
                .value_i  (values_i[n*VALUE_BITS+:VALUE_BITS]),
                .dropped_i(masked || idle_q0[n]),
                .centre_i (centre_q0),
                .silent_i (silent_q1[n]),
                .square_i (squares_q),
                .factor_i (factor_q1),
                .product_o(products_o[n*PRODUCT_BITS+:PRODUCT_BITS])
            );
        end
    endgenerate

    wire unused = &{setup_i, valid_i, ending_i, ending, gathered, doubled_offset[0]};
endmodule
