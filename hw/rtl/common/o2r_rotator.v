// Output lane n is input lane (n + turn_i) mod LANES, one clock later.
`include "o2r_checks.vh"

module o2r_rotator #(
    parameter integer WIDTH = 16,
    parameter integer LANES = 8
) (
    input  wire                     clk_i,
    input  wire                     enable_i,
    input  wire [$clog2(LANES)-1:0] turn_i,
    input  wire [  LANES*WIDTH-1:0] data_i,
    output reg  [  LANES*WIDTH-1:0] data_o
);
    `O2R_REQUIRE(WIDTH > 0, WIDTH_must_be_positive)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(LANES) && LANES >= 2, LANES_must_be_a_power_of_two_from_2)

    function [LANES*WIDTH-1:0] rotated(input [LANES*WIDTH-1:0] data, input [$clog2(LANES)-1:0] turn);
        integer level;
        begin
            rotated = data;
            for (level = 0; level < $clog2(LANES); level = level + 1)
                if (turn[level])
                    rotated = rotated >> (WIDTH << level) | rotated << (LANES * WIDTH - (WIDTH << level));
        end
    endfunction

    always @(posedge clk_i) if (enable_i) data_o <= rotated(data_i, turn_i);
endmodule
