# At this clock a streaming core has five levels of adders between registers, as it has on bench256.
extends: ecp5-85f
clock_mhz: 60
