"""Turns a seed into a model and one sample for it."""

import numpy as np

from random_graphs import elementwise, hazards, movement, rows, sequences, windows
from random_graphs.shrink import extract
from random_graphs.sketch import Sketch

OPSETS = (7, 9, 10, 11, 11, 12, 13, 13, 14, 17, 17, 18, 19, 20, 21, 22)
ATTEMPTS = 12
PINNED = "host_pinned"  # the name of a node that the judge pins to the host
FREQUENCIES = {
    windows.conv: 16,
    windows.conv_transpose: 4,
    windows.gemm: 3,
    windows.matmul: 5,
    windows.max_pool: 4,
    windows.average_pool: 4,
    windows.global_pool: 1,
    windows.reduce: 5,
    windows.arg_extremum: 2,
    windows.resize: 8,
    movement.split: 4,
    movement.strided_slice: 4,
    movement.concat: 6,
    movement.pad: 4,
    movement.gather: 3,
    movement.reshape: 4,
    movement.flatten: 1,
    movement.squeeze: 1,
    movement.transpose: 4,
    movement.channels_last_conv: 1,
    movement.channel_shuffle: 1,
    movement.depth_to_space: 1.5,
    movement.space_to_depth: 1.5,
    movement.repeat: 1,
    elementwise.binary: 13,
    elementwise.variadic: 1,
    elementwise.divide_by_constant: 1.5,
    elementwise.rectifier: 9,
    elementwise.batch_normalization: 3,
    elementwise.function: 6,
    elementwise.partial_function: 1.5,
    elementwise.spelled_out_function: 2,
    elementwise.host_operator: 4,
    rows.softmax: 2,
    rows.attention: 2,
    rows.normalization: 3,
    rows.written_out_normalization: 2,
    rows.division: 1.5,
}
HAZARDS = (hazards.raw_features, hazards.raw_targets, hazards.wide_range, hazards.mask)
HAZARD_SHARE = 0.25
RECURRENT_SHARE = 0.03  # of the places before and after the draws


def _add_one(g):
    shares = np.array(list(FREQUENCIES.values()))
    family = list(FREQUENCIES)[g.random.choice(len(shares), p=shares / shares.sum())]
    # Trying the same family again keeps those with many illegal draws from growing rare.
    return any(g.attempt(family) for _ in range(ATTEMPTS))


def _outputs(g):
    """Most results that nothing reads, and a few that something does."""
    read = {name for node in g.nodes for name in node.input}
    results = [name for node in g.nodes if node.op_type != "Constant" for name in node.output]
    inner = [name for name in results if name in read and name in g.tensors and g.chance(0.06)]
    leaves = [name for name in results if name not in read]
    return g.shuffled([name for name in leaves[:-1] if g.chance(0.9)] + leaves[-1:] + inner)


def draw_graph(seed):
    """Returns a model, and its inputs by name."""
    g = Sketch(OPSETS[np.random.default_rng([seed, 1]).integers(len(OPSETS))], seed)
    wanted = g.choose(1, 2, 2, 3, 3, 4, 5, 6, 8, 12)
    # These and the hazards have streams of their own, which leave the other seeds' draws alone.
    recurs = np.random.default_rng([seed, 4]).random(wanted + 1) < RECURRENT_SHARE
    for left in range(wanted, -1, -1):
        if recurs[left]:
            any(g.attempt(sequences.recurrent) for _ in range(ATTEMPTS))
        while left and not _add_one(g):
            pass
    random = np.random.default_rng([seed, 3])
    if random.random() < HAZARD_SHARE:
        hazard = HAZARDS[random.integers(len(HAZARDS))]
        any(g.attempt(hazard) for _ in range(ATTEMPTS))
    outputs, node = _outputs(g), g.choose(*g.nodes)
    if node.output[0] in g.tensors and g.chance(0.08):
        node.name = PINNED
    return extract(g.model(*outputs), g.values, outputs)
