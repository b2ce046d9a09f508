import json
import subprocess
import sys
from pathlib import Path

import pytest


def test_sample_learn_score(cli):
    cli("convert", "example:greenhouse", "world.bnet")
    cli("sample", "world.bnet", "--count", 1000, "-o", "pairs.csv")
    printed = cli("learn", "pairs.csv", "-o", "learned.lp")
    assert "pump_on, leak -> tank_empty" in printed and "support" in printed and "Held out: 100.00%" in printed
    assert json.loads(cli("score", "learned.lp", "--against", "world.bnet", "--json"))["wrong"] == 0
    assert json.loads(cli("learn", "pairs.csv", "--json"))["misfits"] == 0


def test_predict_matches_columns_by_name(cli, file):
    file("states.csv", "fuse_ok;current;wiring_ok\n1;1;0\n")
    assert cli("predict", "example:faulty_wiring", "states.csv").splitlines()[1] == "1,0,1,1,0,0"
    result = cli("predict", "example:faulty_wiring", "--state", "current, fuse_ok", "--gap", 2, "--json")
    assert json.loads(result)["after"] == [[0, 0, 0]]


def test_check_gives_witnesses(cli, file):
    file("bad.lp", "fluent(a; b). causes(a, b). causes((a, b), neg(b)).")
    assert "{a, b} has no successor" in cli("check", "bad.lp", status=1)
    file("good.bnet", "a, b")
    file("rows.csv", "before.a,before.b,after.a,after.b\n0,1,1,1\n\n0,1,0,1\n")
    assert "line 4: wrong for a" in cli("check", "good.bnet", "--data", "rows.csv", status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["learn", "ragged.csv", "-o", "old.lp"], "ragged.csv:3: this row has 1 cells"),
        (["learn", "missing.csv", "-o", "old.lp"], "missing.csv: cannot read it"),
        (["learn", "ragged.csv", "-o", "model.docx"], "use one of .lp"),
        (["learn", "ragged.csv", "-o", "nowhere/model.lp"], "folder does not exist"),
        (["convert", "old.lp", "old.lp"], "would replace an input"),
        (["sample", "example:twety"], "did you mean 'tweety'"),
        (["sample", "example:tweety", "--count", 10**12], "past the limit"),
    ],
)
def test_bad_input_loses_nothing(cli, file, arguments, message):
    file("ragged.csv", "before.a,after.a\n0,1\n1\n")
    file("old.lp", "precious")
    assert message in cli(*arguments, status=2)
    assert Path("old.lp").read_text() == "precious"


def test_help_loads_no_heavy_library():
    code = "import sys, causal_asp.cli.main; print(*{'numpy', 'numba', 'clingo', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
