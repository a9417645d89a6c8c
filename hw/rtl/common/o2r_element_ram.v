// A circular buffer that reads and writes runs of elements starting at any element address.
//
// Rows of LANES elements are dealt round the banks, so the two rows that a run straddles are in
// different banks. With TAPS = 2 an aligned read also fetches the row tap_rows_i further on, provided
// that tap_rows_i is odd. With TAPS = 3, which takes four banks, it fetches the one twice as far too.
// An unaligned read needs tap_rows_i = 1. Data follows its address by 4 clocks, and sees writes made
// a clock before it.
`include "o2r_checks.vh"
`include "o2r_numbers.vh"

module o2r_element_ram #(
    parameter integer WIDTH       = 16,
    parameter integer LANES       = 8,
    parameter integer WRITE_LANES = 8,
    parameter integer ELEMENTS    = 1024,
    parameter integer TAPS        = 1,
    parameter integer ULTRA       = 0      // in UltraRAM
) (
    input  wire                              clk_i,
    input  wire                              clear_i,          // only silences the assertions
    input  wire                              write_i,
    input  wire [      $clog2(ELEMENTS)-1:0] write_address_i,
    input  wire [           WRITE_LANES-1:0] write_mask_i,
    input  wire [     WRITE_LANES*WIDTH-1:0] write_data_i,
    input  wire                              read_i,
    input  wire [      $clog2(ELEMENTS)-1:0] read_address_i,
    input  wire [$clog2(ELEMENTS/LANES)-1:0] tap_rows_i,
    output wire [      TAPS*LANES*WIDTH-1:0] read_data_o
);
    localparam integer BANKS = TAPS == 3 ? 4 : 2;
    localparam integer BANK_BITS = $clog2(BANKS);
    localparam integer LANE_BITS = $clog2(LANES);
    localparam integer ROW_BITS = $clog2(ELEMENTS / LANES);
    localparam integer DEPTH_BITS = ROW_BITS - BANK_BITS;
    localparam integer ROW_WIDTH = LANES * WIDTH;
    localparam integer WRITE_WIDTH = WRITE_LANES * WIDTH;

    `O2R_REQUIRE(WIDTH > 0, WIDTH_must_be_positive)
    `O2R_REQUIRE(`O2R_WITHIN(ULTRA, 0, 1), ULTRA_must_be_0_or_1)
    `O2R_REQUIRE(`O2R_WITHIN(TAPS, 1, 3), TAPS_must_be_from_1_to_3)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(LANES), LANES_must_be_a_power_of_two)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(WRITE_LANES) && `O2R_WITHIN(WRITE_LANES, 2, LANES),
                 WRITE_LANES_must_be_a_power_of_two_from_2_to_LANES)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(ELEMENTS) && DEPTH_BITS > 0,
                 ELEMENTS_must_be_a_power_of_two_that_gives_each_bank_two_rows)

    wire [ROW_BITS-1:0] write_row = write_address_i[LANE_BITS+:ROW_BITS];
    wire [ROW_BITS-1:0] write_row_after = write_row + 1'b1;
    wire [$clog2(WRITE_LANES)-1:0] write_turn = -write_address_i[$clog2(WRITE_LANES)-1:0];
    wire [2*LANES-1:0] write_lanes =
        {{(2 * LANES - WRITE_LANES) {1'b0}}, write_mask_i} << write_address_i[LANE_BITS-1:0];
    wire [WRITE_WIDTH-1:0] write_data;
    reg write_q;

    always @(posedge clk_i) write_q <= write_i;

    o2r_rotator #(
        .WIDTH(WIDTH),
        .LANES(WRITE_LANES)
    ) write_rotator (
        .clk_i   (clk_i),
        .enable_i(write_i),
        .turn_i  (write_turn),
        .data_i  (write_data_i),
        .data_o  (write_data)
    );

    wire [ROW_BITS-1:0] row0 = read_address_i[LANE_BITS+:ROW_BITS];
    wire [ROW_BITS-1:0] row1 = row0 + tap_rows_i;
    wire [ROW_BITS-1:0] row2 = row0 + (tap_rows_i << 1);
    reg [3:1] read_q;
    reg [BANK_BITS-1:0] bank0_q1, bank0_q2, bank0_q3, bank1_q1, bank1_q2, bank1_q3;
    reg [LANE_BITS-1:0] turn_q1, turn_q2, turn_q3;

    always @(posedge clk_i) begin
        read_q <= {read_q[2:1], read_i};
        {bank0_q3, bank0_q2, bank0_q1} <= {bank0_q2, bank0_q1, row0[BANK_BITS-1:0]};
        {bank1_q3, bank1_q2, bank1_q1} <= {bank1_q2, bank1_q1, row1[BANK_BITS-1:0]};
        {turn_q3, turn_q2, turn_q1} <= {turn_q2, turn_q1, read_address_i[LANE_BITS-1:0]};
    end

    wire [ROW_WIDTH-1:0] bank_data[0:BANKS-1];

    genvar b;
    generate
        for (b = 0; b < BANKS; b = b + 1) begin : bank
            localparam [BANK_BITS-1:0] NUMBER = b;
            if (ULTRA != 0) begin : store
                (* ram_style = "ultra" *) reg [ROW_WIDTH-1:0] rows[0:(1<<DEPTH_BITS)-1];
            end else begin : store
                reg [ROW_WIDTH-1:0] rows[0:(1<<DEPTH_BITS)-1];
            end
            reg [ROW_WIDTH-1:0] data_q, held_q;
            reg [DEPTH_BITS-1:0] write_at_q, read_at_q;
            reg [LANES-1:0] lanes_q;
            integer lane;

            always @(posedge clk_i) begin
                if (write_row[BANK_BITS-1:0] == NUMBER) begin
                    write_at_q <= write_row[BANK_BITS+:DEPTH_BITS];
                    lanes_q    <= write_lanes[0+:LANES];
                end else begin
                    write_at_q <= write_row_after[BANK_BITS+:DEPTH_BITS];
                    lanes_q    <= write_row_after[BANK_BITS-1:0] == NUMBER ? write_lanes[LANES+:LANES] : 0;
                end
                if (row0[BANK_BITS-1:0] == NUMBER) read_at_q <= row0[BANK_BITS+:DEPTH_BITS];
                else if (TAPS == 3 && row2[BANK_BITS-1:0] == NUMBER) read_at_q <= row2[BANK_BITS+:DEPTH_BITS];
                else read_at_q <= row1[BANK_BITS+:DEPTH_BITS];
            end

            always @(posedge clk_i) begin
                if (read_q[1]) data_q <= store.rows[read_at_q];
                if (write_q)
                    for (lane = 0; lane < LANES; lane = lane + 1)
                        if (lanes_q[lane])
                            store.rows[write_at_q][lane*WIDTH+:WIDTH] <= write_data[(lane%WRITE_LANES)*WIDTH+:WIDTH];
            end

            // A block RAM's data comes too late in the clock for any logic.
            always @(posedge clk_i) if (read_q[2]) held_q <= data_q;
            assign bank_data[b] = held_q;

`ifndef SYNTHESIS
`ifndef VERILATOR
            // As in o2r_ram: zero times X would be X.
            integer row;
            initial for (row = 0; row < 1 << DEPTH_BITS; row = row + 1) store.rows[row] = {ROW_WIDTH{1'b0}};
`endif
`endif
        end
    endgenerate

    // Lanes before the run's first come from the following row.
    wire [ROW_WIDTH-1:0] merged;
    genvar n;
    generate
        for (n = 0; n < LANES; n = n + 1) begin : merge
            reg [BANK_BITS-1:0] bank_q3;
            always @(posedge clk_i) bank_q3 <= n < `O2R_ZERO_EXTEND(turn_q2, LANE_BITS, 32) ? bank1_q2 : bank0_q2;
            assign merged[n*WIDTH+:WIDTH] = bank_data[bank_q3][n*WIDTH+:WIDTH];
        end
    endgenerate

    o2r_rotator #(
        .WIDTH(WIDTH),
        .LANES(LANES)
    ) read_rotator (
        .clk_i   (clk_i),
        .enable_i(read_q[3]),
        .turn_i  (turn_q3),
        .data_i  (merged),
        .data_o  (read_data_o[0+:ROW_WIDTH])
    );

    genvar tap;
    generate
        for (tap = 1; tap < TAPS; tap = tap + 1) begin : further
            // Twice an odd number of rows on is always the opposite bank.
            localparam integer OPPOSITE = BANKS / 2;
            reg [ROW_WIDTH-1:0] data_q4;
            always @(posedge clk_i) if (read_q[3]) data_q4 <= bank_data[tap == 1 ? bank1_q3 : bank0_q3^OPPOSITE[BANK_BITS-1:0]];
            assign read_data_o[tap*ROW_WIDTH+:ROW_WIDTH] = data_q4;
        end
    endgenerate

    `O2R_ASSERTIONS("o2r_element_ram", clear_i)
    `O2R_ASSERT(!read_i || tap_rows_i[0], "a read's taps are an even number of rows apart")
    `O2R_ASSERT(!read_i || tap_rows_i == 1 || read_address_i[LANE_BITS-1:0] == 0,
                "an unaligned read's taps are not one row apart")

    wire unused = &{clear_i, bank0_q3, bank1_q3};
endmodule
