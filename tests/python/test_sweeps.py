"""Sweeps, `sim` and `eval` on real processes, some of which die."""

import multiprocessing
import os
import shutil
import signal
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from distributed import Client, LocalCluster

import onnx2rtl
from harness import FASHION_CNN, TINY, assert_identical
from onnx2rtl._executors import outcomes

IMAGES = np.random.default_rng(0).random((8, 1, 28, 28), np.float32)
GRID = {
    "target": ["pynq-z2", "kv260", "nowhere"],
    "precision": ["int16", "int8"],
    "budget": [None, {"dsps": 150}],
}


@pytest.fixture
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as made:
        yield made


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_table(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/samples").mkdir(parents=True)
    external = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
    onnx.save(onnx.load(FASHION_CNN), "in/model.onnx", **external)
    np.save("in/samples/all.npy", IMAGES)
    Path("in/config.yaml").write_text("calibration: {samples: samples}")

    def sweep(**options):
        files = {"config": "in/config.yaml", "input": "in/samples", "labels": np.arange(8)}
        return onnx2rtl.sweep("in/model.onnx", **files, **GRID, **options)

    local = sweep(cache="local")
    assert [bool(row.error) for row in local] == [False] * 8 + [True] * 4
    assert sweep(cache="local").computed == 4

    ids, killed = client.run(os.getpid), []

    def kill_a_busy_worker(activity, done, total):
        if not killed:
            shutil.rmtree("in")  # so the later points cannot be reading our files
            busy = next(worker for worker, tasks in client.processing().items() if tasks)
            os.kill(ids[busy], signal.SIGKILL)
            killed.append(ids[busy])

    remote = sweep(cache="remote", executor=client, progress=kill_a_busy_worker)
    assert len(set(ids.values())) == 2 and killed[0] not in client.run(os.getpid).values()
    assert remote.computed == 12 and remote == local
    assert remote.to_pandas().equals(local.to_pandas())
    assert len(remote.plot().collections[0].get_offsets()) == 8 and remote.best


def test_a_dask_cluster_simulates_and_evaluates(client, tmp_path):
    package = onnx2rtl.compile(FASHION_CNN, IMAGES, target=TINY)
    shared = package.sim(IMAGES[:4], executor=client.get_executor())
    assert_identical(shared.outputs, package.run(IMAGES[:4]))
    assert package.eval(IMAGES, executor=client).sqnr_db == pytest.approx(
        package.eval(IMAGES).sqnr_db
    )
    options = {"target": TINY, "simulate": True, "executor": client, "cache": tmp_path}
    (row,) = onnx2rtl.sweep(FASHION_CNN, IMAGES, **options)
    assert row.cycles == shared.sample_cycles[0]


def die_or_double(number, marker):
    """Job 1 always kills its process, and job 2 does the first time."""
    if number == 1 or (number == 2 and not marker.exists()):
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return 2 * number


def test_a_broken_pool_loses_only_the_job_that_breaks_it(tmp_path):
    jobs = {number: (number, tmp_path / f"died {number}") for number in range(5)}
    with (
        ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool,
        pytest.warns(onnx2rtl.CompilerWarning, match="the executor broke"),
    ):
        results = dict(outcomes(pool, die_or_double, jobs))
    assert isinstance(results.pop(1), Exception)
    assert results == {0: 0, 2: 4, 3: 6, 4: 8}
