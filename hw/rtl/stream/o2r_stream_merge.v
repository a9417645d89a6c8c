// Joins streams into one by turns, as a Concat needs. Turn t takes LENGTHS[t] beats from source
// SOURCES_BY_TURN[t]; both tables have 32 bits for each turn. It steps as o2r_stream_issue does.
`include "o2r_checks.vh"

module o2r_stream_merge #(
    parameter integer              WIDTH           = 8,
    parameter integer              SOURCES         = 2,
    parameter integer              TURNS           = 2,
    parameter integer              LONGEST         = 1,
    parameter         [32*TURNS-1:0] LENGTHS         = {32'd1, 32'd1},
    parameter         [32*TURNS-1:0] SOURCES_BY_TURN = {32'd1, 32'd0}
) (
    input  wire                     clk_i,
    input  wire                     clear_i,
    input  wire [      SOURCES-1:0] ready_i,
    input  wire                     room_i,
    output wire [      SOURCES-1:0] step_o,
    output wire                     claim_o,
    input  wire [SOURCES*WIDTH-1:0] data_i,
    output reg                      valid_o,
    output wire [        WIDTH-1:0] data_o
);
    `O2R_REQUIRE(SOURCES >= 1 && TURNS >= 1 && LONGEST >= 1, SOURCES_TURNS_and_LONGEST_must_be_positive)

    localparam integer SOURCE_BITS = $clog2(SOURCES), BEAT_BITS = $clog2(LONGEST + 1);

    reg [SOURCE_BITS-1:0] source_q, read_q;
    reg [BEAT_BITS-1:0] left_q;
    wire [$clog2(TURNS)-1:0] turn;
    wire unused;
    wire ends_turn = claim_o && left_q == 1;
    o2r_stream_counter #(.COUNT(TURNS)) turns (
        .clk_i(clk_i), .clear_i(clear_i), .step_i(ends_turn), .last_o(unused), .next_o(turn));

    wire [WIDTH-1:0] words[0:SOURCES-1];
    genvar s;
    generate
        for (s = 0; s < SOURCES; s = s + 1) begin : sources
            assign words[s]  = data_i[s*WIDTH+:WIDTH];
            assign step_o[s] = room_i && ready_i[s] && source_q == s;
        end
    endgenerate
    assign claim_o = |step_o;
    assign data_o  = words[read_q];

    always @(posedge clk_i) begin
        if (claim_o) left_q <= left_q - 1'b1;
        if (ends_turn || clear_i) begin
            left_q   <= LENGTHS[32*turn+:BEAT_BITS];
            source_q <= SOURCES_BY_TURN[32*turn+:SOURCE_BITS];
        end
        read_q  <= source_q;
        valid_o <= claim_o && !clear_i;
    end
endmodule
