description: Avnet Ultra96-V2 (Zynq UltraScale+ ZU3EG)
family: xcup
processor: zynqmp
part: xczu3eg-sbva484-1-i
board: avnet.com:ultra96v2:part0
device: {luts: 70560, flip_flops: 141120, dsps: 360, block_rams: 216}
clock_mhz: 150
contiguous_bytes: 134_217_728
input_lanes: 16
output_lanes: 16
activation_elements: 131072
bus_bits: 128
burst_beats: 16
address_bits: 40
units: all
