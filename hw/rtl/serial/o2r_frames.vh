// The framing of runtime/serial/frames.c, for the inside of a module.
`ifndef O2R_FRAMES_VH
`define O2R_FRAMES_VH

`define O2R_FRAMING \
    localparam [7:0] END = 8'hc0, ESCAPE = 8'hdb, ESCAPED_END = 8'hdc, ESCAPED_ESCAPE = 8'hdd; \
    localparam [15:0] CRC_START = 16'hffff; \
    function [15:0] crc_add(input [15:0] crc, input [7:0] added); \
        integer step; \
        begin \
            crc_add = crc ^ {added, 8'h00}; \
            for (step = 0; step < 8; step = step + 1) \
                crc_add = {crc_add[14:0], 1'b0} ^ (crc_add[15] ? 16'h1021 : 16'h0000); \
        end \
    endfunction

`endif
