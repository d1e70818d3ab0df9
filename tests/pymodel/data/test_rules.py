"""The reader's seven rules, on the kinds of file that once gave a wrong model with no word."""

import gzip
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from lutwise import InputError, Levels, Network, Vote
from lutwise.pymodel.data import read_dataset, read_test
from lutwise.pymodel.data.sources import read_table
from lutwise.pymodel.reading import read_codes
from lutwise.reports.summary import summary

rng = np.random.default_rng(0)
A, B = rng.integers(0, 1024, (2, 60)).tolist()
TURN = ["left" if a > b else "right" for a, b in zip(A, B, strict=True)]
CODES = [list(pair) for pair in zip(A, B, strict=True)]
SPEED = [a - b for a, b in CODES]


def lines(form="{},{},{}", *columns):
    return "".join(form.format(*row) + "\n" for row in zip(*columns or (A, B, TURN), strict=True))


def table(**columns):
    return ",".join(columns) + "\n" + lines(",".join(["{}"] * len(columns)), *columns.values())


CLEAN = table(a=A, b=B, turn=TURN)


@pytest.fixture
def file(tmp_path):
    def write(content, name="log.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def labels(dataset):
    return [dataset.classes[k] for k in dataset.targets[:, 0]]


def names(dataset):
    return [feature.name for feature in dataset.features]


def values(dataset, k=0):
    return dataset.features[k].value(dataset.codes[:, k]).tolist()


def network_for(dataset):
    count = len(dataset.classes)
    if not count:
        return Network(dataset.features, [], Levels([0], [[1]], [0], dataset.names, [1], [0]))
    return Network(
        dataset.features, [], Vote([0], [[1]] * count, [0] * count, dataset.classes, dataset.names)
    )


READ = {
    "commented rows": ("a b turn\n" + lines("{} {} {}\n# 9 9 oops"), {}),
    "a repeated header": (CLEAN.replace(f"\n{A[9]},", f"\nA, B, turn\n{A[9]},") + "a,b,turn\n", {}),
    "rows commented with no space": (
        "turn,a,b\n" + lines("{2},{0},{1}") + "#left,1,2\n",
        {"label": 1},
    ),
    "a commented header, twice": ("#a,b,turn\n" + lines() + "# a,b,turn\n", {}),
    "a stamp with no space": (lines("10:00:00.125>{},{},{}"), {}),
    "angle brackets": (lines("<{},{},{}>"), {}),
    "a spreadsheet's names": (table(Column1=A, Column2=B, Column3=TURN), {}),
    "pandas' names and index": (",0,1,2\n" + lines("{},{},{},{}", range(60), A, B, TURN), {}),
    "counts above, stated": ("60,two,classes\n" + lines(), {"header": False}),
    "a long stamp": (lines("[Mon Mar 02 10:00:00.125 2026] {},{},{}"), {}),
    "R's row names": ('"a","b","turn"\n' + lines('"{}",{},{},"{}"', range(1, 61), A, B, TURN), {}),
    "a separator after the data only": ("a,b,turn\n" + lines("{},{},{},"), {}),
    "a separator after the header only": ("a,b,turn,\n" + lines(), {}),
    "a comma and a tab": (lines("{},\t{},\t{}"), {}),
    "markdown": ("| a | b | turn |\n|---|---|---|\n" + lines("| {} | {} | {} |"), {}),
    "units": (table(a=[f"{a}% light" for a in A], b=[f"${b}" for b in B], turn=TURN), {}),
    "a mark after each line": (lines("{2},{0},{1};"), {"label": 1}),
    "that, with chosen features": (lines("{2},{0},{1};"), {"label": 1, "features": "2-3"}),
    "the label first": (table(Label=TURN, a=A, b=B), {}),
    "a numbered header": ("Sign,1,2,3\n" + lines("{2},{0},{1},0"), {"label": 1, "ignore": 4}),
    "a header of wavelengths": ("410,435,label\n" + lines(), {}),
    "such a header, stated": ("410,435,fruit\n" + lines(), {"header": True}),
    "tabs and spaces, stated": ("a\tb turn\n" + lines("{}\t{} {}"), {"separator": "space"}),
    "thousands, stated": (lines("{:,};{:,};{}"), {"decimal": "."}),
    "settings above": ("Logger,2\nRate,50\nGain,4\n\n" + CLEAN, {}),
    "padded settings above": ("Rate,50,,\n,,,\n" + CLEAN.replace("\n", ",\n"), {}),
    "a card's padding": (CLEAN + "\0" * 500, {}),
    "units for some columns": (CLEAN.replace("\n", "\ncm,,\n", 1), {}),
    "spaces for thousands": (lines("{:_};{:_};{}").replace("_", " "), {}),
    "dates in words": (
        table(day=[f"{k % 28 + 1} March {2000 + k}" for k in range(60)], a=A, b=B, turn=TURN),
        {},
    ),
    "utf-32": (CLEAN.encode("utf-32"), {"encoding": "utf-32"}),
    "gzip": (gzip.compress(CLEAN.encode()), {}),
    "parquet": (pd.DataFrame({"a": A, "b": B, "turn": TURN}).to_parquet(), {}),
}


@pytest.mark.parametrize("case", READ)
def test_a_file_is_read_right(case, file):
    content, options = READ[case]
    dataset = read_dataset(file(content), **options)
    assert (dataset.codes.tolist(), labels(dataset)) == (CODES, TURN)
    dialect = {k: v for k, v in options.items() if k not in ("label", "features", "ignore")}
    again = read_test(dataset, file(content), **dialect)
    assert (again.codes.tolist(), labels(again)) == (CODES, TURN)


CYRILLIC = CLEAN.replace("left", "влево").replace("right", "прямо")
REFUSED = {
    "the width changes at line 32": CLEAN[: CLEAN.index(f"\n{A[30]},{B[30]}") + 1]
    + lines("{},{},7,{}"),
    "line 2, has 2 values and not 3": "1,2\n3,4\n5,6\n" + lines() + "\n",
    "line 4, column 'a'.* is damaged": CLEAN.replace(f"\n{A[2]},", "\n5\x007,"),
    "line 62 is a second header": CLEAN + table(b=B, a=A, turn=TURN),
    "may part two values or be a decimal mark": lines("{},{}\t{}"),
    "such as '.*, .*, left'.*--separator": "-1,5, 2,5, left\n" + lines("{},5, {},25, {}"),
    "two values in a cell": "a\tb turn\n" + lines("{}\t{} {}"),
    "thousands mark.*--decimal": "a;b;turn\n" + lines("{:,};{};{}", [3 * a for a in A], B, TURN),
    "Pass --header or --no-header": "410,435,fruit\n" + lines(),
    "has 2 names, but the rows have 3": "a,b\n" + lines(),
    "such as '10:00:00.125 ": lines("10:00:00.125 {},{},{}"),
    "such as 'I .17. main: ": lines("I (17) main: {},{},{}"),
    "not UTF-8 and needs --encoding": CYRILLIC.encode("cp1251"),
    "--regress.*--categorical 'pwm'": table(a=A * 9, pwm=rng.integers(0, 255, 540)),
    "--label": table(a=A, turn=TURN, time=[f"10:00:{k:02}" for k in range(60)]),
    "with 'setosa', 'virginica', may be the header": "60,setosa,virginica\n" + lines("{0},{1},{0}"),
    "with 'steer', may be the header": "-45,45,steer\n" + lines("{0},{1},{0}"),
    "with '2', may be the header": "0,1,2\n" + lines("{},{},{}", A, B, [0, 1] * 30),
    "has 3 names, but the rows have 5": "a,b,turn\n" + lines("{},5,{},25,{}"),
    "has 3 names, but the rows have 4": "a,b,c\n" + lines("{},{},{},{}", sorted(A), A, B, TURN),
    "the width changes at line 22": "7,stop\n" * 20 + CLEAN,
    "the width changes at line 14": "stop,7\n" * 12 + CLEAN,
    "line 2, column 'a': 'ovf'": CLEAN.replace("\n", "\novf,ovf,stop\n", 1),
    "line 62 is a second header, with": "# a,b,turn\n" + lines() + "# b,a,turn\n" + lines(),
    "is a second header": table(a_1=A, a_2=B, turn=TURN) + table(A2=B, A1=A, turn=TURN),
    "such as 'right.t.*may part two values": "right\t1,2\n" + lines("{2}\t{0},{1}"),
    "such as '1,2,3;left'": "1,2,3;left\n" + lines("{0},{1},7;{2}"),
    "such as '1, 2,5, left'": "1, 2,5, left\n" + lines("{}, {},5, {}"),
    "such as '120 170'": "120 170,left\n"
    + lines("{} {},{}", range(200, 260), range(300, 360), TURN),
    "'1.153' may have a decimal mark": "a\tb\tturn\n1.153\t2\tleft\n" + lines("{}\t{}\t{}"),
    "such as '10:00:00 wood'": lines("10:00:{:02} wood,{},{}", range(60), B, TURN),
    "such as '0x": table(a=map(hex, A), b=B, turn=TURN),
    "'notes' is empty.*--label": table(a=A, turn=TURN, notes=[""] * 60),
    "12 different values.*--regress": table(a=A[:12], volts=np.arange(12) / 8),
    "sparse ARFF": "@relation r\n@attribute a numeric\n@data\n{0 1}\n",
    "is JSON": json.dumps([{"a": 1, "b": 2}] * 9, indent=1),
    "is JSON; save": lines('{{"a": {}, "b": {}, "turn": "{}"}}'),
    "is XML or HTML": '<?xml version="1.0"?>\n<log><row a="1"/></log>',
    "LIBSVM": lines("1 1:{} 2:{}", A, B),
    "an HDF5 file": b"\x89HDF\r\n\x1a\n" + bytes(range(256)),
    "is a binary file": rng.bytes(3000),
    "not a usable gzip file": gzip.compress(CLEAN.encode())[:-30],
    "not a usable Parquet file": b"PAR1 and no more",
    "not a usable ARFF file": "@relation r\n@attribute a numeric\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_is_refused_for_the_true_reason(cause, file):
    with pytest.raises(InputError, match=cause):
        read_dataset(file(REFUSED[cause]), skip_bad_rows="header" in cause or "UTF" in cause)


@pytest.mark.parametrize(
    ("form", "zero"), [("{},{},{}", 0), ("{:.2f},{:.2f},{}", 0), ("{:.1f},{:.1f},{}", 512)]
)
def test_commas_as_both_separator_and_decimal_mark_are_refused(form, zero, file):
    a, b = ([(value - zero) / 100 for value in column] for column in (A, B))
    both = file(lines(form, a, b, TURN).replace(".", ","))
    for stated in ({}, {"decimal": ","}, {"separator": ","}):
        with pytest.raises(InputError, match=r"one number with a decimal comma.*--decimal \."):
            read_table(both, dialect=stated)
    assert len(read_table(both, dialect={"decimal": "."}).columns) == 5


WHOLE = {
    "plain": lines("{0},{1},{1},{0},{2}"),
    "signed": lines("{0},{1},{0},{1}", SPEED, A),
    "all padded": lines("{0:04},{1:04},{1:04},{0:04},{2}"),
    "padded to less than their width": lines("{0},{1:03},{1},{0:03},{2}"),
    "two times of day": lines("{0},{1:02},{0},{1:02}", [a % 24 for a in A], [b % 60 for b in B]),
    "milliseconds": lines("{},{:03},{}", range(60), [a % 1000 for a in A], B),
    "rounded to -0": lines("{0:.0f},{1},{0:.0f},{1}", np.linspace(-3, 3, 60), [0, 1] * 30),
    "padded by hand": lines("{},{},{}", A, ["05", "5", "7"] * 20, TURN),
    "beside points": lines("1,{0:02},2,{0:02},0.5", range(40, 100)) + "1,05,2,05,0.5\n",
}


@pytest.mark.parametrize("case", WHOLE)
def test_whole_numbers_are_not_taken_for_halves_of_decimals(case, file):
    first = WHOLE[case].partition("\n")[0].split(",")
    assert [column[0] for column in read_table(file(WHOLE[case])).columns] == first


def test_what_was_stated_settles_a_doubt(file):
    assert read_dataset(file(CYRILLIC.encode("cp1251")), encoding="cp1251").classes == (
        "влево",
        "прямо",
    )
    halves = read_dataset(file(lines("{},5, {},25, {}")), separator=", ")
    assert values(halves) == pytest.approx([a + 0.5 for a in A], abs=0.1)
    marked = file("a;turn\n" + lines("{:,};{}", [a + 1000 for a in A], TURN))
    assert values(read_dataset(marked, decimal=".")) == [a + 1000 for a in A]
    assert values(read_dataset(marked, decimal=",")) == pytest.approx(
        [a / 1000 + 1 for a in A], abs=1e-3
    )
    many = file(table(a=A * 9, pwm=np.arange(540) % 200))
    assert len(read_dataset(many, categorical="pwm").classes) == 200
    with pytest.raises(InputError, match="'cp9' is no encoding"):
        read_dataset(many, encoding="cp9")


def test_other_containers(file, tmp_path):
    head = "% pump\n@relation p\n@attribute a numeric\n@attribute turn {left,  right}\n"
    arff = file(head + "@attribute b real\n@data\n" + lines("{0},{2},{1}") + "?,left,3\n")
    dataset = read_dataset(arff, label="turn")
    assert (names(dataset), labels(dataset)) == (["a", "b"], [*TURN, "left"])
    assert dataset.codes.tolist() == [*CODES, [dataset.features[0].missing, 3]]

    book = openpyxl.Workbook()
    hidden = book.create_sheet("old")
    hidden.sheet_state = "hidden"
    for row in zip(A, B, TURN, strict=True):
        book.active.append(row)
        hidden.append([1, 2, 3, 4, row[2]])
    book.save(tmp_path / "book.xlsx")
    assert read_dataset(tmp_path / "book.xlsx").codes.tolist() == CODES

    with zipfile.ZipFile(tmp_path / "log.zip", "w") as archive:
        archive.writestr("log.csv", CLEAN)
    with pytest.raises(InputError, match="a ZIP archive"):
        read_dataset(tmp_path / "log.zip")


TF = ["FT"[a > 500] for a in A]


@pytest.mark.parametrize(
    ("content", "features", "label"),
    [
        (table(a=A, bumper=[0, 1] * 30, go=TF), ["a", "bumper"], "go"),
        (table(a=A, clear=TF, turn=TURN), ["a", "clear"], "turn"),
        (table(a=A, b=B, t=np.arange(60) // 15), ["a", "b"], "t"),
        (table(cm=range(10, 130, 2), b=B, turn=TURN), ["cm", "b"], "turn"),
        (table(air_quality_index=A, line=B, turn=TURN), ["air_quality_index", "line"], "turn"),
        (table(time=A, b=B, turn=TURN), ["time", "b"], "turn"),
        (lines("{},{},{}", range(60), B, TURN), ["column1", "column2"], "label"),
        (table(n=range(60), millis=range(0, 600, 10), b=B, turn=TURN), ["b"], "turn"),
    ],
)
def test_no_guess_moves_the_label_or_drops_a_feature(content, features, label, file):
    dataset = read_dataset(file(content))
    assert (names(dataset), dataset.names) == (features, (label,))


@pytest.mark.parametrize(
    "classes",
    [
        ("1.1", "1.10", "2.1"),
        ("0001", "0010", "1010"),
        ("CM7", "Cm7", "G7"),
        (2, 7, 10),
        (0.5, 1.0, 1.5),
        ("0.5", "1", "10"),
    ],
)
def test_labels_come_back_as_typed(classes, file):
    path = file(table(a=A, y=classes * 20))
    dataset = read_dataset(path)
    assert repr(labels(dataset)) == repr(list(classes * 20))
    assert (read_test(dataset, path).targets == dataset.targets).all()


@pytest.mark.parametrize("classes", [(False, True), ("F", "T"), ("1", "2"), (1.0, 2.0), (3, 4)])
@pytest.mark.parametrize("rows", [np.array(CODES), pd.DataFrame(CODES), pl.DataFrame({"a": A})])
def test_labels_from_python_keep_their_type(classes, rows):
    assert repr(labels(read_dataset((rows, classes * 30)))) == repr(list(classes * 30))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names_whatever_y_is(frame):
    X, swapped = frame({"a": A, "b": B}), frame({"b": B, "a": A})
    bits = {"stop": np.array(A) % 2, "beep": np.array(B) % 2}
    for y, called in [
        (frame(bits), ("stop", "beep")),
        (np.transpose([*bits.values()]), ("y0", "y1")),
        (frame({"turn": TURN}), ("turn",)),
        (frame({"turn": TURN})["turn"], ("turn",)),
    ]:
        dataset = read_dataset((X, y))
        assert (names(dataset), dataset.names) == (["a", "b"], called)
        assert read_test(dataset, (swapped, y)).codes.tolist() == CODES
    dataset = read_dataset((X, frame(bits)))
    reversed_bits = frame(dict(reversed(bits.items())))
    assert (read_test(dataset, (X, reversed_bits)).targets == dataset.targets).all()
    assert read_codes(network_for(read_dataset((X, TURN))), swapped).tolist() == CODES


def test_dates_mean_a_log_only_if_the_rows_follow_them(file):
    dates = [f"{k % 30 + 1:02}/0{k // 30 + 4}/2026" for k in range(60)]
    assert read_dataset(file(table(date=dates, a=A, turn=TURN))).ordered
    shuffled = np.random.default_rng(1).permutation(dates)
    assert not read_dataset(file(table(date=shuffled, a=A, turn=TURN))).ordered


def test_a_constant_is_not_learned(file):
    with pytest.raises(InputError, match="'steer' never changes"):
        read_dataset(file(table(a=A, steer=[0] * 60)), regress=True)


def test_gaps_are_coded_and_counted(file):
    gaps, floors = ["", "NA", "?", "nan", *A[4:]], ["tile", "wood", "", "rug"] * 15
    dataset = read_dataset(file(table(a=gaps, floor=floors, turn=TURN)))
    a, floor = dataset.features
    assert dataset.codes[:, 0].tolist() == [a.top] * 4 + A[4:]
    assert (floor.categories, dataset.codes[:4, 1].tolist()) == (
        ("rug", "tile", "wood"),
        [1, 2, 3, 0],
    )
    said = summary(dataset)
    assert "missing values: 4 in a, 15 in floor" in said
    assert "60 rows" in said
    assert "label: 'turn', as 2 classes" in said


def test_a_class_may_be_called_null_if_the_user_insists(file):
    path = file(table(a=A, activity=["null", "walk"] * 30))
    with pytest.raises(InputError, match=r"'null' stands for a missing value.*--categorical"):
        read_dataset(path)
    dataset = read_dataset(path, categorical="activity")
    assert labels(read_test(dataset, path)) == ["null", "walk"] * 30


@pytest.mark.parametrize("words", [("no", "unknown", "yes"), ("2", "4", "more")])
def test_a_few_words_are_categories(words, file):
    assert read_dataset(file(table(a=words * 20, turn=TURN))).features[0].categories == words


def test_inf_is_the_farthest_reading(file):
    ahead = ["inf"] * 40 + [a / 100 for a in A[40:]]
    codes = read_dataset(file(table(ahead=ahead, turn=TURN))).codes[:, 0]
    assert codes[:40].min() > codes[40:].max()


def test_another_unit_is_not_taken_for_the_one_trained_on(file):
    network = network_for(read_dataset(file(table(a=[f"{a} cm" for a in A], turn=TURN))))
    assert read_codes(network, file("a\n12 cm\n7cm\n9\n")).tolist() == [[12], [7], [9]]
    with pytest.raises(InputError, match="'2 m' is not a number"):
        read_codes(network, file("a\n12 cm\n2 m\n"))


def test_kinds_ranges_and_widths_can_be_stated(file):
    path = file(table(a=[a // 3 for a in A], b=[b / 100 for b in B], zone=[3, 20] * 30, turn=TURN))
    a, b, zone = read_dataset(
        path, bits={"a": 10}, ranges={"b": (-5, 20)}, categorical="zone"
    ).features
    assert (a.bits, a.is_raw, b.value([0, b.top]).round(9).tolist()) == (10, True, [-5, 20])
    assert zone.categories == ("3", "20")
    assert [f.bits for f in read_dataset(path, bits=12).features] == [12, 12, 12]
    assert read_dataset((np.array(CODES), TURN), bits={"x1": 12}).features[1].bits == 12
    with pytest.raises(InputError, match="beyond 0 to 255"):
        read_dataset(path, bits={"a": 8})
    with pytest.raises(InputError, match="the least first"):
        read_dataset(path, ranges={"a": (9, 1)})
    with pytest.raises(InputError, match="'more' is not a number"):
        read_dataset(file(table(a=["2", "4", "more"] * 20, turn=TURN)), numeric="a")


def test_several_files_are_one_table(file, tmp_path):
    paths = [
        file(CLEAN, "runs/1.csv"),
        file(table(B=B, A=A, Turn=TURN).replace(",", ";"), "runs/2.csv"),
    ]
    for data in (paths, tmp_path / "runs"):
        dataset = read_dataset(data)
        assert (dataset.codes.tolist(), labels(dataset)) == (CODES * 2, TURN * 2)
    joined = read_table(paths)
    assert (joined.sources[joined.files[60]], joined.lines[60]) == (str(paths[1]), 2)
    with pytest.raises(InputError, match=r"3\.csv, line 2, column 'a'"):
        read_dataset([*paths, file(table(a=["ovf", *A[1:]], b=B, turn=TURN), "3.csv")])
    with pytest.raises(InputError, match="need the same columns"):
        read_dataset([*paths, file(table(a=A, c=B, turn=TURN))])


def test_a_file_for_each_class(file, tmp_path):
    paths = [file(table(a=A, b=B), f"fruit/{name}.csv") for name in ("lime", "plum")]
    for data in (paths, tmp_path / "fruit"):
        dataset = read_dataset(data)
        assert (names(dataset), labels(dataset)) == (["a", "b"], ["lime"] * 60 + ["plum"] * 60)
    assert labels(read_test(dataset, paths[1])) == ["plum"] * 60
    paths = [file(table(a=A, wet=[0, 1] * 30), f"{name}.csv") for name in ("lime", "plum")]
    assert read_dataset(paths).names == ("wet",)
    assert read_dataset(paths, label="file").classes == ("lime", "plum")


def test_each_row_gets_an_answer_or_none_does(file):
    network = network_for(read_dataset(file(CLEAN)))
    for content in ("900,NA\n10,900\n900,10\n", "a,b\n900,10\n10,900\n900,\n"):
        assert len(read_codes(network, file(content))) == 3
    for content, cause in [
        ("a,b\n900,10\n,\n10,900\n", "line 3, has no values"),
        ("a,b\n,\n900,10\n10,900\n", "line 2, has no values"),
        ("a,b\novf,ovf\n900,10\n10,900\n", "line 2, column 'a'"),
        ("a,b\n900,10\n10,900\n900", "line 4, has 1 value"),
        ("9x,1\n900,10\n10,900\n", "line 1, column"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_codes(network, file(content))
        assert len(read_codes(network, file(content), skip_bad_rows=True)) == 2


def test_position_counts_only_if_nothing_else_can_be_meant(file):
    unnamed = network_for(read_dataset((np.array(CODES), SPEED), regress=True))
    indexed = file(",left,right\n0,90,10\n1,10,90\n2,50,50\n")
    assert read_codes(unnamed, indexed).tolist() == [[90, 10], [10, 90], [50, 50]]

    timed = network_for(
        read_dataset(file(table(time=range(60), a=A, b=B, speed=SPEED)), regress=True)
    )
    with pytest.raises(InputError, match="no header that names"):
        read_codes(timed, file("1000,90,10\n1020,10,90\n1040,50,50\n"))

    named = network_for(read_dataset(file(table(x1=A, x2=B, y=TURN))))
    with pytest.raises(InputError, match="no column 'x1', 'x2'"):
        read_codes(named, file("id,humidity\n1,90\n2,10\n"))

    spectral = network_for(read_dataset(file("410,435,label\n" + lines())))
    assert read_codes(spectral, file("435,410\n70,5\n3,5\n")).tolist() == [[5, 70], [5, 3]]


def test_an_extra_column_is_not_taken_for_the_label_if_it_may_be_a_feature(file):
    speeds = network_for(read_dataset(file(lines("{},{},{}", A, B, SPEED)), regress=True))
    turns = network_for(read_dataset(file(lines())))
    for network, content in [(speeds, "0,90,10\n1,10,90\n2,50,50\n"), (turns, "7,90,10\n")]:
        with pytest.raises(InputError, match="no header that names"):
            read_codes(network, file(content))
    assert read_codes(speeds, file(lines("{},{},{}", A, B, SPEED))).tolist() == CODES
    for header in (",a,b", ",0,1"):
        assert read_codes(speeds, file(f"{header}\n0,5,6\n1,7,8\n")).tolist() == [[5, 6], [7, 8]]
    label_first = network_for(read_dataset(file(lines("{2},{0},{1}")), label=1))
    assert read_codes(label_first, file("5,6\n")).tolist() == [[5, 6]]


def test_one_column_keeps_its_header_and_its_gaps(file):
    network = network_for(read_dataset(file("410,label\n" + lines("{0},{2}"))))
    assert read_codes(network, file("410\n5\n6\n")).tolist() == [[5], [6]]
    with pytest.raises(InputError, match="line 3, has no values"):
        read_codes(network, file("410\n5\n\n6\n"))


def test_numbered_files_are_not_taken_for_classes(file):
    paths = [file(table(a=A, pwm=B), f"run{k}.csv") for k in (1, 2)]
    with pytest.raises(InputError, match=r"look numbered.*--regress.*--label file"):
        read_dataset(paths)
    assert read_dataset(paths, label="file").classes == ("run1", "run2")


def test_arff_as_weka_writes_it(file):
    head = '@RELATION p\n@attribute "air flow" real\n@attribute note string\n'
    head += "@attribute 'class' { 'gö left' , 'gö right' }\n@DATA\n% first\n"
    rows = lines("{0}, 'it\\'s, so', 'gö {2}'")
    dataset = read_dataset(file(head + rows))
    assert (names(dataset), values(dataset)) == (["air flow", "note"], A)
    assert dataset.features[1].categories == ("it's, so",)
    assert labels(dataset) == [f"gö {turn}" for turn in TURN]
    with pytest.raises(InputError, match="line 7, has 4 values"):
        read_dataset(file(head + "1,2,3,4\n" + rows))


def test_the_largest_numbers_do_not_overflow(file):
    path = file(table(a=[1.7e308, -1.7e308, 0.5] * 20, b=B, turn=TURN))
    with np.errstate(over="raise"):
        assert len({*read_dataset(path).codes[:, 0].tolist()}) == 3


def test_what_a_masked_array_hides_is_missing():
    x = np.ma.masked_greater(CODES, 1000)
    dataset = read_dataset((x, TURN))
    assert np.isnan(values(dataset)).tolist() == [a > 1000 for a in A]
    assert (read_codes(network_for(dataset), x) == dataset.codes).all()
    with pytest.raises(InputError, match="row 0, column 'label': the value is missing"):
        read_dataset((CODES, np.ma.masked_equal(TURN, TURN[0])))


@pytest.mark.filterwarnings("ignore:Determining the column names")
def test_a_dict_may_be_one_row_and_a_lazy_frame_is_named(file):
    network = network_for(read_dataset(file(CLEAN)))
    assert read_codes(network, {"b": 7, "a": 5}).tolist() == [[5, 7]]
    with pytest.raises(InputError, match="lazy frame"):
        read_codes(network, pl.LazyFrame({"a": A, "b": B}))
