// From a mantissa to its reciprocal or its inverse square root, times a gain, in four clocks:
// norm_inverse() in ir/layers/norm.h. Each octave of the argument has 64 straight segments.
`include "o2r_widths.vh"

module o2r_row_inverter (
    input wire       clk_i,
    input wire [3:0] valid_i,  // it only saves switching

    input wire [                    1:0] curve_i,     // 0: 1 / x, 2: 1 / sqrt(x), 3: 1 / sqrt(2 x)
    input wire [                   16:0] fraction_i,  // x is 1 and this
    input wire signed [`O2R_ROW_FACTOR_BITS-1:0] gain_i,

    output wire [`O2R_ROW_FACTOR_BITS-1:0] factor_o
);
    `O2R_REQUIRE(`O2R_ROW_FACTOR_BITS == 18, ROW_FACTOR_BITS_must_be_18)

    localparam integer SEGMENTS = 64, WITHIN_BITS = 11, ONE_BITS = 17;

    // The largest number that is at most 2^ONE_BITS times the curve at x = at / SEGMENTS.
    function [ONE_BITS:0] knot(input [1:0] curve, input [7:0] at);
        reg [47:0] trial, found;
        integer i;
        begin
            found = 0;
            for (i = ONE_BITS; i >= 0; i = i - 1) begin
                trial = found | 48'd1 << i;
                if (curve[1] ? (trial * trial * at) << curve[0] <= 48'd1 << 40 : trial * at <= 48'd1 << 23) found = trial;
            end
            knot = found[ONE_BITS:0];
        end
    endfunction

    wire [ONE_BITS+WITHIN_BITS:0] segments[0:4*SEGMENTS-1];

    genvar n;
    generate
        for (n = 0; n < 4 * SEGMENTS; n = n + 1) begin : segment
            localparam [7:0] NUMBER = n;
            localparam [ONE_BITS:0] LEFT = knot(NUMBER[7:6], {2'b01, NUMBER[5:0]});
            localparam [ONE_BITS:0] FALL = LEFT - knot(NUMBER[7:6], {2'b01, NUMBER[5:0]} + 8'd1);
            assign segments[n] = {LEFT, FALL[WITHIN_BITS-1:0]};
        end
    endgenerate

    reg [ONE_BITS:0] left_q1, left_q2;
    reg signed [ONE_BITS:0] inverse_q3;
    reg [WITHIN_BITS-1:0] fall_q1, within_q1;
    reg [2*WITHIN_BITS-1:0] fallen_q2;
    reg signed [ONE_BITS+`O2R_ROW_FACTOR_BITS:0] product_q4;

    always @(posedge clk_i) begin
        if (valid_i[0]) {left_q1, fall_q1, within_q1} <= {segments[{curve_i, fraction_i[16:WITHIN_BITS]}], fraction_i[WITHIN_BITS-1:0]};
        if (valid_i[1]) begin
            left_q2   <= left_q1;
            fallen_q2 <= fall_q1 * within_q1;
        end
        // One less than the difference, which leaves room for a sign.
        if (valid_i[2]) inverse_q3 <= left_q2 + ~`O2R_ZERO_EXTEND(fallen_q2[WITHIN_BITS+:WITHIN_BITS], WITHIN_BITS, ONE_BITS + 1);
        if (valid_i[3]) product_q4 <= inverse_q3 * gain_i;
    end
    assign factor_o = product_q4[ONE_BITS+:`O2R_ROW_FACTOR_BITS];

    wire unused = &{fallen_q2, product_q4};
endmodule
