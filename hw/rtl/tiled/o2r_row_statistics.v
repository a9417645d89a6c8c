// Turns each row's total into its centre or its factor, and keeps those for the sweeps that follow.
// Rows come in order, from 0 after each setup. One that is cut into several tiles has its total so far
// in a RAM. ir/layers/norm.h is the twin. What a total gives is in place fourteen clocks after it.
`include "o2r_widths.vh"

module o2r_row_statistics (
    input wire clk_i,
    input wire clear_i,

    input wire                                setup_taken_i,
    input wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,
    input wire                                valid_i,
    input wire [     `O2R_ROW_TOTAL_BITS-1:0] total_i,

    // A row's numbers follow its number by a clock.
    input  wire                                 read_i,
    input  wire [$clog2(`O2R_FORMAT_ROWS)-1:0] row_i,
    output wire [      `O2R_ROW_VALUE_BITS-1:0] centre_o,
    output wire [     `O2R_ROW_FACTOR_BITS-1:0] factor_o,
    output wire [    `O2R_SETUP_SHIFT_BITS-1:0] shift_o
);
    localparam integer ROW_BITS = $clog2(`O2R_FORMAT_ROWS), TOTAL_BITS = `O2R_ROW_TOTAL_BITS;
    localparam integer VALUE_BITS = `O2R_ROW_VALUE_BITS, FACTOR_BITS = `O2R_ROW_FACTOR_BITS;
    localparam integer SHIFT_BITS = `O2R_SETUP_SHIFT_BITS, WIDE_SHIFT_BITS = `O2R_SETUP_ROW_SHIFT_BITS + 1;
    localparam integer FRACTION_BITS = 17, CENTRE_STAGE = 6, FACTOR_STAGE = 12;
    localparam signed [WIDE_SHIFT_BITS-1:0] MOST_SHIFT = 25;
    localparam signed [FACTOR_BITS-1:0] MOST_FACTOR = {1'b0, {(FACTOR_BITS - 1) {1'b1}}};

    `O2R_REQUIRE(TOTAL_BITS == 64, a_total_must_have_64_bits)

    wire [`O2R_SETUP_SWEEP_BITS-1:0] sweep = setup_i[`O2R_SETUP_SWEEP];
    wire [`O2R_SETUP_ROW_SHIFT_BITS-1:0] layer_shift = setup_i[`O2R_SETUP_ROW_SHIFT];

    reg maximum_q, centring_q, squares_q;
    always @(posedge clk_i) begin
        maximum_q  <= sweep == `O2R_SWEEP_MAXIMUM;
        centring_q <= sweep == `O2R_SWEEP_MAXIMUM || sweep == `O2R_SWEEP_MEAN;
        squares_q  <= sweep == `O2R_SWEEP_SQUARES;
    end

    // Stage 0 is a clock after the total, which gives the RAM's word a register before it is compared.
    wire [FACTOR_STAGE:0] valid;
    wire arriving;
    o2r_valid_delay #(FACTOR_STAGE + 1) total_valid (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(valid_i),
        .valid_o({valid, arriving})
    );

    reg [ROW_BITS-1:0] read_row_q, kept_row_q, done_row_q;
    wire done = centring_q ? valid[CENTRE_STAGE] : valid[FACTOR_STAGE];
    always @(posedge clk_i) begin
        if (arriving) read_row_q <= read_row_q + 1'b1;
        if (valid[3]) kept_row_q <= kept_row_q + 1'b1;
        if (done) done_row_q <= done_row_q + 1'b1;
        if (setup_taken_i) {read_row_q, kept_row_q, done_row_q} <= 0;
    end

    function [5:0] leading_one(input [TOTAL_BITS-1:0] value);
        reg [7:0] top;
        integer i;
        begin
            leading_one = 0;
            for (i = 0; i < 8; i = i + 1) if (value[8*i+:8] != 0) leading_one[5:3] = i[2:0];
            top = value[{leading_one[5:3], 3'b0}+:8];
            for (i = 0; i < 8; i = i + 1) if (top[i]) leading_one[2:0] = i[2:0];
        end
    endfunction

    wire [TOTAL_BITS-1:0] kept;
    reg [TOTAL_BITS-1:0] total_q0, kept_q1, total_q1, total_q2, earlier_q2, total_q3, size_q4, size_q5;
    reg [5:0] lead_q5, lead_q6;
    reg [VALUE_BITS-1:0] shifted_q6;

    // Of two maxima the loser is zeroed, so one adder serves all sweeps.
    wire continues = setup_i[`O2R_SETUP_ROW_CONTINUES];
    wire kept_wins = continues && $signed(kept_q1[VALUE_BITS-1:0]) > $signed(total_q1[VALUE_BITS-1:0]);
    wire [TOTAL_BITS+FRACTION_BITS-1:0] shifted = $signed({size_q5, {FRACTION_BITS{1'b0}}}) >>> lead_q5;

    always @(posedge clk_i) begin
        if (arriving) total_q0 <= total_i;
        if (valid[0]) {total_q1, kept_q1} <= {total_q0, kept};
        if (valid[1]) begin
            total_q2   <= maximum_q && kept_wins ? 0 : total_q1;
            earlier_q2 <= maximum_q && !kept_wins ? 0 : continues ? kept_q1 : {setup_i[`O2R_SETUP_ROW_START_HIGH], setup_i[`O2R_SETUP_ROW_START_LOW]};
        end
        if (valid[2]) total_q3 <= total_q2 + earlier_q2;
        if (valid[3]) size_q4 <= total_q3 ^ {TOTAL_BITS{total_q3[TOTAL_BITS-1] && !centring_q}};
        if (valid[4]) {size_q5, lead_q5} <= {size_q4, centring_q ? layer_shift[5:0] + FRACTION_BITS[5:0] : leading_one(size_q4)};
        if (valid[5]) {shifted_q6, lead_q6} <= {shifted[VALUE_BITS-1:0], lead_q5};
    end

    wire signed [FACTOR_BITS-1:0] inverse;
    wire signed [WIDE_SHIFT_BITS-1:0] wanted_shift;
    wire negative;

    o2r_row_inverter inverter (
        .clk_i     (clk_i),
        .valid_i   (valid[9:6]),
        .curve_i   ({squares_q, squares_q && lead_q6[0]}),
        .fraction_i(shifted_q6[FRACTION_BITS-1:0]),
        .gain_i    (setup_i[`O2R_SETUP_ROW_GAIN]),
        .factor_o  (inverse)
    );
    o2r_delay #(WIDE_SHIFT_BITS, 3) exponent (
        .clk_i (clk_i),
        .data_i({layer_shift[WIDE_SHIFT_BITS-2], layer_shift} + `O2R_ZERO_EXTEND(lead_q6 >> squares_q, 6, WIDE_SHIFT_BITS)),
        .data_o(wanted_shift)
    );
    o2r_delay #(1, 8) sign (
        .clk_i (clk_i),
        .data_i(total_q3[TOTAL_BITS-1]),
        .data_o(negative)
    );

    // A shift that is too long shortens the factor instead, and a negative one saturates it.
    wire [WIDE_SHIFT_BITS-1:0] excess = wanted_shift - MOST_SHIFT;
    reg signed [FACTOR_BITS-1:0] factor_q11, factor_q12;
    reg [SHIFT_BITS-1:0] shift_q10, shift_q11, shift_q12, excess_q10;
    reg saturates_q10;

    always @(posedge clk_i) begin
        saturates_q10 <= wanted_shift < 0;
        shift_q10     <= wanted_shift < 0 ? 0 : wanted_shift > MOST_SHIFT ? MOST_SHIFT[SHIFT_BITS-1:0] : wanted_shift[SHIFT_BITS-1:0];
        excess_q10    <= wanted_shift <= MOST_SHIFT ? 0 : excess[SHIFT_BITS-1:0] | {SHIFT_BITS{|excess[WIDE_SHIFT_BITS-1:SHIFT_BITS]}};
        factor_q11    <= !saturates_q10 ? inverse >>> excess_q10 : inverse < 0 ? -MOST_FACTOR : MOST_FACTOR;
        factor_q12    <= negative ? -factor_q11 : factor_q11;
        {shift_q12, shift_q11} <= {shift_q11, shift_q10};
    end

    o2r_ram #(
        .WIDTH(TOTAL_BITS),
        .DEPTH(`O2R_FORMAT_ROWS)
    ) totals (
        .clk_i          (clk_i),
        .write_i        (valid[3]),
        .write_address_i(kept_row_q),
        .write_data_i   (total_q3),
        .read_i         (arriving),
        .read_address_i (read_row_q),
        .read_data_o    (kept)
    );
    o2r_ram #(
        .WIDTH(VALUE_BITS),
        .DEPTH(`O2R_FORMAT_ROWS)
    ) centres (
        .clk_i          (clk_i),
        .write_i        (done && centring_q),
        .write_address_i(done_row_q),
        .write_data_i   (shifted_q6),
        .read_i         (read_i),
        .read_address_i (row_i),
        .read_data_o    (centre_o)
    );
    o2r_ram #(
        .WIDTH(FACTOR_BITS + SHIFT_BITS),
        .DEPTH(`O2R_FORMAT_ROWS)
    ) factors (
        .clk_i          (clk_i),
        .write_i        (done && !centring_q),
        .write_address_i(done_row_q),
        .write_data_i   ({factor_q12, shift_q12}),
        .read_i         (read_i),
        .read_address_i (row_i),
        .read_data_o    ({factor_o, shift_o})
    );

    `O2R_ASSERTIONS("o2r_row_statistics", clear_i)
    `O2R_ASSERT(!setup_taken_i || valid == 0, "a setup changed under totals in flight")

    wire unused = &{setup_i, shifted};
endmodule
