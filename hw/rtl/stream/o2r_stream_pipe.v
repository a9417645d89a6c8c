// Delays a word and its valid bit by CYCLES clocks, which may be 0. Datapaths never stall, so this is
// all that a pipeline register is.
`include "o2r_checks.vh"

module o2r_stream_pipe #(
    parameter integer WIDTH  = 1,
    parameter integer CYCLES = 1
) (
    input  wire             clk_i,
    input  wire             clear_i,
    input  wire             valid_i,
    input  wire [WIDTH-1:0] data_i,
    output wire             valid_o,
    output wire [WIDTH-1:0] data_o
);
    `O2R_REQUIRE(WIDTH >= 1 && CYCLES >= 0, WIDTH_must_be_positive_and_CYCLES_not_negative)

    o2r_delay #(.WIDTH(WIDTH), .CYCLES(CYCLES)) word (.clk_i(clk_i), .data_i(data_i), .data_o(data_o));

    generate
        if (CYCLES == 0) begin : direct
            wire unused = clear_i;
            assign valid_o = valid_i;
        end else begin : delayed
            wire [CYCLES:0] valid;
            wire unused = |valid;
            o2r_valid_delay #(.CYCLES(CYCLES)) flag (
                .clk_i(clk_i), .clear_i(clear_i), .valid_i(valid_i), .valid_o(valid));
            assign valid_o = valid[CYCLES];
        end
    endgenerate
endmodule
