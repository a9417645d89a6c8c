// The one checker that every module uses: rules for its parameters, which hold in every tool, and
// assertions, which exist in simulation only.
`ifndef O2R_CHECKS_VH
`define O2R_CHECKS_VH

`define O2R_WITHIN(value, least, most) ((value) >= (least) && (value) <= (most))
`define O2R_POWER_OF_TWO(value) ((value) > 0 && ((value) & ((value) - 1)) == 0)

// Verilog-2005 cannot raise an error during elaboration. So a broken rule asks for a module that
// does not exist, and every tool stops with that module's name, which states the rule.
`define O2R_REQUIRE(condition, rule) \
    generate if (!(condition)) begin : rule rule broken (); end endgenerate

`ifdef SYNTHESIS
`define O2R_ASSERTIONS(owner, clearing)
`define O2R_ASSERT(condition, complaint)
`define O2R_ASSERT_HELD(label, offered, taken, bits, payload, complaint)
`else

// Comes before a module's assertions, which are judged on the rising edges of its clk_i. Registers
// power up with any value, so they are judged only once `clearing` has come and gone.
`define O2R_ASSERTIONS(owner, clearing) \
    localparam ASSERTING_MODULE = owner; \
    reg was_cleared_q; \
    initial was_cleared_q = 1'b0; \
    always @(posedge clk_i) if (clearing) was_cleared_q <= 1'b1; \
    wire asserting = was_cleared_q && !(clearing);

// `onnx2rtl sim` knows a failure by the first two words of this line.
`define O2R_ASSERT(condition, complaint) \
    always @(posedge clk_i) \
        if (!(condition) && asserting) begin \
            $display("Assertion failed in %0s: %0s (%m)", ASSERTING_MODULE, complaint); \
            $stop; \
        end

// The rule of every handshake: what is offered stays offered, and unchanged, until it is taken.
`define O2R_ASSERT_HELD(label, offered, taken, bits, payload, complaint) \
    generate if (1) begin : label \
        reg waiting_q; \
        reg [(bits)-1:0] held_q; \
        always @(posedge clk_i) begin \
            waiting_q <= 1'b0; \
            if ((offered) && !(taken) && asserting) begin \
                waiting_q <= 1'b1; \
                held_q <= payload; \
            end \
        end \
        `O2R_ASSERT(!waiting_q || (offered) && held_q == (payload), complaint) \
    end endgenerate

`endif
`endif
