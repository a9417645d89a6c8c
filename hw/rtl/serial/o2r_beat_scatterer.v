// Gives the beats of an AXI4-Stream as bytes, the lowest first. Take a byte only while TVALID.
module o2r_beat_scatterer #(
    parameter integer BYTES = 1
) (
    input  wire               clk_i,
    input  wire               clear_i,
    output wire               tready_o,
    input  wire [8*BYTES-1:0] tdata_i,
    input  wire               take_i,
    output wire [7:0]         data_o
);
    localparam integer BITS = BYTES > 1 ? $clog2(BYTES) : 1, LAST = BYTES - 1;

    reg [BITS-1:0] next_q;
    assign data_o   = tdata_i[8*next_q+:8];
    assign tready_o = take_i && next_q == LAST[BITS-1:0];

    always @(posedge clk_i) begin
        if (take_i) next_q <= next_q + 1'b1;
        if (tready_o || clear_i) next_q <= 0;
    end
endmodule
