# A small core with all that the boards' cores have, such as pixel lanes and two ports.
name: pixels
family: xc7
clock_mhz: 100
memory: {read_latency: 20, write_latency: 12, idle_one_in: 5}
input_lanes: 4
output_lanes: 8
pixel_lanes: 4
dsp_products: 2
paired: false
requant_lanes: 4
depthwise_taps: 2
narrow_dsps: 1
ports: 2
bus_bits: 32
address_bits: 32
burst_beats: 8
activation_elements: 4096
weight_words: 64
partial_words: 128
scaling_words: 32
stream_elements: 256
scratch_bytes: 16384
lut_scaling: 1
units: all
