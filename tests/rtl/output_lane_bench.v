// One lane of the output stage. Holds each line of stimuli.hex until it is through, and prints the
// result. tests/unit/test_output_lane.c writes the files and judges.
`include "o2r_interface.vh"

module output_lane_bench #(
    parameter integer BITS  = 16,
    parameter integer COUNT = 1
);
    localparam integer SUM_BITS = BITS == 8 ? 32 : 48;
    localparam integer SETUP_BITS = `O2R_FORMAT_COMPUTE_BITS, SCALING_BITS = `O2R_FORMAT_SCALING_BITS;

    reg [SETUP_BITS+SCALING_BITS+127:0] stimuli[0:COUNT-1];
    reg [31:0] knots[0:511];
    reg [SETUP_BITS-1:0] setup;
    reg [SCALING_BITS-1:0] scaling;
    reg [63:0] sum, side;
    reg [9:0] pair;
    reg clk = 0, loading = 1;
    wire signed [BITS-1:0] result;

    o2r_output_lane #(
        .ACTIVATION_BITS(BITS),
        .SUM_BITS       (SUM_BITS)
    ) lane (
        .clk_i        (clk),
        .write_table_i(loading),
        .write_pair_i (pair),
        .write_knots_i(knots[pair[8:0]]),
        .setup_i      (setup),
        .valid_i      ({16{1'b1}}),
        .sum_i        (sum[SUM_BITS-1:0]),
        .scaling_i    (scaling),
        .side_i       (side[BITS-1:0]),
        .detour_i     (1'b0),
        .detoured_i   (43'b0),
        .result_o     (result)
    );

    task tick;
        begin
            #1 clk = 1;
            #1 clk = 0;
        end
    endtask

    integer i;
    initial begin
        $readmemh("knots.hex", knots);
        $readmemh("stimuli.hex", stimuli);
        for (pair = 512; pair != 0; pair = pair + 1) tick;
        loading = 0;
        for (i = 0; i < COUNT; i = i + 1) begin
            {side, sum, scaling, setup} = stimuli[i];
            repeat (20) tick;
            $display("%0d", result);
        end
    end
endmodule
