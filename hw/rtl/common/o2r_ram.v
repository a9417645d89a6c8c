// A block RAM with one write port and one registered read port. Its users never need the word that
// is being written, so what a read of it gives is left to the device.
`include "o2r_checks.vh"

module o2r_ram #(
    parameter integer WIDTH = 16,
    parameter integer DEPTH = 512,
    parameter integer ULTRA = 0,    // in UltraRAM
    parameter integer LUTS  = 0,    // in LUTs, whatever its size
    parameter integer LANES = 1     // parts of a word that are written apart
) (
    input  wire                     clk_i,
    input  wire [        LANES-1:0] write_i,
    input  wire [$clog2(DEPTH)-1:0] write_address_i,
    input  wire [        WIDTH-1:0] write_data_i,
    input  wire                     read_i,
    input  wire [$clog2(DEPTH)-1:0] read_address_i,
    output reg  [        WIDTH-1:0] read_data_o
);
    localparam integer LANE_BITS = WIDTH / LANES;

    `O2R_REQUIRE(WIDTH > 0 && WIDTH % LANES == 0, WIDTH_must_be_a_positive_multiple_of_LANES)
    `O2R_REQUIRE(`O2R_WITHIN(ULTRA, 0, 1), ULTRA_must_be_0_or_1)
    `O2R_REQUIRE(`O2R_WITHIN(LUTS, 0, 1), LUTS_must_be_0_or_1)
    // With such a depth, no address is out of bounds.
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(DEPTH) && DEPTH >= 2, DEPTH_must_be_a_power_of_two_from_2)

    // Not every tool lets an attribute depend on a parameter. Yosys 0.23 loses a block's name after `else if`.
    generate
        case (ULTRA != 0 ? 2 : LUTS)
            2: begin : store
                (* no_rw_check, ram_style = "ultra" *) reg [WIDTH-1:0] words[0:DEPTH-1];
            end
            1: begin : store
                (* no_rw_check, ram_style = "distributed" *) reg [WIDTH-1:0] words[0:DEPTH-1];
            end
            default: begin : store
                (* no_rw_check *) reg [WIDTH-1:0] words[0:DEPTH-1];
            end
        endcase
    endgenerate

    integer lane;
    always @(posedge clk_i) begin
        if (read_i) read_data_o <= store.words[read_address_i];
        for (lane = 0; lane < LANES; lane = lane + 1)
            if (write_i[lane]) store.words[write_address_i][lane*LANE_BITS+:LANE_BITS] <= write_data_i[lane*LANE_BITS+:LANE_BITS];
    end

`ifndef SYNTHESIS
`ifndef VERILATOR
    // Unwritten words are only ever multiplied by zero, but in four states that gives X.
    integer i;
    initial for (i = 0; i < DEPTH; i = i + 1) store.words[i] = {WIDTH{1'b0}};
`endif
`endif
endmodule
