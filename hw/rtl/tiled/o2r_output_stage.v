// Turns sums into activations, REQUANT_LANES a clock: per-channel scaling, the second operand,
// clamping and the table. It holds the RAMs that those read.
`include "o2r_interface.vh"

module o2r_output_stage #(
    parameter integer ACTIVATION_BITS = 16,
    parameter integer SUM_BITS        = 48,
    parameter integer REQUANT_LANES   = 8,
    parameter integer BUS_BITS        = 128,
    parameter integer SCALING_WORDS   = 128,
    parameter integer STREAM_ELEMENTS = 1024,
    parameter integer HAS_SIDE        = 1,
    parameter integer HAS_TABLE       = 1
) (
    input wire clk_i,
    input wire clear_i,

    input wire                                write_scaling_i,
    input wire                                write_table_i,
    input wire                                write_side_i,
    input wire [                        19:0] write_place_i,
    input wire [BUS_BITS/ACTIVATION_BITS-1:0] write_mask_i,
    input wire [                BUS_BITS-1:0] write_data_i,

    input wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,
    input wire                                word_valid_i,
    input wire                                tile_ends_i,
    input wire [                         7:0] word_lanes_i,
    input wire [                         9:0] scaling_word_i,
    input wire [  REQUANT_LANES*SUM_BITS-1:0] totals_i,        // two clocks after the others

    output wire [                             19:0] side_used_o,
    output wire                                     tile_done_o,
    output wire                                     result_valid_o,
    output wire [                              7:0] result_count_o,
    output wire [REQUANT_LANES*ACTIVATION_BITS-1:0] result_o
);
    localparam integer BEAT_LANES = BUS_BITS / ACTIVATION_BITS;
    localparam integer SUM_STAGE = 2, TABLE_STAGE = SUM_STAGE + 11;
    localparam integer LATENCY = TABLE_STAGE + (HAS_TABLE != 0 ? 5 : 0);
    localparam integer SCALING_BITS = REQUANT_LANES * `O2R_FORMAT_SCALING_BITS;
    localparam integer SLICES = (SCALING_BITS + BUS_BITS - 1) / BUS_BITS;
    localparam integer SLICE_BITS = $clog2(SLICES);
    localparam integer WORD_BITS = $clog2(SCALING_WORDS);

    wire [19:0] write_beat = write_place_i >> $clog2(BEAT_LANES);
    wire [LATENCY:0] valid, ending;

    o2r_valid_delay #(LATENCY) word_valid (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(word_valid_i),
        .valid_o(valid)
    );
    o2r_valid_delay #(LATENCY) tile_end (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(tile_ends_i),
        .valid_o(ending)
    );
    o2r_delay #(8, LATENCY) word_lanes (
        .clk_i (clk_i),
        .data_i(word_lanes_i),
        .data_o(result_count_o)
    );
    assign result_valid_o = valid[LATENCY];
    assign tile_done_o    = ending[LATENCY];

    wire [SLICES*BUS_BITS-1:0] scaling;
    reg  [   SCALING_BITS-1:0] scaling_q;
    wire [       BUS_BITS-1:0] side;

    always @(posedge clk_i) if (valid[1]) scaling_q <= scaling[SCALING_BITS-1:0];

    genvar n;
    generate
        for (n = 0; n < SLICES; n = n + 1) begin : slice
            o2r_ram #(
                .WIDTH(BUS_BITS),
                .DEPTH(SCALING_WORDS)
            ) ram (
                .clk_i          (clk_i),
                .write_i        (write_scaling_i && (write_beat & ~(20'hfffff << SLICE_BITS)) == n),
                .write_address_i(write_beat[SLICE_BITS+:WORD_BITS]),
                .write_data_i   (write_data_i),
                .read_i         (valid[0]),
                .read_address_i (scaling_word_i[WORD_BITS-1:0]),
                .read_data_o    (scaling[n*BUS_BITS+:BUS_BITS])
            );
        end

        if (HAS_SIDE != 0) begin : with_side
            localparam integer PLACE_BITS = $clog2(STREAM_ELEMENTS);
            wire read = word_valid_i && setup_i[`O2R_SETUP_SIDE_OP] != `O2R_JOIN_NONE;
            reg [19:0] used_q;

            always @(posedge clk_i)
                if (clear_i) used_q <= 0;
                else if (read) used_q <= used_q + {12'b0, word_lanes_i};
            assign side_used_o = used_q;

            o2r_element_ram #(
                .WIDTH      (ACTIVATION_BITS),
                .LANES      (BEAT_LANES),
                .WRITE_LANES(BEAT_LANES),
                .ELEMENTS   (STREAM_ELEMENTS),
                .TAPS       (1)
            ) operands (
                .clk_i          (clk_i),
                .write_i        (write_side_i),
                .write_address_i(write_place_i[PLACE_BITS-1:0]),
                .write_mask_i   (write_mask_i),
                .write_data_i   (write_data_i),
                .read_i         (read),
                .read_address_i (used_q[PLACE_BITS-1:0]),
                .tap_rows_i     ({{($clog2(STREAM_ELEMENTS / BEAT_LANES) - 1) {1'b0}}, 1'b1}),
                .read_data_o    (side)
            );
        end else begin : without_side
            assign {side, side_used_o} = 0;
        end

        for (n = 0; n < REQUANT_LANES; n = n + 1) begin : lane
            wire [15:0] clamped;

            o2r_requantizer #(
                .ACTIVATION_BITS(ACTIVATION_BITS),
                .SUM_BITS       (SUM_BITS),
                .HAS_SIDE       (HAS_SIDE)
            ) requantizer (
                .clk_i    (clk_i),
                .setup_i  (setup_i),
                .valid_i  (valid[SUM_STAGE+:11]),
                .sum_i    (totals_i[n*SUM_BITS+:SUM_BITS]),
                .scaling_i(scaling_q[n*`O2R_FORMAT_SCALING_BITS+:`O2R_FORMAT_SCALING_BITS]),
                .side_i   (side[n*ACTIVATION_BITS+:ACTIVATION_BITS]),
                .result_o (clamped)
            );

            if (HAS_TABLE != 0) begin : with_table
                o2r_table #(
                    .ACTIVATION_BITS(ACTIVATION_BITS)
                ) lookup (
                    .clk_i        (clk_i),
                    .write_i      (write_table_i),
                    .write_pair_i (write_beat[9:0]),
                    .write_knots_i(write_data_i[31:0]),
                    .use_table_i  (setup_i[`O2R_SETUP_USE_TABLE]),
                    .bank_i       (setup_i[`O2R_SETUP_TABLE_BANK]),
                    .valid_i      (valid[TABLE_STAGE+:5]),
                    .value_i      (clamped),
                    .result_o     (result_o[n*ACTIVATION_BITS+:ACTIVATION_BITS])
                );
            end else begin : without_table
                assign result_o[n*ACTIVATION_BITS+:ACTIVATION_BITS] = clamped[ACTIVATION_BITS-1:0];
                wire unused = &clamped;
            end
        end
    endgenerate

    wire unused = &{write_table_i, write_side_i, write_mask_i, scaling_word_i, scaling, side, ending};
endmodule
