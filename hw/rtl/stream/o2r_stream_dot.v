// The products and sums of a folded layer. Each of GROUPS groups has TERMS unsigned activations, which
// its OUTPUTS lanes share; each lane has a signed weight for each. A lane's result is START plus its
// terms over FOLD steps, and wraps at BITS. Every term is made unsigned, and START takes that out again:
//
//   STYLE 0, in LUTs, and 1, in a DSP:  weight * activation + 2^(TERM_BITS-1)
//   STYLE 2, two lanes to a DSP:        the same, with TERM_BITS 16, for factors of up to 8 bits
//   STYLE 3, weights of one bit:        the activation, inverted if the weight is 0; one-bit activations
//                                       are counted three at a time
//
// It takes CUT clocks, then one (three for STYLE 2), one for each level of the tree, and one more.
`include "o2r_checks.vh"

module o2r_stream_dot #(
    parameter integer    GROUPS      = 1,
    parameter integer    OUTPUTS     = 1,
    parameter integer    TERMS       = 1,
    parameter integer    FOLD        = 1,
    parameter integer    DATA_BITS   = 8,
    parameter integer    WEIGHT_BITS = 8,
    parameter integer    TERM_BITS   = 16,
    parameter integer    BITS        = 24,
    parameter [BITS-1:0] START       = 0,
    parameter integer    STYLE       = 1,
    parameter integer    CUT         = 0
) (
    input  wire                                        clk_i,
    input  wire                                        clear_i,
    input  wire                                        valid_i,
    input  wire [          GROUPS*TERMS*DATA_BITS-1:0] data_i,
    input  wire [GROUPS*OUTPUTS*TERMS*WEIGHT_BITS-1:0] weights_i,
    output wire                                        valid_o,
    output wire [             GROUPS*OUTPUTS*BITS-1:0] data_o
);
    localparam integer LANES = GROUPS * OUTPUTS, PRODUCTS = LANES * TERMS;
    localparam COUNTS_BITS = STYLE == 3 && DATA_BITS == 1 && TERMS > 1;
    localparam integer LEAVES = COUNTS_BITS ? (TERMS + 2) / 3 : TERMS, LEAF_BITS = COUNTS_BITS ? 2 : TERM_BITS;

    `O2R_REQUIRE(STYLE != 2 || OUTPUTS % 2 == 0 && DATA_BITS <= 8 && WEIGHT_BITS <= 8 && TERM_BITS == 16,
                 pairs_need_even_OUTPUTS_and_narrow_factors)
    `O2R_REQUIRE(STYLE != 3 || WEIGHT_BITS == 1 && TERM_BITS == DATA_BITS, signs_need_weights_of_one_bit)

    wire valid;
    wire [GROUPS*TERMS*DATA_BITS-1:0] data;
    wire [PRODUCTS*WEIGHT_BITS-1:0] weights;
    o2r_stream_pipe #(.WIDTH(GROUPS * TERMS * DATA_BITS + PRODUCTS * WEIGHT_BITS), .CYCLES(CUT)) cut (
        .clk_i(clk_i), .clear_i(clear_i), .valid_i(valid_i), .data_i({weights_i, data_i}), .valid_o(valid),
        .data_o({weights, data}));

    wire [LANES*LEAVES*LEAF_BITS-1:0] leaves;
    genvar lane, t;
    generate
        for (lane = 0; lane < (STYLE == 2 ? 0 : LANES); lane = lane + 1) begin : lanes
            wire [TERMS*DATA_BITS-1:0] xs = data[lane/OUTPUTS*TERMS*DATA_BITS+:TERMS*DATA_BITS];
            wire [TERMS*WEIGHT_BITS-1:0] ws = weights[lane*TERMS*WEIGHT_BITS+:TERMS*WEIGHT_BITS];
            wire [LEAVES*LEAF_BITS-1:0] row;
            assign leaves[lane*LEAVES*LEAF_BITS+:LEAVES*LEAF_BITS] = row;
            for (t = 0; t < LEAVES; t = t + 1) begin : terms
                wire [LEAF_BITS-1:0] leaf;
                assign row[t*LEAF_BITS+:LEAF_BITS] = leaf;
                if (COUNTS_BITS) begin : counted
                    localparam integer COUNT = TERMS - 3 * t < 3 ? TERMS - 3 * t : 3;
                    reg [2:0] agree;
                    always @* begin
                        agree = 0;
                        agree[COUNT-1:0] = xs[3*t+:COUNT] ~^ ws[3*t+:COUNT];
                    end
                    assign leaf = {agree[0] & agree[1] | agree[2] & (agree[0] | agree[1]), ^agree};
                end else if (STYLE == 3) begin : signs
                    assign leaf = xs[t*DATA_BITS+:DATA_BITS] ~^ {DATA_BITS{ws[t]}};
                end else begin : single
                    localparam [TERM_BITS-1:0] HALF = 1 << TERM_BITS - 1;
                    wire [TERM_BITS-1:0] product;
                    o2r_stream_product #(
                        .A_BITS(DATA_BITS + 1), .B_BITS(WEIGHT_BITS), .BITS(TERM_BITS), .IN_LOGIC(STYLE == 0 ? 1 : 0)
                    ) multiplier (
                        .a_i({1'b0, xs[t*DATA_BITS+:DATA_BITS]}), .b_i(ws[t*WEIGHT_BITS+:WEIGHT_BITS]), .product_o(product));
                    assign leaf = product ^ HALF;
                end
            end
        end

        // With half its range added, the low product never borrows from the high one.
        for (lane = 0; lane < (STYLE == 2 ? LANES : 0); lane = lane + 2) begin : pairs
            for (t = 0; t < TERMS; t = t + 1) begin : terms
                wire [WEIGHT_BITS-1:0] low = weights[(lane*TERMS+t)*WEIGHT_BITS+:WEIGHT_BITS];
                wire [WEIGHT_BITS-1:0] high = weights[((lane+1)*TERMS+t)*WEIGHT_BITS+:WEIGHT_BITS];
                wire [33:0] both;
                wire unused_top = |both[33:32];
                o2r_dsp #(
                    .A_BITS(WEIGHT_BITS + 17), .D_BITS(WEIGHT_BITS), .B_BITS(DATA_BITS + 1), .P_BITS(34)
                ) multiplier (
                    .clk_i(clk_i), .a_i({high[WEIGHT_BITS-1], high, 16'd0}), .d_i(low),
                    .b_i({1'b0, data[(lane/OUTPUTS*TERMS+t)*DATA_BITS+:DATA_BITS]}), .c_i(34'h8000_8000), .p_o(both));
                assign leaves[(lane*TERMS+t)*16+:16] = both[15:0];
                assign leaves[((lane+1)*TERMS+t)*16+:16] = both[31:16];
            end
        end
    endgenerate

    // A paired DSP has its own registers. Other products get theirs from the next piece.
    localparam integer LEVELS = $clog2(LEAVES), HAS_REGISTERS = STYLE == 2 ? 1 : 0;
    wire leaves_valid, sums_valid, unused;
    wire [LANES*BITS-1:0] sums;
    o2r_stream_pipe #(.CYCLES(3 * HAS_REGISTERS)) products (
        .clk_i(clk_i), .clear_i(clear_i), .valid_i(valid), .data_i(1'b0), .valid_o(leaves_valid), .data_o(unused));
    o2r_stream_tree #(.LANES(LANES), .TERMS(LEAVES), .BITS(LEAF_BITS), .OUT_BITS(BITS), .CUTS(~HAS_REGISTERS)) tree (
        .clk_i(clk_i), .clear_i(clear_i), .valid_i(leaves_valid), .data_i(leaves), .valid_o(sums_valid), .data_o(sums));
    o2r_stream_accumulator #(
        .LANES(LANES), .BITS(BITS), .FOLD(FOLD), .START(START), .CUT(LEVELS > 0 ? 1 : 1 - HAS_REGISTERS)
    ) accumulator (
        .clk_i(clk_i), .clear_i(clear_i), .valid_i(sums_valid), .data_i(sums), .valid_o(valid_o), .data_o(data_o));
endmodule
