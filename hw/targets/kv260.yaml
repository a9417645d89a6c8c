description: AMD Kria KV260 (K26)
family: xcup
processor: zynqmp
part: xck26-sfvc784-2LV-c
board: xilinx.com:kv260_som:part0
device: {luts: 117120, flip_flops: 234240, dsps: 1248, block_rams: 144, urams: 64}
clock_mhz: 200
contiguous_bytes: 536_870_912
memory: {read_latency: 64, write_latency: 32, idle_one_in: 5}
# Block RAM limits the width of a word of weights, and UltraRAM the pixel lanes and their taps.
input_lanes: 16
output_lanes: 16
pixel_lanes: 4
dsp_products: 2
requant_lanes: 16
depthwise_taps: 2
ultra_ram: 1
activation_elements: 131072
partial_words: 4096
scaling_words: 128
stream_elements: 16384
scratch_bytes: 524288
ports: 2
bus_bits: 128
burst_beats: 16
address_bits: 40
units: all
plain_core: {input_lanes: 16, output_lanes: 16}
