description: iCEBreaker (iCE40 UP5K); streaming cores only
architecture: stream
family: ice40
part: iCE40UP5K-SG48
board: icebreaker
device: {luts: 5280, flip_flops: 5280, dsps: 8, block_rams: 30}
clock_mhz: 12
