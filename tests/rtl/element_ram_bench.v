// o2r_element_ram against a plain array: masked writes and reads at any address, on the same clocks.
module element_ram_bench #(
    parameter integer SEED        = 1,
    parameter integer WIDTH       = 16,
    parameter integer LANES       = 8,
    parameter integer WRITE_LANES = 8,
    parameter integer ELEMENTS    = 256,
    parameter integer TAPS        = 1
);
    `include "bench.vh"
    localparam integer ROWS = ELEMENTS / LANES, LATENCY = 4, CLOCKS = 1500;

    reg clear = 1, write = 0, read = 0;
    reg [$clog2(ELEMENTS)-1:0] write_address, read_address;
    reg [WRITE_LANES-1:0] mask;
    reg [WRITE_LANES*WIDTH-1:0] data;
    reg [$clog2(ROWS)-1:0] tap_rows;
    wire [TAPS*LANES*WIDTH-1:0] result;

    o2r_element_ram #(WIDTH, LANES, WRITE_LANES, ELEMENTS, TAPS) ram (
        .clk_i          (clk),
        .clear_i        (clear),
        .write_i        (write),
        .write_address_i(write_address),
        .write_mask_i   (mask),
        .write_data_i   (data),
        .read_i         (read),
        .read_address_i (read_address),
        .tap_rows_i     (tap_rows),
        .read_data_o    (result)
    );

    reg [WIDTH-1:0] elements[0:ELEMENTS-1];
    reg [TAPS*LANES*WIDTH-1:0] wanted[0:LATENCY-1];
    reg [LATENCY-1:0] due = 0;
    integer clock, lane, tap, compared = 0;

    initial begin
        @(negedge clk) clear = 0;
        for (clock = 0; clock < CLOCKS; clock = clock + 1) begin
            if (due[clock%LATENCY]) begin
                check(result == wanted[clock%LATENCY], "what was read");
                compared = compared + 1;
            end

            // Half the reads aim at the last clock's write, which they must see.
            read = clock >= ELEMENTS / WRITE_LANES && chance(70);
            read_address = chance(50) ? write_address : between(0, ELEMENTS - 1);
            tap_rows = 1;
            if (TAPS > 1 && chance(50)) begin
                tap_rows = between(0, ROWS - 1) | 1;
                read_address = read_address / LANES * LANES;
            end
            due[clock%LATENCY] = read;
            for (tap = 0; tap < TAPS; tap = tap + 1)
                for (lane = 0; lane < LANES; lane = lane + 1)
                    // Only the first tap starts within a row.
                    wanted[clock%LATENCY][(tap*LANES+lane)*WIDTH+:WIDTH] = elements[
                        ((tap == 0 ? read_address : (read_address / LANES + tap * tap_rows) * LANES) + lane) % ELEMENTS];

            // The first writes fill the RAM.
            if (clock < ELEMENTS / WRITE_LANES) begin
                {write, mask} = {(WRITE_LANES + 1) {1'b1}};
                write_address = clock * WRITE_LANES;
            end else begin
                write = chance(70);
                mask = $random(seed);
                write_address = chance(30) ? read_address : between(0, ELEMENTS - 1);
            end
            for (lane = 0; lane < WRITE_LANES; lane = lane + 1) begin
                data[lane*WIDTH+:WIDTH] = $random(seed);
                if (write && mask[lane]) elements[(write_address+lane)%ELEMENTS] = data[lane*WIDTH+:WIDTH];
            end
            @(negedge clk);
        end
        check(compared > CLOCKS / 3, "the number of reads");
        pass;
    end
endmodule
