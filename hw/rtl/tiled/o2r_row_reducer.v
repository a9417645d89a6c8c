// Reduces each row's words to their sum or their maximum: a tree across the lanes, and then an
// accumulator for each pixel lane, since the rows of a group come interleaved. A row's total follows
// its last word by log2(LANES) + 2 clocks.
`include "o2r_widths.vh"

module o2r_row_reducer #(
    parameter integer LANES       = 8,
    parameter integer PIXEL_LANES = 1
) (
    input wire clk_i,
    input wire clear_i,

    input wire                                   maximum_i,  // of the terms' low bits, which hold a value
    input wire                                   valid_i,
    input wire [            `O2R_PIXEL_BITS-1:0] pixel_i,
    input wire                                   row_ends_i,
    input wire [LANES*`O2R_ROW_PRODUCT_BITS-1:0] terms_i,

    output reg                           valid_o,
    output reg [`O2R_ROW_TOTAL_BITS-1:0] total_o
);
    localparam integer LEVELS = $clog2(LANES), PIXEL_BITS = PIXEL_LANES > 1 ? $clog2(PIXEL_LANES) : 1;
    localparam integer TERM_BITS = `O2R_ROW_PRODUCT_BITS, SUM_BITS = TERM_BITS + LEVELS;
    localparam integer VALUE_BITS = `O2R_ROW_VALUE_BITS, TOTAL_BITS = `O2R_ROW_TOTAL_BITS;

    `O2R_REQUIRE(`O2R_POWER_OF_TWO(LANES) && LANES >= 2, LANES_must_be_a_power_of_two_from_2)

    wire [LEVELS:0] valid;
    wire [`O2R_PIXEL_BITS-1:0] root_pixel;
    wire root_ends;

    o2r_valid_delay #(LEVELS) word_valid (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(valid_i),
        .valid_o(valid)
    );
    o2r_delay #(`O2R_PIXEL_BITS + 1, LEVELS) to_root (
        .clk_i (clk_i),
        .data_i({pixel_i, row_ends_i}),
        .data_o({root_pixel, root_ends})
    );

    // Node n joins nodes 2n and 2n + 1, and those from LANES on are the terms.
    genvar n;
    generate
        for (n = 2 * LANES - 1; n > 0; n = n - 1) begin : node
            localparam integer LEVEL = LEVELS + 1 - $clog2(n + 1), BITS = TERM_BITS + LEVEL;
            wire [BITS-1:0] sum;
            wire signed [VALUE_BITS-1:0] peak;
            if (n >= LANES) begin : leaf
                assign sum  = terms_i[(n-LANES)*TERM_BITS+:TERM_BITS];
                assign peak = sum[VALUE_BITS-1:0];
            end else begin : branch
                wire [BITS-2:0] left = node[2*n].sum, right = node[2*n+1].sum;
                reg [BITS-1:0] sum_q;
                reg [VALUE_BITS-1:0] peak_q;
                always @(posedge clk_i)
                    if (valid[LEVEL-1]) begin
                        sum_q  <= {left[BITS-2], left} + {right[BITS-2], right};
                        peak_q <= node[2*n].peak > node[2*n+1].peak ? node[2*n].peak : node[2*n+1].peak;
                    end
                assign {sum, peak} = {sum_q, peak_q};
            end
        end
    endgenerate

    wire [SUM_BITS-1:0] root_sum = node[1].sum;
    wire signed [VALUE_BITS-1:0] root_peak = node[1].peak;
    wire [PIXEL_BITS-1:0] pixel = PIXEL_LANES > 1 ? root_pixel[PIXEL_BITS-1:0] : 0;

    wire [TOTAL_BITS-1:0] sums[0:PIXEL_LANES-1];
    wire signed [VALUE_BITS-1:0] peaks[0:PIXEL_LANES-1];
    reg [PIXEL_LANES-1:0] begun_q;
    reg [PIXEL_BITS-1:0] pixel_q;
    reg ends_q;

    wire [TOTAL_BITS-1:0] next_sum = (begun_q[pixel] ? sums[pixel] : 0) + `O2R_SIGN_EXTEND(root_sum, SUM_BITS, TOTAL_BITS);
    wire takes_peak = !begun_q[pixel] || root_peak > peaks[pixel];
    wire [VALUE_BITS-1:0] final_peak = peaks[pixel_q];

    generate
        for (n = 0; n < PIXEL_LANES; n = n + 1) begin : of_pixel
            reg [TOTAL_BITS-1:0] sum_q;
            reg [VALUE_BITS-1:0] peak_q;
            always @(posedge clk_i)
                if (valid[LEVELS] && pixel == n) begin
                    sum_q <= next_sum;
                    if (takes_peak) peak_q <= root_peak;
                end
            assign {sums[n], peaks[n]} = {sum_q, peak_q};
        end
    endgenerate

    always @(posedge clk_i) begin
        if (valid[LEVELS]) begun_q[pixel] <= !root_ends;
        {pixel_q, ends_q, valid_o} <= {pixel, valid[LEVELS] && root_ends, ends_q};
        if (ends_q) total_o <= maximum_i ? `O2R_SIGN_EXTEND(final_peak, VALUE_BITS, TOTAL_BITS) : sums[pixel_q];
        if (clear_i) begun_q <= 0;  // Yosys cannot join a register that is written by index to others
        if (clear_i) {ends_q, valid_o} <= 0;
    end

    wire unused = &root_pixel;
endmodule
