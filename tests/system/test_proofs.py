"""The proofs that docs/proofs.md describes, and the seeded bugs that each must find."""

import pytest

from builder import Graph
from formal import Design, Proof, replace_once
from harness import PIXELS, ROOT, Case

DATAPATH = ["o2r_engine", "o2r_transfer_walker", "o2r_element_ram"]
READ_SIDE = ["o2r_reader", "o2r_read_ports", "o2r_queue"]
WRITE_SIDE = ["o2r_writer", "o2r_write_ports"]
# What the descriptors say, and how many are left, is of no account to the bus.
DESCRIPTORS = [f"*.descriptors.{name}" for name in ("beats_q", "check_q", "taken_q", "end_q")]


def tiled(properties, ports, free_modules, free_signals=()):
    parameters = {"PORTS": ports, "BUS_BITS": 32, "BURST_BEATS": 4, "REQUANT_LANES": 2}
    free = DATAPATH + free_modules
    return Proof("tiled_rtl", "o2r_core", properties, parameters, free, list(free_signals))


def reads(ports):
    return tiled(["bursts.sv", "reads.sv"], ports, [*WRITE_SIDE, "o2r_clip_counter"], DESCRIPTORS)


def writes(ports):
    return tiled(["bursts.sv", "writes.sv"], ports, [*READ_SIDE, "o2r_clip_counter"])


def chain(**parameters):
    return Proof("stream_rtl", "stream_chain", ["streams.sv", "stream_chain.sv"], parameters)


PROOFS = {
    "registers": tiled(["registers.sv"], 1, READ_SIDE + WRITE_SIDE),
    "reads": reads(1),
    "reads_on_two_ports": reads(2),
    "writes": writes(1),
    "writes_on_two_ports": writes(2),
    "store_route": Proof(
        "tiled_rtl",
        "o2r_core",
        ["store_route.sv"],
        {"BUS_BITS": 64, "BURST_BEATS": 2, "REQUANT_LANES": 2, "SCRATCH_BYTES": 256},
        ["o2r_engine", "o2r_element_ram", "o2r_reader", "o2r_scratch_loads", "o2r_scratchpad"],
        ["finished_q", "fault"],
        assertions="c:proof.* c:*awaiting_response.rules.* %u",
    ),
    "stream": chain(BEATS=1, PARTS=1, PAD=0),
    "stream_with_padding": chain(BEATS=2, PARTS=3, PAD=1),
}

# The proof, the assertion that must break, the module, its text, and the wrong text.
BUGS = [
    ("registers", "b.ours.held_until_taken", "registers", "if (s_axi_bready) s_axi_b", "s_axi_b"),
    ("registers", "r.ours.held_until_taken", "registers", "= !s_axi_rvalid;", "= 1'b1;"),
    ("registers", "response_follows_write", "registers", "awvalid && s_axi_wvalid", "awvalid"),
    ("reads", "held_until_taken", "burst_port", "if (axi_ready_i)", "if (axi_ready_i || hold_i)"),
    ("reads", "stays_within_4_kib", "burst_port", " && !wraps", ""),
    ("reads", "prefetched.rules.no_overflow", "queue", "room_q >= CHUNK[ROOM_BITS-1:0] && ", ""),
    ("reads", "issued.rules.no_overflow", "burst_port", " && !full", ""),
    ("reads_on_two_ports", "stays_within_area", "reader", "in_image ? image_bytes_i : ", ""),
    ("reads_on_two_ports", "arrived.rules.no_overflow", "read_ports", "BEATS / 4", "BEATS / 8"),
    ("writes", "stays_within_area", "burst_port", "last_element < ", "last_element <= "),
    ("writes", "wlast_follows_awlen", "writer", "<= staged_last", "<= read_last"),
    ("writes", "staging.rules.no_overflow", "writer", "STAGED_BEATS[3:0];", "9;"),
    ("writes", "quiet_between_runs", "writer", "= !unanswered;", "= !beat_valid;"),
    ("writes_on_two_ports", "wlast_follows_awlen", "write_ports", "last && upper_q", "last"),
    ("writes_on_two_ports", "w.ours.held_until_taken", "write_ports", "(!valid_q || m", "(1 || m"),
    ("store_route", "route_holds", "route", "valid_i && drained_i", "valid_i"),
    ("stream", "tlast_ends_each_sample", "stream_output", "(taken), .l", "(holds), .l"),
    ("stream", "held_until_taken", "stream_output", "pop_i(taken)", "pop_i(holds)"),
    ("stream", "takes_each_beat_once", "stream_input", "&& tready_o", "&& room_i"),
    ("stream", "queue.rules.no_overflow", "stream_output", "!claimed_q[BITS]", "1'b1"),
    ("stream_with_padding", "nothing_is_overwritten", "stream_buffer", "(DEPTH - 1) *", "DEPTH *"),
    (
        "stream_with_padding",
        "reads_what_was_written",
        "stream_buffer",
        "PARTS - 1), .E",
        "PARTS - 4), .E",
    ),
]


@pytest.fixture(scope="module")
def tiled_rtl(tmp_path_factory):
    """Each proof sets the core's parameters. Two depths are macros, and are made small here."""
    g = Graph()
    model = g.model(g.Conv(g.input(1, 2, 3, 3), g.weights(2, 2, 1, 1)))
    case = Case(tmp_path_factory.mktemp("tiled"), model)
    case.compile(target=PIXELS)
    rtl = case.package / "rtl"
    replace_once(rtl / "o2r_widths.vh", "O2R_OUTSTANDING 16", "O2R_OUTSTANDING 4")
    replace_once(rtl / "o2r_interface.vh", "PREFETCH_BEATS 32", "PREFETCH_BEATS 4")
    return list(rtl.iterdir())


@pytest.fixture(scope="module")
def stream_rtl():
    """A package has only the modules that its model needs, so these come from the source."""
    return [*(ROOT / "hw/rtl/common").iterdir(), *(ROOT / "hw/rtl/stream").iterdir()]


@pytest.fixture
def design(name, request, tmp_path):
    return Design(PROOFS[name], request.getfixturevalue(PROOFS[name].core), tmp_path)


@pytest.mark.parametrize("name", PROOFS)
def test_the_rules_hold(design):
    design.prove()


@pytest.mark.parametrize("name", PROOFS)
def test_the_covers_are_reached(design):
    design.reach_covers()


@pytest.mark.parametrize(
    ("name", "assertion", "module", "right", "wrong"),
    [pytest.param(*bug, id=f"{bug[0]}-{bug[1]}") for bug in BUGS],
)
def test_a_seeded_bug_is_found(design, assertion, module, right, wrong):
    replace_once(design.rtl / f"o2r_{module}.v", right, wrong)
    design.refute(assertion)


@pytest.mark.parametrize("name", ["stream"])
def test_induction_does_not_pass_a_bug_that_lies_deep(design):
    replace_once(design.rtl / "o2r_stream_output.v", "!claimed_q[BITS]", "1'b1")
    with pytest.raises(AssertionError, match="Property UNDECIDED"):
        design.prove()
