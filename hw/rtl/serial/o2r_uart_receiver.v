// Bytes from a serial line: eight bits, no parity, one stop bit. Each is judged at its middle.
`include "o2r_checks.vh"

module o2r_uart_receiver #(
    parameter integer CLOCKS_A_BIT = 12
) (
    input  wire       clk_i,
    input  wire       clear_i,
    input  wire       line_i,
    output reg        valid_o,
    output wire [7:0] data_o
);
    `O2R_REQUIRE(CLOCKS_A_BIT >= 8, CLOCKS_A_BIT_must_be_at_least_8)

    localparam integer BITS = $clog2(CLOCKS_A_BIT);
    localparam integer WHOLE = CLOCKS_A_BIT - 1, HALF = CLOCKS_A_BIT / 2 - 1;

    reg [1:0] line_q;  // the line belongs to no clock
    reg [BITS-1:0] wait_q;
    reg [3:0] left_q;  // bits, with the start and the stop
    reg [8:0] bits_q;
    wire level = line_q[1];
    wire unused_stop = bits_q[8];
    assign data_o = bits_q[7:0];

    always @(posedge clk_i) begin
        line_q  <= {line_q[0], line_i};
        valid_o <= 1'b0;
        wait_q  <= wait_q - 1'b1;
        if (left_q == 0) begin
            wait_q <= HALF[BITS-1:0];
            if (!level) left_q <= 10;
        end else if (wait_q == 0) begin
            wait_q  <= WHOLE[BITS-1:0];
            bits_q  <= {level, bits_q[8:1]};
            left_q  <= left_q == 10 && level ? 4'd0 : left_q - 1'b1;  // a glitch is no start bit
            valid_o <= left_q == 1 && level;
        end
        if (clear_i) left_q <= 0;
    end
endmodule
