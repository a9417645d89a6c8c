"""LSTM, GRU and RNN written out, so that the reference can round what lies inside them."""

from collections import defaultdict

import numpy as np
from onnx import helper

GATES = {"LSTM": 4, "GRU": 3, "RNN": 1}


def _sigmoid(x):
    return (1 + np.tanh(x / 2)) / 2


def _step(op, given, recurrence, bias, state, keep, reset_last):
    """The next hidden state and cell. `given` is the input's share of the sums."""
    h, c = state
    if op == "GRU":
        split = 2 * h.shape[1]
        made = keep("made", h @ recurrence.T + bias)
        gates = _sigmoid(keep("sums", given[:, :split] + made[:, :split]))
        update, reset = np.split(keep("gates", gates), 2, 1)
        if reset_last:
            past = reset * made[:, split:]
        else:
            past = keep("h", reset * h) @ recurrence[split:].T + bias[split:]
        new = keep("new", np.tanh(keep("candidate", given[:, split:] + keep("past", past))))
        return keep("h", new + keep("change", update * keep("gap", h - new))), c
    sums = keep("sums", given + h @ recurrence.T + bias)
    if op == "RNN":
        return keep("h", np.tanh(sums)), c
    *gates, new = np.split(sums, 4, 1)
    admit, show, retain = keep("gates", _sigmoid(np.stack(gates)))
    c = keep("c", keep("c", retain * c) + admit * keep("new", np.tanh(new)))
    return keep("h", show * keep("shown", np.tanh(c))), c


def _run(node, operands, keep):
    settings = {item.name: helper.get_attribute_value(item) for item in node.attribute}
    x, weights, recurrences, biases, _, *initial = (
        operands.get(name) for name in [*node.input, *[""] * 7][:7]
    )
    zeros = np.zeros((len(weights), x.shape[1], settings["hidden_size"]))
    biases = np.zeros((len(weights), 2 * weights.shape[1])) if biases is None else biases
    histories, finals = [], []
    for way, (before, after) in enumerate(np.split(bias, 2) for bias in biases):
        order = -1 if way or settings.get("direction") == b"reverse" else 1
        state = [(zeros if part is None else part)[way] for part in initial]
        state, history = (keep("h", state[0]), keep("c", state[1])), []
        for given in keep("given", x @ weights[way].T + before)[::order]:
            reset_last = settings.get("linear_before_reset")
            state = _step(node.op_type, given, recurrences[way], after, state, keep, reset_last)
            history.append(state[0])
        histories.append(history[::order])
        finals.append(state)
    results = [np.stack(histories, 1), *np.stack(finals, 1)]
    return [result.astype(np.float32) for result in results[: len(node.output)]]


def run_rounded(node, operands, bits, random):
    """The node's outputs, where each tensor of a step has one grid for all the steps."""
    peaks = defaultdict(float)

    def watch(name, array):
        peaks[name] = max(peaks[name], np.abs(array).max())
        return array

    _run(node, operands, watch)
    steps = {name: top * random.uniform(1, 2) / 2 ** (bits - 1) or 1 for name, top in peaks.items()}
    return _run(node, operands, lambda name, array: np.round(array / steps[name]) * steps[name])
