// Pushes into an o2r_fifo without end: first before any clear, then during one, and then in earnest.
module fifo_misuse_bench #(
    parameter integer SEED = 1
);
    `include "bench.vh"
    reg clear = 0;

    o2r_fifo #(8, 4) fifo (
        .clk_i  (clk),
        .clear_i(clear),
        .push_i (1'b1),
        .data_i (8'd0),
        .full_o (),
        .pop_i  (1'b0),
        .valid_o(),
        .data_o ()
    );

    initial begin
        {fifo.head_q, fifo.tail_q} = {3'd0, 3'd4};  // it powers up full
        repeat (8) @(negedge clk);
        clear = 1;
        @(negedge clk) clear = 0;
        repeat (4) @(negedge clk);
        $display("full");
        @(negedge clk) pass;
    end
endmodule
