description: AMD Kria KV260 (K26)
family: xcup
processor: zynqmp
part: xck26-sfvc784-2LV-c
board: xilinx.com:kv260_som:part0
device: {luts: 117120, flip_flops: 234240, dsps: 1248, block_rams: 144}
clock_mhz: 200
contiguous_bytes: 536_870_912
# Block RAM, not DSPs, limits the array: the weight buffer is as wide as all its multipliers.
input_lanes: 16
output_lanes: 16
bus_bits: 128
burst_beats: 16
address_bits: 40
units: all
