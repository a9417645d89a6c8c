// Sends the writer's bursts to external memory, to the scratchpad, or to both. Where external memory
// takes part it sets the pace and answers. The route changes only while no burst is outstanding.
module o2r_store_switch (
    input wire clk_i,
    input wire clear_i,
    input wire to_scratch_i,
    input wire to_outside_i,

    input  wire awvalid_i,
    output wire awready_o,
    input  wire wvalid_i,
    output wire wready_o,
    output wire bvalid_o,
    output wire failed_o,

    output wire outside_awvalid_o,
    input  wire outside_awready_i,
    output wire outside_wvalid_o,
    input  wire outside_wready_i,
    input  wire outside_bvalid_i,
    input  wire outside_failed_i,

    output wire scratch_awvalid_o,
    output wire scratch_wvalid_o,
    input  wire scratch_bvalid_i
);
    // External memory may take data before its address, so the scratchpad takes an address at once.
    reg waiting_q;
    always @(posedge clk_i) waiting_q <= awvalid_i && !awready_o && !clear_i;

    assign {outside_awvalid_o, outside_wvalid_o} = {awvalid_i, wvalid_i} & {2{to_outside_i}};
    assign {scratch_awvalid_o, scratch_wvalid_o} = {awvalid_i && !waiting_q, wvalid_i && wready_o} & {2{to_scratch_i}};
    assign {awready_o, wready_o, bvalid_o, failed_o} = to_outside_i ?
        {outside_awready_i, outside_wready_i, outside_bvalid_i, outside_failed_i} : {2'b11, scratch_bvalid_i, 1'b0};
endmodule
