// One lane of table_lookup() in ir/layers/requantize.h, in five clocks. Even and odd knots have a RAM
// each, so both ends of a segment are read at once. One bank loads while the other is in use.
`include "o2r_checks.vh"

module o2r_table #(
    parameter integer ACTIVATION_BITS = 16
) (
    input wire clk_i,

    input wire        write_i,
    input wire [ 9:0] write_pair_i,   // bank, then pair
    input wire [31:0] write_knots_i,

    input wire        use_table_i,  // otherwise the value passes through
    input wire        narrow_i,     // only the low byte counts, and it is that of an 8-bit table
    input wire        bank_i,
    input wire [ 4:0] valid_i,
    input wire [15:0] value_i,

    output reg [ACTIVATION_BITS-1:0] result_o
);
    localparam integer SHIFT = 22 - ACTIVATION_BITS, NARROW_SHIFT = 22 - 8;

    `O2R_REQUIRE(`O2R_WITHIN(ACTIVATION_BITS, 2, 16), ACTIVATION_BITS_must_be_from_2_to_16)

    wire [9:0] index = {!value_i[15], value_i[14:6]};
    wire [15:0] even_knot, odd_knot;

    o2r_ram #(
        .WIDTH(16),
        .DEPTH(1024)
    ) even_knots (
        .clk_i          (clk_i),
        .write_i        (write_i),
        .write_address_i(write_pair_i),
        .write_data_i   (write_knots_i[15:0]),
        .read_i         (valid_i[0]),
        .read_address_i ({bank_i, index[9:1] + {8'b0, index[0]}}),
        .read_data_o    (even_knot)
    );

    o2r_ram #(
        .WIDTH(16),
        .DEPTH(1024)
    ) odd_knots (
        .clk_i          (clk_i),
        .write_i        (write_i),
        .write_address_i(write_pair_i),
        .write_data_i   (write_knots_i[31:16]),
        .read_i         (valid_i[0]),
        .read_address_i ({bank_i, index[9:1]}),
        .read_data_o    (odd_knot)
    );

    reg [15:0] value_q1, value_q2, value_q3, left_q2, right_q2, left_q3;
    reg signed [16:0] rise_q3;
    reg [21:0] base_q4;
    reg signed [23:0] climb_q4;
    reg [ACTIVATION_BITS-1:0] value_q4;
    wire [21:0] interpolated = base_q4 + climb_q4[21:0];
    wire [21:0] shifted = interpolated >> SHIFT;
    wire [21:0] looked_up = {shifted[21:8], narrow_i ? interpolated[21:NARROW_SHIFT] : shifted[7:0]};

    always @(posedge clk_i) begin
        if (valid_i[0]) value_q1 <= value_i;
        if (valid_i[1]) begin
            value_q2 <= value_q1;
            {left_q2, right_q2} <= value_q1[6] ? {odd_knot, even_knot} : {even_knot, odd_knot};
        end
        if (valid_i[2]) begin
            {value_q3, left_q3} <= {value_q2, left_q2};
            rise_q3 <= {right_q2[15], right_q2} - {left_q2[15], left_q2};
        end
        if (valid_i[3]) begin
            value_q4 <= value_q3[ACTIVATION_BITS-1:0];
            base_q4  <= {left_q3, 6'b0} + (narrow_i ? 22'd1 << (NARROW_SHIFT - 1) : 22'd1 << (SHIFT - 1));
            climb_q4 <= rise_q3 * $signed({1'b0, value_q3[5:0]});
        end
        if (valid_i[4]) result_o <= use_table_i ? looked_up[ACTIVATION_BITS-1:0] : value_q4;
    end

    wire unused = &{looked_up, climb_q4, value_q3};
endmodule
