"""train, predict, score and export, and the frame that every command runs in."""

import csv
import io
import json
import resource
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from lutwise import HebbClassifier, InputError, Network
from lutwise.cli import main
from lutwise.workflows import train
from lutwise.workflows.predict import predict
from lutwise.workflows.score import score

COMMAND = [sys.executable, "-m", "lutwise.cli"]
QUICK = ["--family", "perceptron"]
NASTY = ["</script>", "*/", "module", '[red]"a", b']


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def lutwise(capsys):
    def run(*arguments, code=0):
        returned = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert returned == code, err
        return json.loads(out) if "--json" in arguments else err if code else out

    return run


@pytest.fixture(scope="module")
def rows():
    pairs = np.random.default_rng(0).integers(0, 100, (150, 2)).tolist()
    return [[a, b, "влево" if a > b else "[/b], right"] for a, b in pairs if abs(a - b) > 9]


@pytest.fixture(scope="module")
def data(rows, tmp_path_factory):
    return write(tmp_path_factory.mktemp("mes données") / "log 1.csv", [["a", "b", "turn"], *rows])


@pytest.fixture(scope="module")
def model(data):
    train.train(data, "perceptron").save(path := data.with_name("modèle 1.lutwise"))
    return path


def test_train_predict_and_score_agree_with_python(lutwise, data, rows, model, tmp_path):
    facts = lutwise("train", data, "-o", tmp_path / "new/m", *QUICK, "--json")
    assert (tmp_path / "new/m").read_bytes() == model.read_bytes()
    assert (facts["features"], facts["rows"]) == (["a", "b"], len(rows))
    answers = list(csv.reader(io.StringIO(lutwise("predict", model, data))))
    assert answers == [["turn"], *([row[2]] for row in rows)]
    assert predict(model, data).tolist() == [row[2] for row in rows]

    flipped = [[b, a, turn] for a, b, turn in rows[:5]]
    test = write(tmp_path / "test.csv", [["A", "B", "Turn"], *flipped, *rows[5:20]])
    facts = lutwise("score", model, test, "--json")
    assert (facts["accuracy"], facts["rows"]) == (0.75, 20) == (score(model, test).accuracy, 20)
    assert "75.00% on 20 rows" in lutwise("score", model, test)


def test_python_takes_whatever_holds_a_network_and_names_what_it_cannot_take():
    X, y = [[0, 1], [1, 0]], ["a", "b"]
    for holder in (HebbClassifier().fit(X, y), train.train((X, y), "hebb")):
        assert predict(holder, X).tolist() == y
    for call, message in [
        (lambda: predict(HebbClassifier(), X), "fitted estimator"),
        (lambda: predict(holder, [[0, 1], [1]]), "differ in length"),
        (lambda: predict(holder, {0, 1}), "a frame, an array"),
        (lambda: train.train(X, y), "as one tuple"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_accuracy_is_named_for_the_rows_that_it_was_taken_on(lutwise, tmp_path):
    """On noise, only the rows that were trained on can look good."""
    noise = np.random.default_rng(0).integers(0, 2, (400, 101))
    data, test = write(tmp_path / "a.csv", noise[:100]), write(tmp_path / "b.csv", noise[100:])
    for options, kind in [
        ([], "held-out"),
        (["--test", test], "test"),
        (["--no-holdout"], "training"),
    ]:
        facts = lutwise("train", data, "-o", tmp_path / "m", *QUICK, *options, "--json")
        assert facts["accuracy_on"] == kind
        assert (facts["accuracy"] > 0.8) == (kind == "training")


def test_an_ordered_log_is_held_out_in_stretches(tmp_path):
    """Each situation lasts 20 rows and has a random label, so only a leak could predict it."""
    rng = np.random.default_rng(0)
    log = np.repeat(np.c_[rng.integers(0, 2, (60, 80)), rng.integers(0, 8, 60)], 20, axis=0)
    data = write(tmp_path / "log.csv", log)
    shuffled, ordered = (
        train.train(data, "hebb", ordered=ordered, holdout=True) for ordered in (False, True)
    )
    assert ordered.held_out.accuracy < 0.4 < 0.8 < shuffled.held_out.accuracy


def test_bits_and_levels_have_a_column_each(lutwise, tmp_path):
    table = [[a, b, a & b, a | b] for a in (0, 1) for b in (0, 1)]
    data, model = write(tmp_path / "a.csv", [NASTY, *table]), tmp_path / "m"
    lutwise("train", data, "-o", model, *QUICK, "--label", "3-4")
    answers = list(csv.reader(io.StringIO(lutwise("predict", model, data))))
    assert answers == [NASTY[2:], *([str(x) for x in row[2:]] for row in table)]

    data = write(data, [["x", "y"], *([x, x / 2] for x in range(16))])
    lutwise("train", data, "-o", model, "--family", "mlp", "--regress", "--set", "steps=300")
    levels = np.loadtxt(lutwise("predict", model, data).splitlines()[1:])
    facts = lutwise("score", model, data, "--json")
    assert facts["mean_error"]["y"] == pytest.approx(abs(levels - np.arange(16) / 2).mean())
    assert facts["metric"] == "r2" and facts["accuracy"] > 0.9


def test_skipped_rows_can_be_traced(lutwise, model, tmp_path):
    data = write(tmp_path / "a.csv", [["b", "a"], [1, 50], ["ovf", 2], [50, 1]])
    assert "line 3, column 'b'" in lutwise("predict", model, data, code=2)
    facts = lutwise("predict", model, data, "--skip-bad-rows", "--json")
    assert (facts["lines"], facts["predictions"]) == ([2, 4], ["влево", "[/b], right"])


def test_export_writes_either_language(lutwise, model, data, tmp_path):
    for to, written in [("c", {"n.h", "n_test.c"}), ("verilog", {"n.v", "n.json", "n.inputs.hex"})]:
        lutwise("export", model, "--to", to, "-o", tmp_path / to, "--name", "n", "--vectors", data)
        assert written <= {file.name for file in (tmp_path / to).iterdir()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.csv -o OUT", "absent.csv: No such file"),
        ("train DATA -o DATA", "is an input"),
        ("train DATA -o .", "is a folder"),
        ("train DATA -o OUT --family forest", "choose from lut"),
        ("train DATA -o OUT --board pynq", "choose from icebreaker"),
        ("train DATA -o OUT --board icestick --cells 9", "not both"),
        ("train DATA -o OUT --cells 0", "from 1 to"),
        ("train DATA -o OUT --family hebb --set fast", "NAME=VALUE"),
        ("train DATA -o OUT --family hebb --set cells=5", "as an option"),
        ("train DATA -o OUT --family mlp --set steps=many", "steps"),
        ("train DATA -o OUT --regress", "line 2, column 'turn'"),
        ("predict DATA MODEL", "Give the file that `train` wrote"),
        ("export MODEL --to vhdl -o OUT", "verilog or c"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(arguments, message, lutwise, data, model, tmp_path):
    paths = {"DATA": data, "MODEL": model, "OUT": tmp_path / "out"}
    arguments = [paths.get(word, word) for word in arguments.split()]
    assert message in lutwise(*arguments, code=2)
    assert message in lutwise(*arguments, "--json", code=2)["error"]
    assert not [*tmp_path.iterdir()]


def test_a_full_disk_leaves_the_earlier_output(model, tmp_path):
    header = tmp_path / "model.h"
    header.write_text("earlier")
    done = subprocess.run(
        [*COMMAND, "export", model, "--to", "c", "-o", tmp_path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env={"PYTHONDONTWRITEBYTECODE": "1"},  # the limit would cut bytecode short too
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (2, f"lutwise: {header}: File too large\n")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_full_standard_output_is_an_error(data, model):
    done = subprocess.run(
        ["sh", "-c", '"$@" > /dev/full', "sh", *COMMAND, "predict", model, data],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert done.stderr == "lutwise: standard output: No space left on device\n"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_earlier_model(stop, rows, tmp_path):
    data = write(tmp_path / "a.csv", [["A title"], *rows])
    (tmp_path / "m").write_text("earlier")
    arguments = [
        "train",
        data,
        "-o",
        tmp_path / "m",
        "--family",
        "anneal",
        "--set",
        "steps=9999999",
    ]
    with subprocess.Popen(
        [*COMMAND, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert "dropped line 1" in process.stderr.readline()
        process.send_signal(stop)
        assert process.wait(60) == 130
        assert process.stderr.read().endswith("lutwise: interrupted\n")
    assert (tmp_path / "m").read_text() == "earlier"
    assert len([*tmp_path.iterdir()]) == 2


def test_output_is_utf8_in_any_locale(data, model):
    environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([*COMMAND, "predict", model, data], env=environment, capture_output=True)
    assert "влево" in done.stdout.decode()


@pytest.mark.parametrize(
    ("arguments", "slow"),
    [
        ("--help", {"numpy", "rich", "amaranth", "matplotlib"}),
        ("predict MODEL DATA", {"sklearn", "scipy", "numba", "amaranth", "pandas.core"}),
        ("score MODEL DATA", {"sklearn", "scipy", "numba", "amaranth", "pandas.core"}),
        ("export MODEL --to c -o OUT", {"sklearn", "numba", "amaranth"}),
    ],
)
def test_quick_commands_load_no_slow_library(arguments, slow, data, model, tmp_path):
    paths = {"DATA": data, "MODEL": model, "OUT": tmp_path}
    arguments = [paths.get(word, word) for word in arguments.split()]
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "typer" in loaded and not loaded & slow


def test_a_saved_model_answers_alike_in_a_new_process(data, model):
    done = subprocess.run([*COMMAND, "predict", model, data, "--json"], capture_output=True)
    assert json.loads(done.stdout)["predictions"] == predict(Network.load(model), data).tolist()


def test_a_ctrl_c_that_lands_in_a_finaliser_still_stops_the_program():
    script = """
import sys, time
from lutwise.cli import main
main()
class Unlucky:
    def __del__(self):
        raise KeyboardInterrupt
try:
    Unlucky()
    time.sleep(30)
except KeyboardInterrupt:
    sys.exit(130)
"""
    assert subprocess.run([sys.executable, "-c", script, "--version"]).returncode == 130


def test_gaps_and_stated_widths_reach_the_circuit(lutwise, tmp_path):
    """A gap means "stop", as a near wall does, so it must be told from the farthest reading."""
    rows = [["" if k % 5 == 0 else k * 7 % 400, k % 7 / 2] for k in range(200)]
    rows = [[a, b, "stop" if a == "" or a < 100 else "go"] for a, b in rows]
    parts = [write(tmp_path / f"{k}.csv", [["a", "b", "y"], *rows[k::2]]) for k in range(2)]
    model, stated = tmp_path / "m", ["--bits", "a=10", "--range", "b=-1:5", "--no-holdout"]
    assert lutwise("train", *parts, "-o", model, *stated, "--json")["rows"] == 200
    new = write(tmp_path / "new.csv", [["a", "b"], ["NA", 1], [50, 1], [390, 1], ["inf", 1]])
    facts = lutwise("predict", model, new, "--scores", "--json")
    assert facts["predictions"] == ["stop", "stop", "go", "go"]
    assert facts["score_names"] == ["p(go)", "p(stop)"]
    assert np.argmax(facts["scores"], axis=1).tolist() == [1, 1, 0, 0]
    lutwise("verify", model, "--data", new)
    lutwise("export", model, "--to", "verilog", "--name", "n", "-o", tmp_path)
    a, b = json.loads((tmp_path / "n.json").read_text())["features"]
    assert (a["bits"], a["missing"], b["offset"]) == (11, 2047, -1)
    assert "2047 if missing" in (tmp_path / "n.v").read_text()
    assert "COL=LOW:HIGH" in lutwise("train", *parts, "-o", model, "--range", "b=5", code=2)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["a", "y"], [1, "p"]], "no column 'b'"),
        ([["a", "b"], [1, 2]], "needs the right answers"),
        ([["a", "b", "y"], [1, 2, "z"]], "the network's classes are"),
        ([["a", "b", "y"], [1, "ovf", "p"], [1, 2, "p"]], "not a number"),
    ],
)
def test_a_bad_test_file_is_found_before_training(rows, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "fit", lambda *_, **__: pytest.fail("it trained"))
    with pytest.raises(InputError, match=cause):
        train.train(
            {"a": [1, 2], "b": [4, 3], "y": ["p", "q"]}, test=write(tmp_path / "t.csv", rows)
        )


def test_every_reader_of_tables_takes_the_options_that_its_refusals_name(lutwise, tmp_path):
    table, model = tmp_path / "log.csv", tmp_path / "m.lutwise"
    rows = "".join(f"{k}~{'grün' if k > 3 else 'weiß'}\n" for k in range(8))
    table.write_text(f"größe~farbe\n{rows}ovf~grün\n7~grün\n", "cp1252")
    stated = ["--encoding", "cp1252", "--separator", "~", "--skip-bad-rows"]
    lutwise("train", table, "-o", model, *QUICK, *stated)
    for command in (
        ["show", model, "--data", table],
        ["verify", model, "--data", table, "--simulator", "amaranth"],
        ["export", model, "--to", "verilog", "-o", tmp_path, "--vectors", table],
    ):
        assert "--encoding" in lutwise(*command, code=2)
        lutwise(*command, *stated)
    assert len((tmp_path / "network.inputs.hex").read_text().split()) == 9


def test_a_command_reads_what_pandas_wrote_without_it_and_leaves_it_importable(lutwise, tmp_path):
    table, model = tmp_path / "log.parquet", tmp_path / "m.lutwise"
    columns = {
        "time": pd.date_range("2026-03-01", periods=8, freq="1001ns", tz="UTC"),
        "wait": pd.to_timedelta([5] * 8, "ns"),
        "front": pd.array([0, 1, None, 3, 4, 5, 6, 7], "Int64"),
        "turn": pd.Categorical(["left"] * 4 + ["right"] * 4),
    }
    pd.DataFrame(columns, index=[9, 3, 5, 1, 7, 2, 8, 0]).to_parquet(table)
    facts = lutwise("train", table, "-o", model, "--ignore", "wait", *QUICK, "--json")
    assert (facts["features"], facts["labels"]) == (["front"], ["turn"])
    program = (
        "import sys, lutwise.cli as c; c.main(); assert 'pandas' not in sys.modules; import pandas"
    )
    run = subprocess.run(
        [sys.executable, "-c", program, "predict", model, table],
        capture_output=True,
        text=True,
        check=True,
    )
    assert run.stdout == lutwise("predict", model, table)


@pytest.mark.parametrize(("balance", "weight"), [(None, 8), (True, 16), (False, 1)])
def test_a_lopsided_log_is_partly_balanced_by_default(balance, weight, monkeypatch):
    weights, fit = [], train.fit
    monkeypatch.setattr(
        train, "fit", lambda rows, *rest: weights.append(rows.row_weights) or fit(rows, *rest)
    )
    log = {"front": [0] * 64 + [1] * 4, "turn": ["ahead"] * 64 + ["left"] * 4}
    train.train(log, "hebb", ordered=True, holdout=False, balance=balance)
    assert weights[0][-1] / weights[0][0] == pytest.approx(weight)
