// Words of INPUT_LANES rows of OUTPUT_LANES weights, written one bus beat at a time.
//
// The array works on each row later than on the one before, so each row is read that much later:
// delaying an address is far cheaper than delaying the weights. Row r appears 1 + its skew clocks
// after the address. For o2r_fast_array it comes a clock later still, the upper half of the rows has
// the skews of the lower, and that half is zero while halved_i is set. Row 0 is zero while resting_i is.
`include "o2r_widths.vh"

module o2r_weight_buffer #(
    parameter integer WIDTH        = 16,
    parameter integer INPUT_LANES  = 16,
    parameter integer OUTPUT_LANES = 16,
    parameter integer PAIRED       = 0,
    parameter integer DSP_PRODUCTS = 1,
    parameter integer BUS_BITS     = 128,
    parameter integer WORDS        = 512,
    parameter integer HAS_NARROW   = 1
) (
    input wire clk_i,

    input wire                       write_i,
    input wire                       write_narrow_i,  // the beat holds bytes, and fills two slices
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

    reg [SLICES-1:0] write_q;
    reg [WORD_BITS-1:0] write_word_q;
    reg [BUS_BITS-1:0] even_data_q, odd_data_q;

    always @(posedge clk_i) begin
        write_q <= 0;
        if (write_i) begin
            write_q      <= {{(SLICES - 2) {1'b0}}, narrow, 1'b1} << slice[SLICE_BITS-1:0];
            write_word_q <= slice[SLICE_BITS+:WORD_BITS];
            even_data_q  <= narrow ? widened(write_data_i[0+:BUS_BITS/2]) : write_data_i;
            odd_data_q   <= narrow ? widened(write_data_i[BUS_BITS/2+:BUS_BITS/2]) : write_data_i;
        end
    end

    genvar r, s;
    generate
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
                wire [BUS_BITS-1:0] data;
                o2r_ram #(
                    .WIDTH(BUS_BITS),
                    .DEPTH(WORDS)
                ) ram (
                    .clk_i          (clk_i),
                    .write_i        (write_q[s]),
                    .write_address_i(write_word_q),
                    .write_data_i   (s % 2 == 0 ? even_data_q : odd_data_q),
                    .read_i         (1'b1),
                    .read_address_i (word),
                    .read_data_o    (data)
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
