# The benchmark core with the units that light convolutional networks use.
extends: bench256
units: [depthwise, vector, side, table]
