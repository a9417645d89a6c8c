description: Lattice ECP5-85F, behind your own AXI memory controller
family: ecp5
part: LFE5U-85F-6BG381C
device: {luts: 83640, flip_flops: 83640, dsps: 156, block_rams: 208}
clock_mhz: 85
contiguous_bytes: 33_554_432
input_lanes: 8
output_lanes: 16
dsp_products: 2
bus_bits: 64
burst_beats: 16
address_bits: 32
units: all
plain_core: {input_lanes: 8, output_lanes: 8}
