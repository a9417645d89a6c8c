// Counts steps from 0 to COUNT - 1, round and round. next_o is what the count will be after this
// clock: as a memory's address, it has the word ready when the count gets there. Without AHEAD it is
// the count itself, straight from its register.
`include "o2r_checks.vh"

module o2r_stream_counter #(
    parameter integer COUNT = 2,
    parameter integer AHEAD = 1,
    parameter integer BITS  = COUNT > 1 ? $clog2(COUNT) : 1
) (
    input  wire            clk_i,
    input  wire            clear_i,
    input  wire            step_i,
    output wire            last_o,
    output wire [BITS-1:0] next_o
);
    `O2R_REQUIRE(COUNT > 0, COUNT_must_be_positive)

    generate
        if (COUNT == 1) begin : still
            wire unused = clk_i | clear_i | step_i;
            assign last_o = 1'b1;
            assign next_o = 0;
        end else begin : counting
            localparam integer BEFORE_LAST = COUNT - 2;
            reg [BITS-1:0] count_q;
            reg last_q;
            assign last_o = last_q;
            assign next_o = AHEAD == 0 ? count_q :
                clear_i || step_i && last_q ? {BITS{1'b0}} : step_i ? count_q + 1'b1 : count_q;
            always @(posedge clk_i) begin
                if (step_i) count_q <= count_q + 1'b1;
                if (step_i) last_q <= count_q == BEFORE_LAST[BITS-1:0];
                if (clear_i || step_i && last_q) count_q <= 0;
                if (clear_i) last_q <= 1'b0;
            end
        end
    endgenerate
endmodule
