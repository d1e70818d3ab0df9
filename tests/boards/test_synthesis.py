"""Any network gets through synthesis. `benchmarks/builds.py` tries many more."""

import runpy
from pathlib import Path

import pytest
from sklearn.datasets import make_blobs

from lutwise import Core, Feature, LutClassifier, Network, Vote
from lutwise.boards.fitting import board_usage
from lutwise.boards.toolchain import tools
from lutwise.exporters.verilog import export_verilog
from lutwise.pymodel.netlist.ice40 import SHELL_CELLS

# Adding a bias with zero bits in it leaves carries whose inputs are both 0, as a spare table's are.
FALSE_LOOP = Network(
    [Feature(f"x{k}", 2) for k in range(4)],
    [],
    Vote(
        range(4),
        [[-1, 17, 0, 0], [-16, 0, -1, -16], [33, 1, -1, -16], [-16, 17, -16, -1]],
        [16, 20, -31, 34],
        "abcd",
    ),
)


def test_a_carry_that_shares_its_inputs_with_a_later_table_is_no_loop():
    assert board_usage(FALSE_LOOP, "icestick")[0].cells < 250


def test_nor_is_it_in_a_plain_synthesis_of_the_exported_verilog(tmp_path):
    export_verilog(FALSE_LOOP, tmp_path, "brain", "ice40")
    commands = ["read_verilog brain.v", "logger -warn Found.an.SCC -werror SCC", "synth_ice40"]
    tools.yosys([*commands, "write_json netlist.json"], tmp_path)
    assert tools.pack(tmp_path) == tools.core_usage(FALSE_LOOP)


@pytest.mark.parametrize("seed", range(3))
def test_a_core_counts_the_same_with_abc_as_without(seed, tmp_path):
    rows = make_blobs(200, 6, centers=2 + seed, cluster_std=9, random_state=seed)
    network = LutClassifier(cells=150 + 100 * seed, effort=0).fit(*rows).network_
    tools.yosys(tools.synthesise_component(Core(network, "ice40"), tmp_path), tmp_path)
    assert tools.pack(tmp_path) == tools.core_usage(network)


def test_a_sample_of_the_benchmark_s_networks_is_synthesised():
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "builds.py")
    for number, kind in enumerate(benchmark["KINDS"][2:], 1000):
        cells = int(benchmark["attempt"](kind, number, whole=False).split()[0])
        assert cells > SHELL_CELLS, kind
