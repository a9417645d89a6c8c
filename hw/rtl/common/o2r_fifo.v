// A short queue in distributed RAM. The oldest word shows on data_o whenever valid_o is high.
// Never push when full_o, nor pop without valid_o.
`include "o2r_checks.vh"

module o2r_fifo #(
    parameter integer WIDTH = 8,
    parameter integer DEPTH = 16
) (
    input  wire             clk_i,
    input  wire             clear_i,
    input  wire             push_i,
    input  wire [WIDTH-1:0] data_i,
    output wire             full_o,
    input  wire             pop_i,
    output wire             valid_o,
    output wire [WIDTH-1:0] data_o
);
    localparam integer BITS = $clog2(DEPTH);

    `O2R_REQUIRE(WIDTH > 0, WIDTH_must_be_positive)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(DEPTH) && DEPTH >= 2, DEPTH_must_be_a_power_of_two_from_2)

    reg [WIDTH-1:0] words[0:DEPTH-1];
    reg [BITS:0] head_q, tail_q;

    assign valid_o = head_q != tail_q;
    assign full_o  = head_q == {!tail_q[BITS], tail_q[BITS-1:0]};
    assign data_o  = words[head_q[BITS-1:0]];

    always @(posedge clk_i) begin
        if (push_i) words[tail_q[BITS-1:0]] <= data_i;
        if (push_i) tail_q <= tail_q + 1'b1;
        if (pop_i) head_q <= head_q + 1'b1;
        if (clear_i) begin
            head_q <= 0;
            tail_q <= 0;
        end
    end

    `O2R_ASSERTIONS("o2r_fifo", clear_i)
    `O2R_ASSERT(!push_i || !full_o, "a word was pushed while it was full")
    `O2R_ASSERT(!pop_i || valid_o, "a word was popped while it was empty")
endmodule
