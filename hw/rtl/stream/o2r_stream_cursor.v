// A number that follows nested loops. At each step it grows by the jump of the loop that advances, and
// in any clock by EXTRA as well. JUMPS has 32 bits for each loop, innermost first, and then the jump to
// the next sample. level_i has one bit set.
`include "o2r_checks.vh"

module o2r_stream_cursor #(
    parameter integer                BITS   = 8,
    parameter integer                LEVELS = 0,
    parameter         [32*LEVELS+31:0] JUMPS  = 1,
    parameter integer                START  = 0,
    parameter integer                EXTRA  = 0
) (
    input  wire            clk_i,
    input  wire            clear_i,
    input  wire            step_i,
    input  wire [LEVELS:0] level_i,
    input  wire            extra_i,
    output reg  [BITS-1:0] value_o
);
    `O2R_REQUIRE(BITS >= 1 && LEVELS >= 0, BITS_must_be_positive_and_LEVELS_not_negative)

    // A choice among constants is cheaper than a second adder.
    reg [BITS-1:0] change;
    integer l;
    always @* begin
        change = extra_i && !step_i ? EXTRA[BITS-1:0] : {BITS{1'b0}};
        for (l = 0; l <= LEVELS; l = l + 1)
            change = change | {BITS{level_i[l] && (step_i || EXTRA == 0)}} &
                (extra_i ? JUMPS[32*l+:BITS] + EXTRA[BITS-1:0] : JUMPS[32*l+:BITS]);
    end

    always @(posedge clk_i) begin
        if (step_i || EXTRA != 0) value_o <= value_o + change;
        if (clear_i) value_o <= START[BITS-1:0];
    end
endmodule
