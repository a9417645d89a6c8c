// What every proof shares. An assertion whose name starts with `lemma` only makes the others
// inductive. It is proved like them.

// A state that must be reachable, lest the assumptions rule out too much. ABC knows only assertions, so it
// is asked for a counterexample to each.
`define COVER(name, condition) cover_``name: assert (!(condition));

// Registers power up with any value, so reset comes first. It may come again at any time.
module power_up (
    input  logic clk,
    input  logic reset,
    output logic started
);
    logic started_q = 0;
    always_ff @(posedge clk) started_q <= 1;
    assign started = started_q;
    always_comb if (!started_q) assume (reset);
endmodule

// AXI's rule for the sender on any channel. It is assumed of the other side, and proved of ours.
module handshake_rules #(
    parameter int BITS = 1,
    parameter bit OURS = 1
) (
    input logic            clk,
    input logic            reset,
    input logic            valid,
    input logic            ready,
    input logic [BITS-1:0] payload
);
    logic waiting_q = 0, was_reset_q = 0;
    logic [BITS-1:0] payload_q;
    always_ff @(posedge clk) {waiting_q, was_reset_q, payload_q} <= {valid && !ready && !reset, reset, payload};

    wire holds = !waiting_q || reset || valid && payload == payload_q;
    wire rests = !was_reset_q || !valid;

    if (OURS) begin : ours
        always_comb begin
            held_until_taken: assert (holds);
            idle_after_reset: assert (rests);
        end
    end else begin : theirs
        always_comb assume (holds && rests);
    end
endmodule

module fifo_rules #(
    parameter int DEPTH = 2
) (
    input logic                   clk_i,
    input logic                   clear_i,
    input logic                   push_i,
    input logic                   pop_i,
    input logic                   full_o,
    input logic                   valid_o,
    input logic [$clog2(DEPTH):0] head_q,
    input logic [$clog2(DEPTH):0] tail_q
);
    logic [$clog2(DEPTH):0] level;  // counted here, apart from the FIFO's own pointers
    always_ff @(posedge clk_i) level <= clear_i ? 0 : level + push_i - pop_i;

    // Every proof starts in reset, which clears every FIFO.
    logic started_q = 0;
    always_ff @(posedge clk_i) started_q <= 1;

    always_comb
        if (started_q) begin
            no_overflow: assert (clear_i || !push_i || level < DEPTH);
            no_underflow: assert (clear_i || !pop_i || level != 0);
            flags_are_true: assert (full_o == (level == DEPTH) && valid_o == (level != 0));
            lemma_level: assert (level <= DEPTH && tail_q - head_q == level);
        end
endmodule

bind o2r_fifo fifo_rules #(.DEPTH(DEPTH)) rules (.*);
