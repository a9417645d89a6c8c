// Bytes to a serial line. One is taken on each clock at which valid_i and ready_o are both high.
module o2r_uart_transmitter #(
    parameter integer CLOCKS_A_BIT = 12
) (
    input  wire       clk_i,
    input  wire       clear_i,
    input  wire       valid_i,
    output wire       ready_o,
    input  wire [7:0] data_i,
    output wire       line_o
);
    localparam integer BITS = $clog2(CLOCKS_A_BIT);
    localparam integer WHOLE = CLOCKS_A_BIT - 1;

    reg [BITS-1:0] wait_q;
    reg [3:0] left_q;
    reg [8:0] inverted_q;  // so that the line is idle while a device's registers start at zero
    assign ready_o = left_q == 0;
    assign line_o  = !inverted_q[0];

    always @(posedge clk_i) begin
        wait_q <= ready_o || wait_q == 0 ? WHOLE[BITS-1:0] : wait_q - 1'b1;
        if (ready_o && valid_i) begin
            inverted_q <= {~data_i, 1'b1};
            left_q <= 10;
        end else if (!ready_o && wait_q == 0) begin
            inverted_q <= inverted_q >> 1;
            left_q <= left_q - 1'b1;
        end
        if (clear_i) begin
            inverted_q <= 0;
            left_q <= 0;
        end
    end
endmodule
