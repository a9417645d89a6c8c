// Walks a transfer, which is two loops of runs, and cuts the runs at multiples of the burst size.
// That also keeps bursts within 4 KiB. The transfer's fields hold from valid_i until take_o. A jump
// leads from the start of one run to the start of the next.
//
// With STREAM_ELEMENTS set, places run on from one transfer to the next, and a burst waits until
// it would not pass stream_limit_i.
`include "o2r_checks.vh"
`include "o2r_numbers.vh"

module o2r_burst_walker #(
    parameter integer BURST_ELEMENTS  = 128,
    parameter integer STREAM_ELEMENTS = 0,
    parameter integer OFFSET_BITS     = 31,
    parameter integer PLACE_BITS      = 20,
    parameter integer RUN_BITS        = 20,
    parameter integer INNER_BITS      = 12,
    parameter integer OUTER_BITS      = 12,
    parameter integer COUNT_BITS      = 12
) (
    input wire clk_i,
    input wire clear_i,

    input  wire                   valid_i,
    output wire                   take_o,
    input  wire [OFFSET_BITS-1:0] address_i,
    input  wire [   RUN_BITS-1:0] run_i,
    input  wire [ INNER_BITS-1:0] last_inner_i,
    input  wire [ OUTER_BITS-1:0] last_outer_i,
    input  wire [OFFSET_BITS-1:0] inner_jump_i,
    input  wire [OFFSET_BITS-1:0] outer_jump_i,
    input  wire [ PLACE_BITS-1:0] place_i,
    input  wire [ PLACE_BITS-1:0] place_inner_jump_i,
    input  wire [ PLACE_BITS-1:0] place_outer_jump_i,
    input  wire [ PLACE_BITS-1:0] stream_limit_i,

    output wire                   burst_valid_o,
    input  wire                   burst_taken_i,
    output reg  [OFFSET_BITS-1:0] burst_address_o,
    output wire [ COUNT_BITS-1:0] burst_count_o,
    output reg  [ PLACE_BITS-1:0] burst_place_o,
    output wire                   burst_last_o
);
    localparam integer BURST_BITS = $clog2(BURST_ELEMENTS);
    localparam STREAM = STREAM_ELEMENTS != 0;
    localparam integer ROOM_BITS = $clog2(STREAM ? STREAM_ELEMENTS : BURST_ELEMENTS) + 1;
    localparam [1:0] IDLE = 0, START = 1, MEASURE = 2, OFFER = 3;

    `O2R_REQUIRE(`O2R_POWER_OF_TWO(BURST_ELEMENTS) && BURST_ELEMENTS >= 2, BURST_ELEMENTS_must_be_a_power_of_two_from_2)
    `O2R_REQUIRE(!STREAM || `O2R_POWER_OF_TWO(STREAM_ELEMENTS) && STREAM_ELEMENTS >= BURST_ELEMENTS,
                 STREAM_ELEMENTS_must_be_0_or_a_power_of_two_that_holds_a_burst)
    `O2R_REQUIRE(`O2R_WITHIN(COUNT_BITS, BURST_BITS + 1, 32), COUNT_BITS_must_hold_a_burst_and_be_at_most_32)
    `O2R_REQUIRE(`O2R_WITHIN(RUN_BITS, BURST_BITS + 1, 32), RUN_BITS_must_hold_a_burst_and_be_at_most_32)
    `O2R_REQUIRE(`O2R_WITHIN(PLACE_BITS, ROOM_BITS, 32), PLACE_BITS_must_hold_a_burst_and_the_stream_and_be_at_most_32)
    `O2R_REQUIRE(OFFSET_BITS > BURST_BITS, OFFSET_BITS_must_span_more_than_a_burst)
    `O2R_REQUIRE(INNER_BITS > 0 && OUTER_BITS > 0, INNER_BITS_and_OUTER_BITS_must_be_positive)

    reg [1:0] state_q;
    reg [OFFSET_BITS-1:0] run_address_q;
    reg [PLACE_BITS-1:0] run_place_q;
    reg [RUN_BITS-1:0] left_q;
    reg [INNER_BITS-1:0] inner_q;
    reg [OUTER_BITS-1:0] outer_q;
    reg [BURST_BITS:0] count_q;
    reg has_room_q, run_ends_q, inner_ends_q, outer_ends_q;

    wire [31:0] to_boundary = {
        {(31 - BURST_BITS) {1'b0}}, BURST_ELEMENTS[BURST_BITS:0] - {1'b0, burst_address_o[BURST_BITS-1:0]}
    };
    wire run_ends = left_q <= to_boundary[RUN_BITS-1:0];
    wire [31:0] count = {{(31 - BURST_BITS) {1'b0}}, count_q};
    wire [ROOM_BITS-1:0] room = stream_limit_i[ROOM_BITS-1:0] - burst_place_o[ROOM_BITS-1:0];

    wire starting = state_q == START;
    wire new_run = starting || run_ends_q;
    wire [OFFSET_BITS-1:0] next_address =
        starting ? address_i : run_address_q + (inner_ends_q ? outer_jump_i : inner_jump_i);
    wire [PLACE_BITS-1:0] next_place =
        starting ? place_i : run_place_q + (inner_ends_q ? place_outer_jump_i : place_inner_jump_i);

    assign burst_valid_o = state_q == OFFER && (!STREAM || has_room_q);
    assign burst_count_o = count[COUNT_BITS-1:0];
    assign burst_last_o  = run_ends_q && inner_ends_q && outer_ends_q;
    assign take_o        = burst_taken_i && burst_last_o;

    always @(posedge clk_i) begin
        // A burst is the shorter of these two, so this need not wait for its count.
        has_room_q <= room >= to_boundary[ROOM_BITS-1:0] || `O2R_ZERO_EXTEND(room, ROOM_BITS, 33) >= `O2R_ZERO_EXTEND(left_q, RUN_BITS, 33);

        case (state_q)
            IDLE:  if (valid_i) state_q <= START;
            START: state_q <= MEASURE;
            MEASURE: begin
                count_q      <= run_ends ? left_q[BURST_BITS:0] : to_boundary[BURST_BITS:0];
                run_ends_q   <= run_ends;
                inner_ends_q <= inner_q == last_inner_i;
                outer_ends_q <= outer_q == last_outer_i;
                state_q      <= OFFER;
            end
            OFFER: if (burst_taken_i) state_q <= burst_last_o ? IDLE : MEASURE;
        endcase

        // burst_taken_i comes late in the clock, so it enables registers and selects nothing.
        if (starting || burst_taken_i) begin
            burst_address_o <= new_run ? next_address :
                                         {burst_address_o[OFFSET_BITS-1:BURST_BITS] + 1'b1, {BURST_BITS{1'b0}}};
            left_q <= new_run ? run_i : left_q - count[RUN_BITS-1:0];
            if (!STREAM || !starting)
                burst_place_o <= new_run && !STREAM ? next_place : burst_place_o + count[PLACE_BITS-1:0];
            if (new_run) begin
                {run_address_q, run_place_q} <= {next_address, next_place};
                inner_q <= starting || inner_ends_q ? 0 : inner_q + 1'b1;
                if (starting || inner_ends_q) outer_q <= starting ? 0 : outer_q + 1'b1;
            end
        end

        if (clear_i) begin
            state_q <= IDLE;
            if (STREAM) burst_place_o <= 0;
        end
    end

    `O2R_ASSERTIONS("o2r_burst_walker", clear_i)
    `O2R_ASSERT(state_q == IDLE || valid_i, "a transfer was withdrawn before its last burst")
    `O2R_ASSERT(!burst_taken_i || burst_valid_o, "a burst was taken that was not offered")
    `O2R_ASSERT(!STREAM || state_q != OFFER || room <= STREAM_ELEMENTS[ROOM_BITS-1:0],
                "the stream's limit is more than a buffer away")
    `O2R_ASSERT_HELD(burst, burst_valid_o, burst_taken_i, OFFSET_BITS + BURST_BITS + 1, {burst_address_o, count_q},
                     "a burst changed before it was taken")

    wire unused = &{stream_limit_i, to_boundary, count};
endmodule
