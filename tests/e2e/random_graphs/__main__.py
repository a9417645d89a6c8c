"""Takes seeded random graphs through every stage. Each failure is shrunk, and its files kept."""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from harness import ROOT
from random_graphs.cores import draw_core
from random_graphs.draw import draw_graph
from random_graphs.judge import PRECISIONS, STAGES, Setup, explain, judge
from random_graphs.streams import judge_stream


def seed_range(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end) if end else int(first) + 1)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/random_graphs.sh", description=__doc__)
    parser.add_argument("seeds", nargs="+", type=seed_range, help="such as 17, or 0:2000")
    parser.add_argument("--target", help="in place of the one that each seed draws")
    parser.add_argument(
        "--new-core-every", type=int, metavar="N", help="a core of random shape for each N seeds"
    )
    parser.add_argument("--precision", choices=PRECISIONS, help="likewise")
    parser.add_argument("--last-stage", choices=STAGES, help="stop after this stage")
    parser.add_argument("--no-shrink", action="store_true", help="print only the first message")
    parser.add_argument("--stream", action="store_true", help="on streaming cores, unshrunk")
    parser.add_argument("--keep", type=Path, default=ROOT / "build/random_graphs", metavar="DIR")
    return parser.parse_args()


def on_random_core(setup, number, folder):
    """Each core takes a Verilator build, so it also keeps to one width of activations."""
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"core_{number}.yaml"
    target.write_text(draw_core(number))
    wide = "int16" if setup.precision == "int8" else setup.precision
    return replace(setup, target=target, precision="int8" if number % 3 == 2 else wide)


def on_streaming_cores(seeds, keep):
    verdicts = Counter()
    for seed in seeds:
        folder = keep / f"stream_{seed}"
        verdict = judge_stream(folder, seed)
        if verdict in ("passed", "refused"):
            shutil.rmtree(folder)
        else:
            print(f"seed {seed}: {verdict}\nfiles: {folder}\n", flush=True)
            verdict = "failed"
        verdicts[verdict] += 1
    print(", ".join(f"{verdicts[kind]} {kind}" for kind in ("passed", "refused", "failed")))
    return 1 if verdicts["failed"] else 0


def main():
    options = parse_arguments()
    fixed = {name: getattr(options, name) for name in ("target", "precision", "last_stage")}
    fixed = {name: value for name, value in fixed.items() if value}
    seeds, failures = [seed for span in options.seeds for seed in span], Counter()
    if options.stream:
        return on_streaming_cores(seeds, options.keep)
    for seed in seeds:
        setup = Setup.draw(seed)
        if options.new_core_every:
            setup = on_random_core(setup, seed // options.new_core_every, options.keep)
        setup = replace(setup, **fixed)
        with tempfile.TemporaryDirectory() as folder:
            fault = judge(folder, *draw_graph(seed), setup)
        if fault is None:
            continue
        failures[fault.stage] += 1
        if options.no_shrink:
            print(f"seed {seed}, {fault.stage}: {fault.message.splitlines()[-1]}", flush=True)
        else:
            print(explain(options.keep / str(seed), seed, setup, fault), end="\n\n", flush=True)
    for stage, count in failures.items():
        print(f"{count} at the {stage} stage")
    print(f"{len(seeds) - failures.total()} passed, {failures.total()} failed")
    return 1 if failures else 0


sys.exit(main())
