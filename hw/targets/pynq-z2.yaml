description: TUL PYNQ-Z2 (Zynq-7020)
family: xc7
processor: zynq7
part: xc7z020clg400-1
board: tul.com.tw:pynq-z2:part0
device: {luts: 53200, flip_flops: 106400, dsps: 220, block_rams: 140}
clock_mhz: 100
contiguous_bytes: 134_217_728
memory: {read_latency: 64, write_latency: 32, idle_one_in: 5}
# One pixel lane lets a layer of one pixel, as in a recurrent network, use the whole array.
input_lanes: 16
output_lanes: 16
pixel_lanes: 1
dsp_products: 2
paired: false
requant_lanes: 8
activation_elements: 65536
weight_words: 512
scaling_words: 128
lut_scaling: 1
stream_elements: 4096
scratch_bytes: 32768
# The high-performance ports are AXI3.
ports: 2
bus_bits: 64
burst_beats: 16
address_bits: 32
units: all
plain_core: {input_lanes: 8, output_lanes: 16, weight_words: 1024}
