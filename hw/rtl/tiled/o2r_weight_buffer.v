// Words of INPUT_LANES rows of OUTPUT_LANES weights, written one bus beat at a time.
//
// The array works on each row later than on the one before, so each row is read that much later:
// delaying an address is far cheaper than delaying the weights. Row r appears 1 + its skew clocks
// after the address. For o2r_fast_array it comes a clock later still, the upper half of the rows has
// the skews of the lower, and that half is zero while halved_i is set. Row 0 is zero while resting_i is.
//
// With TRANSPOSES, a beat may instead hold a column: one output's weights for consecutive inputs. Row r
// is then stored turned by r lanes, so that each of those weights is in its own lane of one turned beat.
// From its low end, a column's place holds the input (with a bit for the buffer's wrapping round), the
// output, and which part of the beat to take where that has more inputs than a word.
`include "o2r_widths.vh"

module o2r_weight_buffer #(
    parameter integer WIDTH        = 16,
    parameter integer INPUT_LANES  = 16,
    parameter integer OUTPUT_LANES = 16,
    parameter integer PAIRED       = 0,
    parameter integer DSP_PRODUCTS = 1,
    parameter integer BUS_BITS     = 128,
    parameter integer WORDS        = 512,
    parameter integer HAS_NARROW   = 1,
    parameter integer TRANSPOSES   = 1
) (
    input wire clk_i,

    input wire                       write_i,
    input wire                       write_narrow_i,  // the beat holds bytes, and fills two slices
    input wire                       write_column_i,
    input wire [ BUS_BITS/WIDTH-1:0] write_mask_i,    // only a column heeds it
    input wire [`O2R_PLACE_BITS-1:0] write_place_i,
    input wire [       BUS_BITS-1:0] write_data_i,

    input  wire                                      halved_i,
    input  wire                                      resting_i,
    input  wire [                 $clog2(WORDS)-1:0] word_i,
    output wire [INPUT_LANES*OUTPUT_LANES*WIDTH-1:0] weights_o
);
    localparam integer WORD_BITS = $clog2(WORDS);
    localparam integer ROW_SLICES = OUTPUT_LANES * WIDTH / BUS_BITS;
    localparam integer SLICES = INPUT_LANES * ROW_SLICES;
    localparam integer SLICE_BITS = $clog2(SLICES);
    localparam integer SKEWED_ROWS = INPUT_LANES / DSP_PRODUCTS;
    localparam integer LANES = BUS_BITS / WIDTH, LANE_BITS = $clog2(LANES);
    localparam integer WRITE_LANES = TRANSPOSES != 0 ? LANES : 1;
    localparam integer ROW_BITS = $clog2(SKEWED_ROWS);
    localparam integer OUTPUT_AT = ROW_BITS + WORD_BITS + 1, PART_AT = OUTPUT_AT + $clog2(OUTPUT_LANES);

    `O2R_REQUIRE(TRANSPOSES == 0 || PART_AT + `O2R_MAX(0, LANE_BITS - ROW_BITS) <= `O2R_PLACE_BITS,
                 a_column_must_be_within_reach_of_PLACE)
    `O2R_REQUIRE(WIDTH == 8 || WIDTH == 16, WIDTH_must_be_8_or_16)
    `O2R_REQUIRE(ROW_SLICES > 0 && `O2R_POWER_OF_TWO(SLICES) && SLICES >= 4,
                 a_row_must_fill_a_beat_and_a_word_a_power_of_two_of_beats_from_4)
    `O2R_REQUIRE($clog2(WORDS * INPUT_LANES * OUTPUT_LANES) <= `O2R_PLACE_BITS,
                 the_weights_must_be_within_reach_of_PLACE)

    wire narrow = HAS_NARROW != 0 && WIDTH == 16 && write_narrow_i;
    wire [`O2R_PLACE_BITS:0] slice =
        (narrow ? {write_place_i, 1'b0} : {1'b0, write_place_i}) >> $clog2(BUS_BITS / WIDTH);

    function [BUS_BITS-1:0] widened(input [BUS_BITS/2-1:0] bytes);
        integer i;
        begin
            widened = 0;
            for (i = 0; i < BUS_BITS / 16; i = i + 1) widened[i*16+:16] = {{8{bytes[i*8+7]}}, bytes[i*8+:8]};
        end
    endfunction

    wire [SLICES-1:0] row_slices = {{(SLICES - 2) {1'b0}}, narrow, 1'b1} << slice[SLICE_BITS-1:0];
    wire [BUS_BITS-1:0] even_data = narrow ? widened(write_data_i[0+:BUS_BITS/2]) : write_data_i;
    wire [BUS_BITS-1:0] odd_data = narrow ? widened(write_data_i[BUS_BITS/2+:BUS_BITS/2]) : write_data_i;

    wire column = TRANSPOSES != 0 && write_column_i;
    wire [SLICES-1:0] column_slices;
    wire [WORD_BITS-1:0] column_word;
    wire [WRITE_LANES-1:0] column_lane;
    wire [LANE_BITS-1:0] even_turn, odd_turn;

    reg [SLICES-1:0] write_q;
    reg [WRITE_LANES-1:0] write_lanes_q;
    reg [WORD_BITS-1:0] write_word_q;
    wire [BUS_BITS-1:0] even_beat, odd_beat;

    always @(posedge clk_i) begin
        write_q <= 0;
        if (write_i) begin
            write_q       <= column ? column_slices : row_slices;
            write_lanes_q <= column ? column_lane : {WRITE_LANES{1'b1}};
            write_word_q  <= column ? column_word : slice[SLICE_BITS+:WORD_BITS];
        end
    end

    o2r_rotator #(WIDTH, LANES) even_rotator (
        .clk_i   (clk_i),
        .enable_i(write_i),
        .turn_i  (even_turn),
        .data_i  (even_data),
        .data_o  (even_beat)
    );
    o2r_rotator #(WIDTH, LANES) odd_rotator (
        .clk_i   (clk_i),
        .enable_i(write_i),
        .turn_i  (odd_turn),
        .data_i  (odd_data),
        .data_o  (odd_beat)
    );

    genvar r, s;
    generate
        if (TRANSPOSES != 0) begin : with_columns
            wire [31:0] place = `O2R_ZERO_EXTEND(write_place_i, `O2R_PLACE_BITS, 32);
            wire [31:0] output_number = (place >> OUTPUT_AT) % OUTPUT_LANES, first_row = place % SKEWED_ROWS;
            wire [31:0] first_lane = (place >> PART_AT << ROW_BITS) % LANES;
            wire [31:0] stored_row = `O2R_ZERO_EXTEND(slice[SLICE_BITS-1:0], SLICE_BITS, 32) / ROW_SLICES;
            wire [31:0] turn = column ? first_lane - output_number : -stored_row;
            wire [LANES-1:0] present = write_mask_i >> first_lane;

            assign column_word = place[ROW_BITS+:WORD_BITS];
            assign column_lane = {{(LANES - 1) {1'b0}}, 1'b1} << output_number[LANE_BITS-1:0];
            assign even_turn   = turn[LANE_BITS-1:0];
            assign odd_turn    = narrow && ROW_SLICES == 1 ? even_turn - 1'b1 : even_turn;
            for (s = 0; s < SLICES; s = s + 1) begin : of_slice
                localparam integer ROW = s / ROW_SLICES;
                assign column_slices[s] = ROW < SKEWED_ROWS && first_row / LANES == ROW / LANES &&
                    output_number / LANES == s % ROW_SLICES && present[ROW%LANES];
            end
            wire unused_bits = &{turn, present};
        end else begin : without_columns
            assign {column_slices, column_word, column_lane, even_turn, odd_turn} = 0;
            wire unused_mask = &write_mask_i;
        end

        for (r = 0; r < INPUT_LANES; r = r + 1) begin : row
            wire [WORD_BITS-1:0] word;
            if (r == 0) begin : first
                assign word = word_i;
            end else if (r >= SKEWED_ROWS) begin : upper
                assign word = row[r-SKEWED_ROWS].word;
            end else begin : later
                o2r_delay #(WORD_BITS, PAIRED != 0 ? r % 2 : 1) skew (
                    .clk_i (clk_i),
                    .data_i(row[r-1].word),
                    .data_o(word)
                );
            end

            for (s = r * ROW_SLICES; s < (r + 1) * ROW_SLICES; s = s + 1) begin : part
                localparam integer TURN = r % WRITE_LANES;
                wire [WRITE_LANES-1:0] lanes = write_lanes_q << TURN | write_lanes_q >> (WRITE_LANES - TURN) % WRITE_LANES;
                wire [BUS_BITS-1:0] stored;
                wire [BUS_BITS-1:0] data = stored >> (TURN * WIDTH) | stored << (BUS_BITS - TURN * WIDTH) % BUS_BITS;
                o2r_ram #(
                    .WIDTH(BUS_BITS),
                    .DEPTH(WORDS),
                    .LANES(WRITE_LANES)
                ) ram (
                    .clk_i          (clk_i),
                    .write_i        ({WRITE_LANES{write_q[s]}} & (TRANSPOSES != 0 ? lanes : {WRITE_LANES{1'b1}})),
                    .write_address_i(write_word_q),
                    .write_data_i   (s % 2 == 0 ? even_beat : odd_beat),
                    .read_i         (1'b1),
                    .read_address_i (word),
                    .read_data_o    (stored)
                );

                if (DSP_PRODUCTS == 1) begin : direct
                    assign weights_o[s*BUS_BITS+:BUS_BITS] = data;
                end else begin : held
                    reg [BUS_BITS-1:0] data_q;
                    always @(posedge clk_i) data_q <= r >= SKEWED_ROWS && halved_i || r == 0 && resting_i ? 0 : data;
                    assign weights_o[s*BUS_BITS+:BUS_BITS] = data_q;
                end
            end
        end
    endgenerate

    wire unused = &{slice, halved_i, resting_i};
endmodule
