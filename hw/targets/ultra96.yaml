description: Avnet Ultra96-V2 (Zynq UltraScale+ ZU3EG)
family: xcup
processor: zynqmp
part: xczu3eg-sbva484-1-i
board: avnet.com:ultra96v2:part0
device: {luts: 70560, flip_flops: 141120, dsps: 360, block_rams: 216}
clock_mhz: 150
contiguous_bytes: 134_217_728
memory: {read_latency: 64, write_latency: 32, idle_one_in: 5}
input_lanes: 16
output_lanes: 16
pixel_lanes: 2
dsp_products: 2
paired: false
activation_elements: 65536
partial_words: 2048
stream_elements: 8192
scratch_bytes: 65536
ports: 2
bus_bits: 128
burst_beats: 16
address_bits: 40
units: all
plain_core: {input_lanes: 16, output_lanes: 16, activation_elements: 131072}
