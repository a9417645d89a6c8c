// The work that needs no weight buffer, one channel a lane: weighted sums, maxima, minima and their
// positions. Each step yields a term, three clocks later, for the accumulators to add up. An
// extremum is the term of its window's last step; the other steps give zero.
`include "o2r_widths.vh"

module o2r_vector_unit #(
    parameter integer WIDTH        = 16,
    parameter integer LANES        = 16,
    parameter integer HAS_EXTREMUM = 1,
    parameter integer HAS_INDEX    = 1
) (
    input wire clk_i,

    input wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,
    input wire                                step_i,
    input wire                                window_first_i,
    input wire                                window_last_i,
    input wire [    `O2R_TAP_WEIGHT_BITS-1:0] weight_i,
    input wire [             LANES*WIDTH-1:0] elements_i,

    output wire [LANES*64-1:0] terms_o  // sign-extended
);
    localparam integer INDEX_BITS = WIDTH == 8 ? 8 : 15;
    localparam integer TERM_BITS = 16 + `O2R_TAP_WEIGHT_BITS;

    `O2R_REQUIRE(WIDTH == 8 || WIDTH == 16, WIDTH_must_be_8_or_16)
    `O2R_REQUIRE(LANES > 0, LANES_must_be_positive)
    `O2R_REQUIRE(HAS_INDEX == 0 || HAS_EXTREMUM != 0, HAS_INDEX_needs_HAS_EXTREMUM)

    wire [`O2R_SETUP_MODE_BITS-1:0] mode = setup_i[`O2R_SETUP_MODE];
    wire finds_index = HAS_INDEX != 0 && mode == `O2R_MODE_INDEX;
    wire spread = setup_i[`O2R_SETUP_SPREAD];
    // Inverting every bit reverses the order.
    wire [WIDTH-1:0] invert = {WIDTH{HAS_EXTREMUM != 0 && setup_i[`O2R_SETUP_SEEK_MINIMUM]}};

    // A setup settles several clocks before its first step arrives, so it is decoded into registers.
    reg give_index_q, compare_q, ties_win_q, active_q;
    always @(posedge clk_i) begin
        give_index_q <= finds_index;
        compare_q    <= HAS_EXTREMUM != 0 && (mode == `O2R_MODE_EXTREMUM || finds_index);
        ties_win_q   <= finds_index && setup_i[`O2R_SETUP_LAST_INDEX_WINS];
        // Between vector layers the lanes rest, with the terms at zero.
        active_q     <= mode != `O2R_MODE_DENSE && mode != `O2R_MODE_DEPTHWISE;
    end

    reg signed [`O2R_TAP_WEIGHT_BITS-1:0] weight_q1, weight_q2;
    reg [INDEX_BITS-1:0] next_index_q;
    wire [INDEX_BITS-1:0] index = window_first_i ? 0 : next_index_q;

    always @(posedge clk_i) begin
        weight_q1 <= compare_q && !window_last_i ? 0 : weight_i;
        weight_q2 <= weight_q1;
        if (step_i) next_index_q <= index + 1'b1;
    end

    genvar n;
    generate
        for (n = 0; n < LANES; n = n + 1) begin : lane
            wire [WIDTH-1:0] element = (spread ? elements_i[0+:WIDTH] : elements_i[n*WIDTH+:WIDTH]) ^ invert;
            reg [WIDTH-1:0] best_q;
            reg [INDEX_BITS-1:0] best_index_q;
            reg signed [15:0] value_q;
            reg signed [TERM_BITS-1:0] term_q;
            wire [WIDTH-1:0] best = best_q ^ invert;

            always @(posedge clk_i)
                if (active_q) begin
                    if (step_i && (!compare_q || window_first_i || $signed({element, ties_win_q}) > $signed({best_q, 1'b0})))
                        {best_q, best_index_q} <= {element, index};
                    value_q <= give_index_q ? {{(16 - INDEX_BITS) {1'b0}}, best_index_q} :
                                              {{(17 - WIDTH) {best[WIDTH-1]}}, best[WIDTH-2:0]};
                    term_q <= value_q * weight_q2;
                end else term_q <= 0;

            assign terms_o[n*64+:64] = `O2R_SIGN_EXTEND(term_q, TERM_BITS, 64);
        end
    endgenerate

    wire unused = &setup_i;
endmodule
