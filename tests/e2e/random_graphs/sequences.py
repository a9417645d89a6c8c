"""Draws LSTM, GRU and RNN."""

from random_graphs.reference import peak
from random_graphs.sketch import require
from random_graphs.steps import GATES

MOST_STEPS = 70


def recurrent(g):
    op, x = g.choose("LSTM", "GRU", "GRU", "RNN"), g.pick(3)
    if g.chance(0.5):
        x = g.Transpose(x, perm=g.shuffled(range(3)))
    (steps, batch, width), size = g.shape(x), g.size()
    require(steps <= MOST_STEPS and peak(g.values[x]) < 30)
    attributes = g.some(direction=g.choose("forward", "reverse", "bidirectional"))
    if op == "GRU":
        attributes |= g.some(linear_before_reset=g.choose(0, 1, 1, 1))
    ways, rows = 1 + (attributes.get("direction") == "bidirectional"), GATES[op] * size

    def initial():
        shape = [ways, batch, size]
        return g.new_input(shape) if g.chance(0.4) else g.choose(None, None, g.noise(shape))

    # A recurrence with more gain would be chaotic, and no precision could follow it.
    matrices = [g.noise([ways, rows, n], gain * n**-0.5) for n, gain in ((width, 1), (size, 0.7))]
    bias = g.noise([ways, 2 * rows], 0.3) if g.chance(0.8) else None
    states = [initial() for _ in range(2 if op == "LSTM" else 1)]
    outputs = g.between(1, 1 + len(states))
    g.node(op, x, *matrices, bias, None, *states, outputs=outputs, hidden_size=size, **attributes)
