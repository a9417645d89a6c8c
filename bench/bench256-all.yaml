# The benchmark core with every unit, which is the largest that it can be.
extends: bench256
units: all
