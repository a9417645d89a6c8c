// Sends bytes as a frame, which last_i ends. A byte stays on offer until taken_o, and the next is not
// looked at for the time of a whole byte on the line.
`include "o2r_frames.vh"

module o2r_frame_transmitter #(
    parameter integer CLOCKS_A_BIT = 12
) (
    input  wire       clk_i,
    input  wire       clear_i,
    input  wire       valid_i,
    input  wire [7:0] data_i,
    input  wire       last_i,
    output wire       taken_o,
    output wire       line_o
);
    `O2R_FRAMING

    localparam [2:0] OPENING = 0, BODY = 1, CRC_HIGH = 2, CLOSING = 4;  // 3 is the CRC's low byte

    reg [2:0] part_q;
    reg escaped_q;
    reg [15:0] crc_q;

    wire is_mark = part_q == OPENING || part_q == CLOSING;
    wire [7:0] plain = part_q == BODY ? data_i : part_q == CRC_HIGH ? crc_q[15:8] : crc_q[7:0];
    wire escapes = !is_mark && !escaped_q && (plain == END || plain == ESCAPE);
    wire [7:0] raw = is_mark ? END : escapes ? ESCAPE :
                     !escaped_q ? plain : plain == END ? ESCAPED_END : ESCAPED_ESCAPE;
    wire offers = valid_i || part_q > BODY;
    wire ready;
    o2r_uart_transmitter #(.CLOCKS_A_BIT(CLOCKS_A_BIT)) uart (
        .clk_i(clk_i), .clear_i(clear_i), .valid_i(offers), .ready_o(ready), .data_i(raw), .line_o(line_o));

    wire advances = offers && ready && !escapes;
    assign taken_o = advances && part_q == BODY;

    always @(posedge clk_i) begin
        if (offers && ready) escaped_q <= escapes;
        if (advances && (part_q != BODY || last_i)) part_q <= part_q == CLOSING ? OPENING : part_q + 1'b1;
        if (taken_o) crc_q <= crc_add(crc_q, data_i);
        if (part_q == OPENING) crc_q <= CRC_START;
        if (clear_i) begin
            part_q <= OPENING;
            escaped_q <= 1'b0;
        end
    end
endmodule
