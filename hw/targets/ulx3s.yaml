description: Radiona ULX3S (ECP5-85F), in a LiteX system with a VexRiscv
family: ecp5
part: LFE5U-85F-6BG381C
board: ulx3s
device: {luts: 83640, flip_flops: 83640, dsps: 156, block_rams: 208}
clock_mhz: 50
# The firmware has half of the 32 MiB for the core's memory and the host's.
contiguous_bytes: 15_728_640
# Fitted to the whole system's simulation, with LiteDRAM's controller and a 16-bit SDRAM.
memory: {read_latency: 24, write_latency: 10, outstanding_bursts: 4, idle_one_in: 16, beat_cycles: 2,
  turn_cycles: 4}
# The SDRAM would seldom keep a larger array busy, and that routes much more slowly.
input_lanes: 8
output_lanes: 8
dsp_products: 2
activation_elements: 32768
bus_bits: 32
# Long bursts turn the SDRAM between reading and writing less often.
burst_beats: 32
address_bits: 32
units: all
