// The bytes of each frame from a serial line, with its two of CRC. Then ended_o is high for a clock,
// and sound_o says whether the CRC was right.
`include "o2r_frames.vh"

module o2r_frame_receiver #(
    parameter integer CLOCKS_A_BIT = 12
) (
    input  wire       clk_i,
    input  wire       clear_i,
    input  wire       line_i,
    output reg        valid_o,
    output reg  [7:0] data_o,
    output reg        ended_o,
    output wire       sound_o
);
    `O2R_FRAMING

    wire arrives;
    wire [7:0] raw;
    o2r_uart_receiver #(.CLOCKS_A_BIT(CLOCKS_A_BIT)) uart (
        .clk_i(clk_i), .clear_i(clear_i), .line_i(line_i), .valid_o(arrives), .data_o(raw));

    reg escaped_q;
    reg [15:0] crc_q;
    assign sound_o = crc_q == 0;

    always @(posedge clk_i) begin
        valid_o <= arrives && raw != END && raw != ESCAPE;
        ended_o <= arrives && raw == END;
        data_o  <= !escaped_q ? raw : raw == ESCAPED_END ? END : raw == ESCAPED_ESCAPE ? ESCAPE : raw;
        if (arrives) escaped_q <= raw == ESCAPE;
        if (valid_o) crc_q <= crc_add(crc_q, data_o);
        if (ended_o || clear_i) crc_q <= CRC_START;
        if (clear_i) escaped_q <= 1'b0;
    end
endmodule
