// One lane of the row unit: a value, less its row's centre, times its row's factor or times itself.
// ir/layers/norm.h is its twin. The product follows the value by three clocks.
`include "o2r_widths.vh"

module o2r_row_lane #(
    parameter integer NARROW_DSPS = 0
) (
    input wire       clk_i,
    input wire [2:0] valid_i,  // it only saves switching

    input wire [`O2R_ROW_VALUE_BITS-1:0] value_i,
    input wire                           dropped_i,  // the value gives way to one below all others
    input wire [`O2R_ROW_VALUE_BITS-1:0] centre_i,

    // These come a clock after the value.
    input wire                            silent_i,  // the product is zero
    input wire                            square_i,
    input wire [`O2R_ROW_FACTOR_BITS-1:0] factor_i,

    output wire [`O2R_ROW_PRODUCT_BITS-1:0] product_o
);
    `O2R_REQUIRE(`O2R_ROW_VALUE_BITS > `O2R_ROW_FACTOR_BITS, a_value_must_be_wider_than_a_factor)

    localparam integer BITS = `O2R_ROW_VALUE_BITS;
    localparam [BITS-1:0] DROPPED = {2'b11, {(BITS - 2) {1'b0}}};

    reg [BITS-1:0] centred_q1;
    always @(posedge clk_i) if (valid_i[0]) centred_q1 <= (dropped_i ? DROPPED : value_i) - centre_i;

    // A square's second factor is the value's upper bits. A one in their last place stands for the rest.
    wire [`O2R_ROW_FACTOR_BITS-1:0] upper = {centred_q1[BITS-2-:`O2R_ROW_FACTOR_BITS-1], 1'b1};

    o2r_product #(BITS, `O2R_ROW_FACTOR_BITS, NARROW_DSPS) scale (
        .clk_i    (clk_i),
        .enable_i (valid_i[2:1]),
        .wide_i   (centred_q1),
        .other_i  (silent_i ? {`O2R_ROW_FACTOR_BITS{1'b0}} : square_i ? upper : factor_i),
        .product_o(product_o)
    );
endmodule
