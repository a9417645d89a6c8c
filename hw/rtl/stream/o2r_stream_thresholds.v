// One lane of a requantizer of few bits: how many of its thresholds the number has reached, or has not
// reached if falls_i. Thresholds are in the order in which the result passes them as it grows. They are
// a bit wider than the number, so that one can be out of reach. CUT puts a register before it.
`include "o2r_checks.vh"

module o2r_stream_thresholds #(
    parameter integer IN_BITS    = 8,
    parameter integer THRESHOLDS = 3,
    parameter integer BITS       = 2,
    parameter integer CUT        = 0
) (
    input  wire                              clk_i,
    input  wire [               IN_BITS-1:0] data_i,
    input  wire [THRESHOLDS*(IN_BITS+1)-1:0] thresholds_i,
    input  wire                              falls_i,
    output reg  [                  BITS-1:0] data_o
);
    `O2R_REQUIRE(IN_BITS >= 1 && BITS >= 1, IN_BITS_and_BITS_must_be_positive)

    wire [IN_BITS-1:0] value;
    wire [THRESHOLDS*(IN_BITS+1)-1:0] thresholds;
    wire falls;
    o2r_delay #(.WIDTH(IN_BITS + THRESHOLDS * (IN_BITS + 1) + 1), .CYCLES(CUT)) cut (
        .clk_i(clk_i), .data_i({falls_i, thresholds_i, data_i}), .data_o({falls, thresholds, value}));

    reg [IN_BITS+1:0] excess;
    wire unused = |excess;
    integer t;
    always @* begin
        data_o = 0;
        for (t = 1; t <= THRESHOLDS; t = t + 1) begin
            excess = {2'b0, value} - {1'b0, thresholds[(t-1)*(IN_BITS+1)+:IN_BITS+1]};
            if (excess[IN_BITS+1] == falls) data_o = t[BITS-1:0];
        end
    end
endmodule
