// One descriptor queue: prefetches from the image, assembles and checks each descriptor, and
// counts those that have finished. The descriptor holds from a clock before valid_o until a clock
// after take_i.
//
// It stops fetching at the run's last descriptor. And until the first is taken it fetches only two,
// which leaves the bus to the run's first loads.
`include "o2r_widths.vh"

module o2r_queue #(
    parameter integer BITS            = 256,
    parameter integer ACTIVATION_BITS = 16,
    parameter integer BUS_BITS        = 128,
    parameter integer BURST_BEATS     = 16
) (
    input wire clk_i,
    input wire clear_i,

    input wire        set_offset_i,
    input wire        set_progress_i,
    input wire        set_end_i,
    input wire [31:0] setting_i,

    output wire                             fetch_valid_o,
    input  wire                             fetch_taken_i,
    output wire [     `O2R_OFFSET_BITS-1:0] fetch_address_o,
    output wire [`O2R_BURST_COUNT_BITS-1:0] fetch_count_o,

    input wire                arrival_i,
    input wire [BUS_BITS-1:0] arrival_data_i,

    output reg                           valid_o,
    output wire [              BITS-1:0] descriptor_o,
    input  wire                          take_i,
    input  wire                          retire_i,
    output reg  [`O2R_PROGRESS_BITS-1:0] progress_o,
    output wire                          drained_o,     // all that was taken has retired
    output wire                          exhausted_o,   // nothing is left to take
    output reg                           corrupt_o
);
    localparam integer DEPTH = `O2R_FORMAT_PREFETCH_BEATS;
    localparam integer ROOM_BITS = $clog2(DEPTH) + 1;
    localparam integer CHUNK = BURST_BEATS < 8 ? BURST_BEATS : 8;
    localparam integer CHUNK_BITS = $clog2(CHUNK);
    localparam integer LANE_BITS = $clog2(BUS_BITS / ACTIVATION_BITS);
    localparam integer BEAT_BITS = `O2R_OFFSET_BITS - LANE_BITS;
    localparam integer BEATS = (BITS + BUS_BITS - 1) / BUS_BITS;
    localparam integer ASSEMBLED_BITS = $clog2(BEATS + 1);
    localparam integer FEW_BITS = $clog2(DEPTH / BEATS + 3), AHEAD_BITS = FEW_BITS + ASSEMBLED_BITS + 1;

    `O2R_REQUIRE(BITS > 0, BITS_must_be_positive)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(BURST_BEATS) && BURST_BEATS >= 2, BURST_BEATS_must_be_a_power_of_two_from_2)
    `O2R_REQUIRE(DEPTH >= CHUNK, PREFETCH_BEATS_must_hold_a_fetch)
    `O2R_REQUIRE(`O2R_PROGRESS_BITS <= 32, a_count_of_descriptors_must_fit_a_register)
    `O2R_REQUIRE(`O2R_TRANSFER_CHECK_BITS == 8 && `O2R_TILE_CHECK_BITS == 8, CHECK_must_be_a_byte)

    reg [BEAT_BITS-1:0] beat_q;
    reg [ROOM_BITS-1:0] room_q;
    reg [`O2R_PROGRESS_BITS-1:0] taken_q, end_q;
    reg [ASSEMBLED_BITS-1:0] assembled_q;
    reg [7:0] check_q;
    reg wanted_q, begun_q, took_q;
    reg [AHEAD_BITS-1:0] needed_q;  // beats of the descriptors that are left, or more than there is room for

    // Fetches end on chunk boundaries, so none crosses a burst's.
    wire [ROOM_BITS-1:0] fetch_beats =
        CHUNK[ROOM_BITS-1:0] - {{(ROOM_BITS - CHUNK_BITS) {1'b0}}, beat_q[CHUNK_BITS-1:0]};
    assign fetch_valid_o   = wanted_q;
    assign fetch_address_o = {beat_q, {LANE_BITS{1'b0}}};
    assign fetch_count_o   = `O2R_ZERO_EXTEND(fetch_beats, ROOM_BITS, `O2R_BURST_COUNT_BITS) << LANE_BITS;
    assign drained_o       = taken_q == progress_o;
    assign exhausted_o     = taken_q == end_q;

    wire [`O2R_PROGRESS_BITS-1:0] left = end_q - taken_q;
    wire [FEW_BITS-1:0] few_left = !begun_q ? 2 : left[FEW_BITS-1:0] | {FEW_BITS{|left[`O2R_PROGRESS_BITS-1:FEW_BITS]}};
    // needed_q is a clock behind, so it still counts a descriptor that has just been taken.
    wire [ASSEMBLED_BITS-1:0] held = took_q ? BEATS[ASSEMBLED_BITS-1:0] : assembled_q;
    wire [AHEAD_BITS-1:0] ahead = DEPTH[AHEAD_BITS-1:0] - `O2R_ZERO_EXTEND(room_q, ROOM_BITS, AHEAD_BITS) +
        `O2R_ZERO_EXTEND(held, ASSEMBLED_BITS, AHEAD_BITS);

    wire buffered, unused_full;
    wire [BUS_BITS-1:0] beat;
    wire complete = assembled_q == BEATS[ASSEMBLED_BITS-1:0];
    wire shift = buffered && !complete;

    o2r_fifo #(
        .WIDTH(BUS_BITS),
        .DEPTH(DEPTH)
    ) prefetched (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .push_i (arrival_i),
        .data_i (arrival_data_i),
        .full_o (unused_full),
        .pop_i  (shift),
        .valid_o(buffered),
        .data_o (beat)
    );

    function [7:0] fold(input [BUS_BITS-1:0] word);
        integer i;
        begin
            fold = 0;
            for (i = 0; i < BUS_BITS; i = i + 8) fold = fold ^ word[i+:8];
        end
    endfunction

    // A product would take a DSP block, and too long.
    function [AHEAD_BITS-1:0] beats_of(input [FEW_BITS-1:0] count);
        integer i;
        begin
            beats_of = 0;
            for (i = 0; i < ASSEMBLED_BITS; i = i + 1)
                if (BEATS[i]) beats_of = beats_of + (`O2R_ZERO_EXTEND(count, FEW_BITS, AHEAD_BITS) << i);
        end
    endfunction

    // Each beat has a register of its own, so synthesis drops the bits that nothing reads.
    reg [BEATS*BUS_BITS-1:0] beats_q;
    assign descriptor_o = beats_q[BITS-1:0];

    integer n;
    always @(posedge clk_i)
        if (shift)
            for (n = 0; n < BEATS; n = n + 1)
                if (assembled_q == n[ASSEMBLED_BITS-1:0]) beats_q[n*BUS_BITS+:BUS_BITS] <= beat;

    always @(posedge clk_i) begin
        needed_q <= beats_of(few_left);
        took_q   <= take_i;
        begun_q  <= !clear_i && (begun_q || take_i);
        wanted_q <= room_q >= CHUNK[ROOM_BITS-1:0] && ahead < needed_q && !exhausted_o && !fetch_taken_i;
        room_q <= room_q - (fetch_taken_i ? fetch_beats : 0) + {{(ROOM_BITS - 1) {1'b0}}, shift};
        if (fetch_taken_i) beat_q <= {beat_q[BEAT_BITS-1:CHUNK_BITS] + 1'b1, {CHUNK_BITS{1'b0}}};

        if (shift) begin
            check_q     <= check_q ^ fold(beat);
            assembled_q <= assembled_q + 1'b1;
        end
        valid_o   <= complete && !exhausted_o && check_q == `O2R_FORMAT_CHECK;
        corrupt_o <= complete && !exhausted_o && check_q != `O2R_FORMAT_CHECK;
        if (take_i || clear_i) begin
            valid_o     <= 1'b0;
            assembled_q <= 0;
            check_q     <= 0;
        end

        if (take_i && !clear_i) taken_q <= taken_q + 1'b1;
        if (retire_i && !clear_i) progress_o <= progress_o + 1'b1;
        if (set_offset_i) beat_q <= setting_i[$clog2(BUS_BITS/8)+:BEAT_BITS];
        if (set_progress_i) {taken_q, progress_o} <= {2{setting_i[`O2R_PROGRESS_BITS-1:0]}};
        if (set_end_i) end_q <= setting_i[`O2R_PROGRESS_BITS-1:0];
        if (clear_i) begin
            wanted_q  <= 1'b0;
            corrupt_o <= 1'b0;
            room_q    <= DEPTH[ROOM_BITS-1:0];
        end
    end

    `O2R_ASSERTIONS("o2r_queue", clear_i)
    `O2R_ASSERT(!take_i || valid_o, "a descriptor was taken that was not offered")
    `O2R_ASSERT(!valid_o || !shift, "a descriptor changed before it was taken")
    `O2R_ASSERT(!retire_i || take_i || !drained_o, "a descriptor finished that had not been taken")
    `O2R_ASSERT(!fetch_taken_i || fetch_beats <= room_q, "more was fetched than there is room for")
    `O2R_ASSERT(!(set_offset_i || set_progress_i || set_end_i), "the queue was set up during a run")
    `O2R_ASSERT_HELD(offer, valid_o, take_i, 1, 1'b0, "a descriptor was withdrawn before it was taken")

    wire unused = &{setting_i, beats_q};
endmodule
