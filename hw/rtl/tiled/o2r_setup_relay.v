// Lets a layer begin while the last results of the one before are still in the output stage, which
// has its own copy of the setup. That copy follows once they have left, and so before the new
// layer's first sums can arrive. The row unit's delays vary, so its layers wait for an empty engine.
`include "o2r_widths.vh"

module o2r_setup_relay #(
    parameter integer MOST_TILES = 64  // on their way to the output stage
) (
    input wire clk_i,
    input wire clear_i,

    input  wire next_sweeps_i,  // the setup that waits is one of the row unit's
    input  wire drained_i,
    input  wire tile_taken_i,   // the next descriptor comes at least four clocks later
    input  wire word_valid_i,
    input  wire tile_ends_i,    // its last word enters the output stage
    input  wire tile_done_i,    // and leaves it
    output reg  may_set_up_o,

    input  wire                                setup_taken_i,
    input  wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,
    output reg                                 setup_taken_o,
    output reg  [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_o
);
    localparam integer BITS = $clog2(MOST_TILES);

    `O2R_REQUIRE(MOST_TILES >= 2, MOST_TILES_must_be_at_least_2)

    reg tile_taken_q;  // tile_taken_i comes late in the clock
    reg waiting_q;     // setup_i is ahead of setup_o
    // Tiles: those short of the output stage, those not yet through it, and of these, those before setup_i.
    reg [BITS-1:0] summing_q, unfinished_q, earlier_q;

    wire sweeps = next_sweeps_i || setup_i[`O2R_SETUP_SWEEP] != `O2R_SWEEP_NONE;
    wire [BITS-1:0] taken = `O2R_ZERO_EXTEND(tile_taken_q, 1, BITS);
    wire [BITS-1:0] done = `O2R_ZERO_EXTEND(tile_done_i, 1, BITS);

    always @(posedge clk_i) begin
        tile_taken_q  <= tile_taken_i;
        summing_q     <= summing_q + taken - `O2R_ZERO_EXTEND(tile_ends_i, 1, BITS);
        unfinished_q  <= unfinished_q + taken - done;
        earlier_q     <= (waiting_q ? earlier_q : unfinished_q) - done;
        may_set_up_o  <= !waiting_q && !setup_taken_i && (sweeps ? drained_i : summing_q == 0);
        setup_taken_o <= waiting_q && earlier_q == 0 && !setup_taken_o;
        if (setup_taken_o) {waiting_q, setup_o} <= {1'b0, setup_i};
        if (setup_taken_i) waiting_q <= 1'b1;
        if (clear_i) {tile_taken_q, summing_q, unfinished_q, waiting_q, may_set_up_o, setup_taken_o} <= 0;
    end

    `O2R_ASSERTIONS("o2r_setup_relay", clear_i)
    `O2R_ASSERT(!waiting_q || !word_valid_i && !tile_ends_i, "a layer's sums reached the output stage before its setup")
    `O2R_ASSERT(!tile_taken_q || !(&unfinished_q), "more tiles are under way than can be counted")

    wire unused = word_valid_i;
endmodule
