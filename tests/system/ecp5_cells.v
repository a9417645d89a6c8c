// The two ECP5 cells that Yosys has no behaviour for, in the modes that it uses. Numbered pins are
// gathered into buses, and netlist.py refuses the modes that are not here.

module ecp5_multiplier (
    input  wire [17:0] A, B,
    input  wire        SIGNEDA, SIGNEDB,
    output wire [35:0] P
);
    assign P = {{18{SIGNEDA && A[17]}}, A} * {{18{SIGNEDB && B[17]}}, B};
endmodule

// Port A writes and port B reads, in the same width. Addresses count bits, eight to each byte of nine.
// At 18 and 36 bits, the low bits of port A's address say which bytes are written.
module ecp5_block_ram #(
    parameter integer DATA_WIDTH_A = 18,
    parameter integer DATA_WIDTH_B = 18
) (
    input  wire        CLKA, CEA, WEA, CLKB, CEB,
    input  wire [13:0] ADA, ADB,
    input  wire [17:0] DIA, DIB,
    output wire [17:0] DOA, DOB
);
    localparam integer WIDTH = DATA_WIDTH_A, LOW = $clog2(WIDTH - WIDTH / 9);

    reg [WIDTH-1:0] words[0:(1<<14-LOW)-1];
    reg [35:0] read_q;
    wire [35:0] data = {DIB, DIA};
    wire [35:0] enabled = WIDTH < 18 ? ~36'b0 : {{9{ADA[3]}}, {9{ADA[2]}}, {9{ADA[1]}}, {9{ADA[0]}}};
    wire [WIDTH-1:0] written = CEA && WEA ? enabled : 0;

    always @(posedge CLKA) words[ADA>>LOW] <= words[ADA>>LOW] & ~written | data & written;

    // What is read while it is being written is undefined, so here it is spoilt.
    wire [WIDTH-1:0] spoilt = ADA >> LOW == ADB >> LOW ? written : 0;
    always @(posedge CLKB) if (CEB) read_q <= words[ADB>>LOW] ^ spoilt & {18{2'b01}};

    assign {DOB, DOA} = WIDTH == 36 ? read_q : {read_q[17:0], 18'b0};
endmodule
