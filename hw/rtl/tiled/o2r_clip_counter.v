// Says on each clock how many results were clipped, two clocks after they show on below_i and above_i.
//
// A descriptor's LOW and HIGH may be the ends of the number range or a ReLU's own bound, and look
// the same. So the host says which they are, with two bits for each layer of the run. A layer past
// the last that it has described counts nothing. Layers may take turns, so each one's bits are kept in
// the slot that its setups name.
`include "o2r_widths.vh"

module o2r_clip_counter #(
    parameter integer LANES = 8
) (
    input wire clk_i,
    input wire clear_i,

    input wire        forget_i,    // empties the list of limits
    input wire        describe_i,  // adds limits_i to it
    input wire [31:0] limits_i,

    input wire                            setup_i,
    input wire                            resumes_i,
    input wire [`O2R_SETUP_SLOT_BITS-1:0] slot_i,

    input wire [LANES-1:0] below_i,
    input wire [LANES-1:0] above_i,

    output reg [`O2R_LANES_BITS-1:0] clipped_o
);
    localparam integer WORD_LAYERS = 16;

    `O2R_REQUIRE(`O2R_WITHIN(LANES, 1, (1 << `O2R_LANES_BITS) - 1), LANES_must_fit_a_count_of_lanes)

    reg [$clog2(WORD_LAYERS)-1:0] layer_q;
    reg [1:0] watched_q;
    reg [(2<<`O2R_SETUP_SLOT_BITS)-1:0] slots_q;
    reg [LANES-1:0] clipped_q;
    wire full, described;
    wire [31:0] limits;
    wire layer_starts = setup_i && !resumes_i;
    wire [1:0] next_limits = described ? limits[{layer_q, 1'b0}+:2] : 2'b0;

    o2r_fifo #(
        .WIDTH(32),
        .DEPTH(`O2R_MOST_CLIP_LAYERS / WORD_LAYERS)
    ) list (
        .clk_i  (clk_i),
        .clear_i(forget_i),
        .push_i (describe_i && !full),
        .data_i (limits_i),
        .full_o (full),
        .pop_i  (layer_starts && &layer_q && described),
        .valid_o(described),
        .data_o (limits)
    );

    function [`O2R_LANES_BITS-1:0] ones(input [LANES-1:0] bits);
        integer i;
        begin
            ones = 0;
            for (i = 0; i < LANES; i = i + 1) ones = ones + `O2R_ZERO_EXTEND(bits[i], 1, `O2R_LANES_BITS);
        end
    endfunction

    always @(posedge clk_i) begin
        if (setup_i) watched_q <= resumes_i ? slots_q[{slot_i, 1'b0}+:2] : next_limits;
        if (layer_starts) begin
            slots_q[{slot_i, 1'b0}+:2] <= next_limits;
            layer_q <= layer_q + 1'b1;
        end
        clipped_q <= below_i & {LANES{watched_q[`O2R_CLIP_LIMITS_LOW]}} |
                     above_i & {LANES{watched_q[`O2R_CLIP_LIMITS_HIGH]}};
        clipped_o <= ones(clipped_q);
        if (clear_i) {layer_q, watched_q, clipped_q, clipped_o} <= 0;
    end

    `O2R_ASSERTIONS("o2r_clip_counter", clear_i)
    `O2R_ASSERT(!forget_i && !describe_i, "the list of limits changed during a run")
endmodule
