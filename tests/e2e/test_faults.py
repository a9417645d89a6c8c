"""Faults on the real RTL under the emitted driver.

Each must end in its error code with a quiet bus, change no memory outside the work area, and leave
the next run correct.
"""

import numpy as np
import pytest

from boards.driver import Driver, platform_of
from boards.network import SAMPLES, answers, network
from boards.rtl import BUSY, DECERR, QUEUES, REGISTERS, SLVERR, Board, queue_offset_register

pytestmark = pytest.mark.no_sanitizer

either_way = pytest.mark.parametrize("interrupts", [True, False], ids=["interrupt", "polling"])
under_stalls = pytest.mark.parametrize(
    "board", [("--stall-seed", 1)], ids=["stalls"], indirect=True
)


class Rig:
    """A model that has run once, and the length of that run in accesses and bursts."""

    def __init__(self, net, board, interrupts=True, timeout_ms=0):
        self.net, self.board, self.turn = net, board, 0
        self.driver = Driver(net.package, board, platform_of(board, interrupts))
        self.driver.setup.timeout_ms = timeout_ms
        assert self.driver.init() == "OK"
        self.before, accesses = board.memory(0, board.allocated + 4096), board.accesses
        assert self.run() == "OK"
        self.accesses = board.accesses - accesses
        self.bursts = {"read": board.ask("bursts", 0), "write": board.ask("bursts", 1)}
        work = board.written[REGISTERS["IMAGE_BYTES"]]
        work += self.driver.offset + -work % 4096
        self.work = slice(work, work + board.written[REGISTERS["WORK_BYTES"]])

    def start(self):
        """Takes the samples in turn, so that no run can pass on what the last one left."""
        self.turn = (self.turn + 1) % len(SAMPLES)
        return self.driver.start(SAMPLES[self.turn])

    def wait(self):
        status = self.driver.wait()
        if status == "OK":
            np.testing.assert_array_equal(self.driver.outputs[0], self.net.answers[self.turn])
        return status

    def run(self):
        status = self.start()
        return self.wait() if status == "OK" else status

    def assert_recovers(self):
        assert self.board.ask("quiet"), self.board.failure
        now = self.board.memory(0, len(self.before))
        now[self.work] = self.before[self.work]
        np.testing.assert_array_equal(now, self.before, "memory outside the work area")
        assert self.run() == "OK"

    def first_descriptor(self, queue):
        """Its place in memory. The first segment has work for every queue."""
        assert self.start() == "OK"
        offset = self.driver.offset + self.board.written[queue_offset_register(queue)]
        assert self.wait() == "OK"
        return offset

    def damage(self, offset, mask):
        self.before[offset] ^= mask
        self.board.store(offset, self.before[offset : offset + 1])

    def assert_recovers_after_init(self):
        now = self.board.memory(0, len(self.before))
        assert self.driver.init() == "OK"
        image = slice(self.driver.offset, self.work.start)
        np.testing.assert_array_equal(now[image], self.before[image])
        self.before[image] = self.board.memory(0, len(self.before))[image]
        self.assert_recovers()


def spread(count, most=12):
    return np.unique(np.linspace(0, count - 1, most).astype(int)).tolist()


@pytest.mark.parametrize(
    "board", [(), ("--stall-seed", 1)], ids=["steady", "stalls"], indirect=True
)
@pytest.mark.parametrize("channel", ["read", "write"])
@pytest.mark.parametrize(("response", "interrupts"), [(SLVERR, True), (DECERR, False)])
def test_a_bus_error(net, board, channel, response, interrupts):
    rig = Rig(net, board, interrupts)
    # How far descriptors are read ahead depends on the timing, so the last few reads may not come.
    for burst in spread(rig.bursts[channel] - (20 if channel == "read" else 0)):
        board.ask(f"fail_{channel}", burst, response)
        assert rig.run() == f"BUS_{channel.upper()}", f"burst {burst}"
        assert f"answered a {channel} with an error" in rig.driver.message()
        assert board.read(REGISTERS["FAULT"]) == {"read": 1, "write": 2}[channel]
        rig.assert_recovers()


@either_way
@pytest.mark.parametrize("queue", QUEUES)
def test_a_damaged_descriptor(net, board, queue, interrupts):
    rig = Rig(net, board, interrupts)
    rig.damage(rig.first_descriptor(queue) + 9, 0x10)
    assert rig.run() == "DESCRIPTOR"
    rig.assert_recovers_after_init()


@pytest.mark.parametrize("queue", [queue for queue in QUEUES if queue != "COMPUTE"])
def test_a_descriptor_that_points_outside(net, board, queue):
    rig = Rig(net, board)
    descriptor = rig.first_descriptor(queue)
    for byte in (0, 10):  # the check, and bit 15 of the address
        rig.damage(descriptor + byte, 1)
    assert rig.run() == "RANGE"
    rig.assert_recovers_after_init()


@pytest.mark.parametrize("queue", ["ACTIVATION", "STORE"])
def test_a_run_of_no_elements_is_not_taken_for_a_whole_burst(net, board, queue):
    """Its last element lies before its first, so it would pass for being within the area."""
    rig = Rig(net, board)
    descriptor = rig.first_descriptor(queue)
    fields = int.from_bytes(rig.before[descriptor : descriptor + 16].tobytes(), "little")
    address_and_run, last_beat = (2**51 - 1) << 66, (rig.work.stop - rig.work.start) // 2 - 2
    damage = fields & address_and_run ^ last_beat << 66
    for byte, mask in enumerate(damage.to_bytes(16, "little")):
        rig.damage(descriptor + byte, mask)
        rig.damage(descriptor, mask)  # the check
    assert rig.run() == "RANGE"
    rig.assert_recovers_after_init()


@under_stalls
def test_damage_that_passes_the_check_stays_in_the_work_area(net, board):
    rig, random, seen = Rig(net, board, timeout_ms=40), np.random.default_rng(0), set()
    descriptors = [rig.first_descriptor(queue) for queue in QUEUES]
    for descriptor in descriptors * 8:
        mask = int(random.integers(1, 256))
        for byte in (0, random.integers(1, 32)):
            rig.damage(descriptor + byte, mask)
        seen.add(rig.driver.run(SAMPLES[0]))
        rig.assert_recovers_after_init()
    assert seen == {"OK", "RANGE", "TIMEOUT"}


@either_way
def test_a_reset_between_any_two_register_accesses(net, board, interrupts):
    rig, statuses = Rig(net, board, interrupts), []
    for accesses in range(rig.accesses):
        board.after(accesses, lambda: board.ask("reset"))
        statuses.append(rig.run())
        rig.assert_recovers()
    # A reset before a segment is set up, or after its end has been seen, does no harm.
    assert set(statuses) == {"OK", "RESET"}
    assert statuses.count("OK") < 16


@under_stalls
@either_way
def test_an_abort(net, board, interrupts):
    rig = Rig(net, board, interrupts)
    for polls in range(16):
        assert rig.start() == "OK"
        assert [rig.driver.poll() for _ in range(polls)] == ["PENDING"] * polls
        assert rig.driver.abort() == "OK"
        assert board.read(REGISTERS["FAULT"]) == 5
        assert (rig.driver.poll(), rig.wait()) == ("ABORTED", "ABORTED")
        rig.assert_recovers()


@either_way
def test_a_time_out(net, board, interrupts):
    rig = Rig(net, board, interrupts)
    rig.driver.setup.timeout_ms = 1
    assert (rig.driver.init(), rig.run()) == ("OK", "TIMEOUT")
    rig.driver.setup.timeout_ms = 0
    assert rig.driver.init() == "OK"
    rig.assert_recovers()


def test_a_core_that_finished_in_time_may_be_collected_late(net, board):
    rig = Rig(net, board, timeout_ms=10)
    assert rig.start() == "OK"
    board.ask("tick", 20_000)
    assert rig.wait() == "OK"


@pytest.mark.parametrize(
    ("interrupts", "timeout_ms", "remedy"), [(True, 0, ()), (False, 10, ()), (True, 10, ("reset",))]
)
def test_a_bus_that_hangs(net, board, interrupts, timeout_ms, remedy):
    rig = Rig(net, board, interrupts, timeout_ms)
    assert rig.start() == "OK"
    board.ask("hang", 1)
    assert rig.wait() == "HUNG"
    assert board.read(REGISTERS["STATUS"]) == BUSY
    # None of these may say that the device memory is free.
    assert (rig.driver.abort(), rig.run(), rig.driver.init()) == ("HUNG",) * 3
    if remedy:
        board.ask(*remedy)
    board.ask("hang", 0)
    assert (rig.driver.init(), rig.run()) == ("OK", "OK")
    rig.assert_recovers()


@pytest.mark.parametrize("accesses", [28, 33, 38])
def test_a_bus_that_comes_back_needs_no_new_init(net, board, accesses):
    rig = Rig(net, board, timeout_ms=10)
    board.after(accesses, lambda: board.ask("hang", 1))
    assert rig.run() in ("HUNG", "TIMEOUT")
    board.ask("hang", 0)
    assert rig.run() == "OK"
    rig.assert_recovers()


def test_a_run_left_by_a_dead_program_cannot_overwrite_new_weights(net, board):
    rig = Rig(net, board)
    assert rig.start() == "OK"
    successor = Driver(net.package, board, platform_of(board), offset=rig.work.start)
    assert successor.init() == "OK"
    board.ask("tick", 10_000)
    assert successor.run(SAMPLES[0]) == "OK"
    np.testing.assert_array_equal(successor.outputs[0], net.answers[0])


def test_two_models_take_turns(net, board, tmp_path):
    rig, retrained = Rig(net, board), network(tmp_path, seed=1)
    assert rig.start() == "OK"
    other = Driver(net.package, board, rig.driver.platform)
    other.use_image(np.fromfile(retrained.package / "driver/net.img", np.uint64))
    assert (other.init(), other.run(SAMPLES[0]), other.abort()) == ("OK", "BUSY", "OK")
    assert (other.self_test()[0], rig.driver.start(SAMPLES[0])) == ("OTHER_MODEL", "BUSY")
    assert (rig.wait(), other.run(SAMPLES[0])) == ("OK", "OK")
    np.testing.assert_array_equal(other.outputs[0], answers(retrained)[0])
    assert rig.run() == "OK"


@pytest.mark.parametrize("call", ["flush", "invalidate"])
def test_cache_upkeep_that_fails(net, board, call):
    rig = Rig(net, board)
    setattr(board, call, lambda *_: -1)
    assert rig.run() == "PLATFORM"
    delattr(board, call)
    rig.assert_recovers()


def test_power_up_state_changes_nothing(net, bridge):
    noise = set()
    for seed in range(6):
        with Board(net.package, bridge, "--stall-seed", seed) as board:
            noise.add(board.cached[:64].tobytes())
            assert [board.read(REGISTERS[name]) for name in ("STATUS", "FAULT")] == [0, 0]
            Rig(net, board).assert_recovers()
    assert len(noise) == 6
