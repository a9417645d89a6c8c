// For each of LANES lanes, the sum or the maximum of TERMS unsigned numbers. A sum grows by a bit at
// each level, up to OUT_BITS, where it wraps. Bit l of CUTS puts a register before level l.
`include "o2r_checks.vh"

module o2r_stream_tree #(
    parameter integer LANES    = 1,
    parameter integer TERMS    = 2,
    parameter integer BITS     = 8,
    parameter integer OUT_BITS = 9,
    parameter integer MAXIMUM  = 0,
    parameter integer CUTS     = 0
) (
    input  wire                        clk_i,
    input  wire                        clear_i,
    input  wire                        valid_i,
    input  wire [LANES*TERMS*BITS-1:0] data_i,
    output wire                        valid_o,
    output reg  [  LANES*OUT_BITS-1:0] data_o
);
    `O2R_REQUIRE(LANES >= 1 && TERMS >= 1, LANES_and_TERMS_must_be_positive)

    localparam integer LEVELS = $clog2(TERMS);

    function integer bits_after(input integer levels);
        bits_after = MAXIMUM != 0 || levels == 0 ? BITS : BITS + levels < OUT_BITS ? BITS + levels : OUT_BITS;
    endfunction

    // Operands are zero-extended or cut to the result's width.
    /* verilator lint_off WIDTH */
    genvar l;
    generate
        for (l = 0; l <= LEVELS; l = l + 1) begin : level
            localparam integer COUNT = (TERMS - 1 >> l) + 1, WIDE = bits_after(l);
            wire valid;
            reg [LANES*COUNT*WIDE-1:0] values;
            if (l == 0) begin : leaves
                wire unused = clk_i | clear_i;
                assign valid = valid_i;
                always @* values = data_i;
            end else begin : pairs
                localparam integer BELOW = (TERMS - 1 >> l - 1) + 1, NARROW = bits_after(l - 1);
                wire [LANES*BELOW*NARROW-1:0] below;
                o2r_stream_pipe #(.WIDTH(LANES * BELOW * NARROW), .CYCLES(CUTS >> l - 1 & 1)) cut (
                    .clk_i(clk_i), .clear_i(clear_i), .valid_i(level[l-1].valid), .data_i(level[l-1].values),
                    .valid_o(valid), .data_o(below));
                reg [NARROW-1:0] left, right;
                integer lane, n;
                always @*
                    for (lane = 0; lane < LANES; lane = lane + 1)
                        for (n = 0; n < COUNT; n = n + 1) begin
                            left = below[(lane*BELOW+2*n)*NARROW+:NARROW];
                            right = 2 * n + 1 < BELOW ? below[(lane*BELOW+2*n+(2*n+1<BELOW))*NARROW+:NARROW] : {NARROW{1'b0}};
                            if (MAXIMUM != 0) values[(lane*COUNT+n)*WIDE+:WIDE] = left > right ? left : right;
                            else values[(lane*COUNT+n)*WIDE+:WIDE] = left + right;
                        end
            end
        end
    endgenerate

    localparam integer ROOT_BITS = bits_after(LEVELS);
    integer root;
    always @*
        for (root = 0; root < LANES; root = root + 1)
            data_o[root*OUT_BITS+:OUT_BITS] = level[LEVELS].values[root*ROOT_BITS+:ROOT_BITS];
    /* verilator lint_on WIDTH */
    assign valid_o = level[LEVELS].valid;
endmodule
