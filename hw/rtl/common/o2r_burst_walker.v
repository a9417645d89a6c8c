// Walks a transfer descriptor's runs, once what it waits for has finished, and cuts them at
// multiples of the burst size. That also keeps bursts within 4 KiB.
//
// With STREAM_ELEMENTS set, places run on from one descriptor to the next, and a burst waits until
// it would not pass stream_limit_i.
`include "o2r_interface.vh"

module o2r_burst_walker #(
    parameter integer BURST_ELEMENTS  = 128,
    parameter integer STREAM_ELEMENTS = 0
) (
    input wire clk_i,
    input wire clear_i,

    input  wire                                 valid_i,
    input  wire [`O2R_FORMAT_TRANSFER_BITS-1:0] descriptor_i,
    output wire                                 take_o,
    input  wire [                         21:0] computed_i,
    input  wire [                         21:0] stored_i,
    input  wire [                         19:0] stream_limit_i,

    output wire        burst_valid_o,
    input  wire        burst_taken_i,
    output reg  [30:0] burst_address_o,
    output wire [11:0] burst_count_o,
    output reg  [19:0] burst_place_o,
    output wire        burst_last_o
);
    localparam integer BURST_BITS = $clog2(BURST_ELEMENTS);
    localparam STREAM = STREAM_ELEMENTS != 0;
    localparam integer ROOM_BITS = $clog2(STREAM ? STREAM_ELEMENTS : BURST_ELEMENTS) + 1;
    localparam [1:0] IDLE = 0, START = 1, MEASURE = 2, OFFER = 3;

    reg [1:0] state_q;
    reg [30:0] run_address_q;
    reg [19:0] run_place_q, left_q;
    reg [`O2R_TRANSFER_LAST_INNER_BITS-1:0] inner_q, outer_q;
    reg [BURST_BITS:0] count_q;
    reg [ROOM_BITS-1:0] room_q;
    reg run_ends_q, inner_ends_q, outer_ends_q;

    wire [BURST_BITS:0] to_boundary = BURST_ELEMENTS[BURST_BITS:0] - {1'b0, burst_address_o[BURST_BITS-1:0]};
    wire run_ends = left_q <= {{(19 - BURST_BITS) {1'b0}}, to_boundary};
    wire [19:0] count = {{(19 - BURST_BITS) {1'b0}}, count_q};

    wire starting = state_q == START;
    wire new_run = starting || run_ends_q;
    wire [30:0] next_address = starting ? descriptor_i[`O2R_TRANSFER_ADDRESS] :
        run_address_q + (inner_ends_q ? descriptor_i[`O2R_TRANSFER_OUTER_JUMP] : {6'b0, descriptor_i[`O2R_TRANSFER_INNER_JUMP]});
    wire [19:0] next_place = starting ? descriptor_i[`O2R_TRANSFER_PLACE] :
        run_place_q + (inner_ends_q ? descriptor_i[`O2R_TRANSFER_PLACE_OUTER_JUMP] : descriptor_i[`O2R_TRANSFER_PLACE_INNER_JUMP]);

    assign burst_valid_o = state_q == OFFER && (!STREAM || room_q >= count[ROOM_BITS-1:0]);
    assign burst_count_o = count[11:0];
    assign burst_last_o  = run_ends_q && inner_ends_q && outer_ends_q;
    assign take_o        = burst_taken_i && burst_last_o;

    always @(posedge clk_i) begin
        room_q <= stream_limit_i[ROOM_BITS-1:0] - burst_place_o[ROOM_BITS-1:0];

        case (state_q)
            IDLE:
            if (valid_i && computed_i >= descriptor_i[`O2R_TRANSFER_AFTER_COMPUTE] &&
                stored_i >= descriptor_i[`O2R_TRANSFER_AFTER_STORE])
                state_q <= START;
            START: state_q <= MEASURE;
            MEASURE: begin
                count_q      <= run_ends ? left_q[BURST_BITS:0] : to_boundary;
                run_ends_q   <= run_ends;
                inner_ends_q <= inner_q == descriptor_i[`O2R_TRANSFER_LAST_INNER];
                outer_ends_q <= outer_q == descriptor_i[`O2R_TRANSFER_LAST_OUTER];
                state_q      <= OFFER;
            end
            OFFER: if (burst_taken_i) state_q <= burst_last_o ? IDLE : MEASURE;
        endcase

        // burst_taken_i comes late in the clock, so it enables registers and selects nothing.
        if (starting || burst_taken_i) begin
            burst_address_o <= new_run ? next_address : {burst_address_o[30:BURST_BITS] + 1'b1, {BURST_BITS{1'b0}}};
            left_q          <= new_run ? descriptor_i[`O2R_TRANSFER_RUN] : left_q - count;
            if (!STREAM || !starting) burst_place_o <= new_run && !STREAM ? next_place : burst_place_o + count;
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

    wire unused = &{descriptor_i, stream_limit_i};
endmodule
