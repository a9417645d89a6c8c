"""Cores of random shape. Their buffers are small, so that small graphs are cut in every way."""

import numpy as np


def draw_core(seed):
    """The text of a target file that is legal at both precisions."""
    random = np.random.default_rng([seed, 3])

    def pick(*values):
        return int(random.choice(values))

    ports, bus_bits = pick(1, 2), pick(32, 64)
    beat = ports * bus_bits // 16
    inputs, pixels, products = pick(4, 8), pick(1, 2, 4, 8), pick(1, 2)
    outputs = max(inputs * pick(1, 2), 2 * beat)
    requant, burst_beats = min(pick(2, 4, 8), beat), pick(4, 8, 16)
    most_taps = inputs // products if beat <= inputs or products == 2 else 1
    keys = {
        "ports": ports,
        "bus_bits": bus_bits,
        "burst_beats": burst_beats,
        "input_lanes": inputs,
        "output_lanes": outputs,
        "pixel_lanes": pixels,
        "dsp_products": products,
        "paired": "true" if pixels <= 2 and pick(0, 1) else "false",
        "requant_lanes": requant,
        "depthwise_taps": min(pick(1, 2, 3), most_taps),
        "activation_elements": pick(1024, 4096),
        "weight_words": pick(16, 64, 256),
        "partial_words": pick(32, 256),
        "scaling_words": pick(32, 64),
        "stream_elements": 4 * max(burst_beats * bus_bits // 16, outputs * pixels) * pick(1, 4),
        "memory": f"{{read_latency: {pick(1, 32, 90)}, idle_one_in: {pick(0, 2, 5)}}}",
        "narrow_dsps": pick(0, 1),
        "scratch_bytes": pick(0, 4096, 16384),
        "lut_scaling": pick(0, 1),
        "units": "all",
    }
    return "".join(f"{key}: {value}\n" for key, value in keys.items())
