description: Digilent Arty A7-35T; a streaming core by default
architecture: stream
family: xc7
part: xc7a35ticsg324-1L
board: digilentinc.com:arty-a7-35:part0
device: {luts: 20800, flip_flops: 41600, dsps: 90, block_rams: 50}
clock_mhz: 100
