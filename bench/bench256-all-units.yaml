# The largest form that the benchmark core can take.
extends: bench256
units: all
