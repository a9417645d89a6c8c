// Delays a word by CYCLES clocks, which may be 0. It has no reset, so it maps to shift registers.
`include "o2r_checks.vh"

module o2r_delay #(
    parameter integer WIDTH  = 1,
    parameter integer CYCLES = 1
) (
    input  wire             clk_i,
    input  wire [WIDTH-1:0] data_i,
    output wire [WIDTH-1:0] data_o
);
    `O2R_REQUIRE(WIDTH > 0 && CYCLES >= 0, WIDTH_must_be_positive_and_CYCLES_not_negative)

    genvar i;
    generate
        if (CYCLES == 0) begin : direct
            wire unused = clk_i;
            assign data_o = data_i;
        end else begin : delayed
            for (i = 0; i < CYCLES; i = i + 1) begin : stage
                reg [WIDTH-1:0] data_q;
                if (i == 0) begin : head
                    always @(posedge clk_i) data_q <= data_i;
                end else begin : tail
                    always @(posedge clk_i) data_q <= stage[i-1].data_q;
                end
            end
            assign data_o = stage[CYCLES-1].data_q;
        end
    endgenerate
endmodule
