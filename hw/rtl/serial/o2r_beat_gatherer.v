// Makes the beats of an AXI4-Stream from bytes, the lowest first. Give a byte only while ready_o.
module o2r_beat_gatherer #(
    parameter integer BYTES = 1
) (
    input  wire               clk_i,
    input  wire               clear_i,
    input  wire               valid_i,
    output wire               ready_o,
    input  wire [7:0]         data_i,
    output wire               tvalid_o,
    input  wire               tready_i,
    output reg  [8*BYTES-1:0] tdata_o
);
    localparam integer BITS = $clog2(BYTES + 1);

    reg [BITS-1:0] held_q;
    wire [8*BYTES+7:0] shifted = {data_i, tdata_o};
    wire unused_oldest = ^shifted[7:0];
    assign tvalid_o = held_q == BYTES[BITS-1:0];
    assign ready_o  = !tvalid_o;

    always @(posedge clk_i) begin
        if (valid_i) begin
            tdata_o <= shifted[8*BYTES+7:8];
            held_q  <= held_q + 1'b1;
        end
        if (tvalid_o && tready_i || clear_i) held_q <= 0;
    end
endmodule
