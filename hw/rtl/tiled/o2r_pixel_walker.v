// Runs a tile's two outer loops, a pixel a clock, and deals the pixels to the lanes in groups. It
// works one group ahead, and a group takes the requantizer at least a clock for each pixel, so the
// engine waits for it only at the start of a tile. A tile's last group may leave lanes unused.
`include "o2r_widths.vh"

module o2r_pixel_walker #(
    parameter integer PIXEL_LANES = 2,
    parameter integer FILL_BITS   = 11
) (
    input wire clk_i,

    input wire                                active_i,      // falls between tiles
    input wire [`O2R_FORMAT_COMPUTE_BITS-1:0] descriptor_i,  // from a clock before that rises
    input wire                                group_ends_i,

    output wire                                        has_group_o,  // on the next clock
    output reg  [PIXEL_LANES*`O2R_COORDINATE_BITS-1:0] x_o,
    output reg  [PIXEL_LANES*`O2R_COORDINATE_BITS-1:0] y_o,
    output wire [                 `O2R_PIXEL_BITS-1:0] last_lane_o,
    output wire [                       FILL_BITS-1:0] spread_o,     // from lane 0's results to that lane's
    output reg                                         last_group_o
);
    localparam integer XY_BITS = `O2R_COORDINATE_BITS, LAST_LANE = PIXEL_LANES - 1;

    `O2R_REQUIRE(`O2R_WITHIN(PIXEL_LANES, 1, 1 << `O2R_PIXEL_BITS), PIXEL_LANES_must_be_from_1_to_8)
    `O2R_REQUIRE(FILL_BITS <= `O2R_TILE_CHANNELS_BITS, STREAM_ELEMENTS_must_be_within_reach_of_CHANNELS)

    reg [XY_BITS-1:0] x_q, y_q;
    reg has_group_q;
    wire row_ends, rows_end, gathered, ended_early;
    wire load = gathered && (!has_group_q || group_ends_i);
    wire advance = !gathered || load;
    wire last_pixel = row_ends && rows_end;

    assign has_group_o = active_i && (load || has_group_q && !group_ends_i);

    o2r_loop #(`O2R_TILE_LAST_COLUMN_BITS) columns (
        .clk_i      (clk_i),
        .restart_i  (!active_i),
        .advance_i  (advance),
        .last_pass_i(descriptor_i[`O2R_TILE_LAST_COLUMN]),
        .ends_o     (row_ends)
    );
    o2r_loop #(`O2R_TILE_LAST_ROW_BITS) rows (
        .clk_i      (clk_i),
        .restart_i  (!active_i),
        .advance_i  (advance && row_ends),
        .last_pass_i(descriptor_i[`O2R_TILE_LAST_ROW]),
        .ends_o     (rows_end)
    );

    always @(posedge clk_i) begin
        has_group_q <= has_group_o;
        if (advance) begin
            x_q <= x_q + (row_ends ? descriptor_i[`O2R_TILE_X_ROW_JUMP] : descriptor_i[`O2R_TILE_X_COLUMN_JUMP]);
            y_q <= y_q + (row_ends ? descriptor_i[`O2R_TILE_Y_ROW_JUMP] : descriptor_i[`O2R_TILE_Y_COLUMN_JUMP]);
        end
        if (!active_i) {x_q, y_q} <= {descriptor_i[`O2R_TILE_X], descriptor_i[`O2R_TILE_Y]};
        if (load) last_group_o <= last_pixel || ended_early;
    end

    generate
        if (PIXEL_LANES == 1) begin : one_lane
            assign {gathered, ended_early, last_lane_o, spread_o} = {1'b1, {(1 + `O2R_PIXEL_BITS + FILL_BITS) {1'b0}}};
            always @(posedge clk_i) if (load) {x_o, y_o} <= {x_q, y_q};
        end else begin : several_lanes
            // The latest pixels, oldest lowest.
            reg [LAST_LANE*XY_BITS-1:0] earlier_x_q, earlier_y_q;
            wire [PIXEL_LANES*XY_BITS-1:0] group_x = {x_q, earlier_x_q}, group_y = {y_q, earlier_y_q};
            reg [`O2R_PIXEL_BITS-1:0] lane_q, used_lane_q, last_lane_q;
            reg [FILL_BITS-1:0] used_spread_q, spread_q;
            reg gathered_q, ended_q;

            assign {gathered, ended_early, last_lane_o, spread_o} = {gathered_q, ended_q, last_lane_q, spread_q};

            always @(posedge clk_i) begin
                if (!gathered_q) begin
                    {earlier_x_q, earlier_y_q} <= {group_x[XY_BITS+:LAST_LANE*XY_BITS], group_y[XY_BITS+:LAST_LANE*XY_BITS]};
                    lane_q     <= lane_q + 1'b1;
                    gathered_q <= lane_q + 1'b1 == LAST_LANE[`O2R_PIXEL_BITS-1:0];
                    ended_q    <= ended_q || last_pixel;
                    if (!ended_q && !last_pixel) begin
                        used_lane_q   <= used_lane_q + 1'b1;
                        used_spread_q <= used_spread_q + descriptor_i[`O2R_TILE_CHANNELS_AT+:FILL_BITS];
                    end
                end
                if (load) {x_o, y_o, last_lane_q, spread_q} <= {group_x, group_y, used_lane_q, used_spread_q};
                if (load || !active_i) {lane_q, gathered_q, ended_q, used_lane_q, used_spread_q} <= 0;
            end
        end
    endgenerate

    wire unused = &descriptor_i;
endmodule
