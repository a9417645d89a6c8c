// Holds the route of a queue's transfers, and keeps back a transfer that has another until all
// before it have finished. So they finish in order, and no burst has to carry its route along.
`include "o2r_widths.vh"

module o2r_route #(
    parameter integer BITS = 1
) (
    input wire clk_i,
    input wire clear_i,

    input  wire            valid_i,
    input  wire [BITS-1:0] route_i,    // holds from a clock before valid_i
    input  wire            drained_i,
    output wire            valid_o,
    output reg  [BITS-1:0] route_o
);
    `O2R_REQUIRE(BITS > 0, BITS_must_be_positive)

    reg same_q;
    assign valid_o = valid_i && same_q;

    always @(posedge clk_i) begin
        same_q <= route_i == route_o;
        if (valid_i && drained_i) route_o <= route_i;
        if (clear_i) route_o <= 0;
    end

    `O2R_ASSERTIONS("o2r_route", clear_i)
    `O2R_ASSERT(!valid_o || route_i == route_o, "a transfer was let through to the wrong route")
endmodule
