// Puts a streaming core behind a serial line, by the protocol of runtime/serial/protocol.h.
//
// A request brings one input after another, but a core may need them all at once. So one RAM holds a
// whole sample and its results, and while the core runs the streams take turns at it, a byte each.
`include "o2r_checks.vh"

module o2r_serial_bridge #(
    parameter integer CLOCKS_A_BIT = 12,
    parameter integer INPUTS = 1,
    parameter integer OUTPUTS = 1,
    // Where each stream's bytes begin in the RAM, the first input's lowest; then where the last one's end.
    parameter [32*(INPUTS+OUTPUTS)+31:0] BOUNDS = {32'd2, 32'd1, 32'd0},
    parameter [63:0] IDENTITY = 0,
    // verilator lint_off UNUSEDPARAM
    parameter RAM_STYLE = "block"
    // verilator lint_on UNUSEDPARAM
) (
    input  wire                      clk_i,
    input  wire                      clear_i,
    input  wire                      line_i,
    output wire                      line_o,
    output wire                      runs_o,     // the core is held in reset otherwise
    input  wire [INPUTS+OUTPUTS-1:0] can_move_i, // an input has room for a byte, or an output has one
    output wire [INPUTS+OUTPUTS-1:0] moves_o,
    output reg  [7:0]                data_o,
    input  wire [8*OUTPUTS-1:0]      data_i
);
    `O2R_REQUIRE(INPUTS >= 1 && OUTPUTS >= 1, there_must_be_an_input_and_an_output)

    localparam integer STREAMS = INPUTS + OUTPUTS, CRC_BYTES = 2, IDENTITY_BYTES = 9;
    localparam integer INPUT_BYTES = BOUNDS[32*INPUTS+:32], ALL_BYTES = BOUNDS[32*STREAMS+:32];
    localparam integer BITS = $clog2(ALL_BYTES + IDENTITY_BYTES), ADDRESS_BITS = $clog2(ALL_BYTES);
    localparam integer REQUEST_BYTES = INPUT_BYTES + CRC_BYTES, LAST_BYTE = ALL_BYTES - 1;
    localparam [7:0] IDENTIFY = "I", RUN = "R", FAILURE = "E", IS_STREAM = "s";
    localparam [2:0] AWAITING = 0, RECEIVING = 1, RUNNING = 2, SENDING_KIND = 3, SENDING = 4;

    reg [2:0] state_q;
    reg [7:0] kind_q;
    reg [BITS-1:0] at_q;  // within the frame's payload, or the RAM

    wire arrives, ended, sound;
    wire [7:0] arrived;
    o2r_frame_receiver #(.CLOCKS_A_BIT(CLOCKS_A_BIT)) receiver (
        .clk_i(clk_i), .clear_i(clear_i), .line_i(line_i),
        .valid_o(arrives), .data_o(arrived), .ended_o(ended), .sound_o(sound));

    // A turn is two clocks: one to read the RAM, and one to move the byte.
    reg [STREAMS-1:0] turn_q;
    reg moving_q;
    wire [STREAMS-1:0] finished;
    wire [BITS*STREAMS-1:0] places;
    assign runs_o  = state_q == RUNNING;
    assign moves_o = {STREAMS{runs_o && moving_q}} & turn_q & can_move_i & ~finished;

    genvar stream;
    generate
        for (stream = 0; stream < STREAMS; stream = stream + 1) begin : streams
            reg [BITS-1:0] place_q;
            assign places[BITS*stream+:BITS] = place_q;
            assign finished[stream] = place_q == BOUNDS[32*(stream+1)+:BITS];
            always @(posedge clk_i)
                if (!runs_o) place_q <= BOUNDS[32*stream+:BITS];
                else if (moves_o[stream]) place_q <= place_q + 1'b1;
        end
    endgenerate

    reg [ADDRESS_BITS-1:0] address;
    reg [7:0] written;
    integer each;
    always @* begin
        address = at_q[ADDRESS_BITS-1:0];
        written = arrived;
        for (each = 0; each < STREAMS; each = each + 1)
            if (runs_o && turn_q[each]) address = places[BITS*each+:ADDRESS_BITS];
        for (each = 0; each < OUTPUTS; each = each + 1)
            if (runs_o && turn_q[INPUTS+each]) written = data_i[8*each+:8];
    end

    wire stores = state_q == RECEIVING && arrives && at_q < INPUT_BYTES[BITS-1:0];
    (* ram_style = RAM_STYLE *) reg [7:0] bytes[0:ALL_BYTES-1];
    always @(posedge clk_i)
        if (stores || |moves_o[STREAMS-1:INPUTS]) bytes[address] <= written;
        else data_o <= bytes[address];

    wire [127:0] identity = {56'd0, IDENTITY, IS_STREAM};
    wire is_last = state_q == SENDING_KIND ? kind_q == FAILURE :
                   at_q == (kind_q == RUN ? LAST_BYTE[BITS-1:0] : IDENTITY_BYTES[BITS-1:0] - 1'b1);
    wire [7:0] sent = state_q == SENDING_KIND ? kind_q : kind_q == RUN ? data_o : identity[8*at_q[3:0]+:8];
    wire taken;
    o2r_frame_transmitter #(.CLOCKS_A_BIT(CLOCKS_A_BIT)) transmitter (
        .clk_i(clk_i), .clear_i(clear_i), .valid_i(state_q == SENDING_KIND || state_q == SENDING),
        .data_i(sent), .last_i(is_last), .taken_o(taken), .line_o(line_o));

    wire asks_run = sound && kind_q == RUN && at_q == REQUEST_BYTES[BITS-1:0];
    wire asks_identity = sound && kind_q == IDENTIFY && at_q == CRC_BYTES[BITS-1:0];
    always @(posedge clk_i) begin
        moving_q <= runs_o && !moving_q;
        if (!runs_o) turn_q <= 1;
        else if (moving_q) turn_q <= {turn_q[STREAMS-2:0], turn_q[STREAMS-1]};
        case (state_q)
            AWAITING: begin
                kind_q <= arrived;
                at_q   <= 0;
                if (arrives) state_q <= RECEIVING;
            end
            RECEIVING: begin
                if (arrives && at_q <= REQUEST_BYTES[BITS-1:0]) at_q <= at_q + 1'b1;
                if (ended) begin
                    state_q <= asks_run ? RUNNING : SENDING_KIND;
                    at_q <= asks_run ? INPUT_BYTES[BITS-1:0] : 0;
                    if (!asks_run && !asks_identity) kind_q <= FAILURE;
                end
            end
            RUNNING: if (&finished[STREAMS-1:INPUTS]) state_q <= SENDING_KIND;
            default:
            if (taken) begin
                state_q <= is_last ? AWAITING : SENDING;
                if (state_q == SENDING) at_q <= at_q + 1'b1;
            end
        endcase
        if (clear_i) state_q <= AWAITING;
    end
endmodule
