description: the benchmark's core; only the units that the model uses
family: xc7
clock_mhz: 100
input_lanes: 16
output_lanes: 16
pixel_lanes: 2
dsp_products: 2
paired: false
activation_elements: 32768
scaling_words: 256
stream_elements: 4096
bus_bits: 128
burst_beats: 32
units: used
plain_core: {input_lanes: 16, output_lanes: 16, burst_beats: 16}
