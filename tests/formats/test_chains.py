import gzip
import json
from fractions import Fraction as F
from pathlib import Path

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import causal_asp as ca

# From state 0, each step costs 2 + 1 and ends with probability 1/10.
DRN = """// A comment
@type: DTMC
@parameters

@reward_models
cost
@nr_states
2
@model
state 0 [2] init
\taction 0 [1]
\t\t0 : 9/10
\t\t1 : 0.1
state 1 [0] done "the end"
\taction 0 [0]
\t\t1 : 1
"""
TABLE = "from,to,probability,reward\n0,0,9/10,3\n0,done,0.1,3\n"
CHOICES = """from,action,to,probability,reward
home,walk,work,1,1
home,bus,stop,1,
stop,wait,work,3/4,4
stop,wait,lost,1/4,0
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.drn", DRN),
        ("c.drn", "\ufeff" + DRN.replace("\n", " \r\n").replace("\t", "  ").rstrip()),
        ("c.DRN.gz", gzip.compress(DRN.encode())),
        ("c.csv", TABLE),
        ("c.csv", "My chain\n\n" + TABLE.replace(",", " ; ").replace("0.1", "0,1").replace("from", "From")),
        ("c.tsv", TABLE.replace(",", "\t").replace("0.1", "10%")),
    ],
)
def test_one_chain_in_many_forms(file, name, content):
    chain = ca.read_chain(file(name, content))
    assert ca.solve(chain, "done", *chain.rewards)[0] == 30


def test_parametric_drn_with_placeholders(file):
    text = DRN.replace("@parameters\n", "@parameters\np\n@placeholders\n$0 : (-1*p+1)/(1)").replace("9/10", "$0")
    chain = ca.read_chain(file("c.drn", text.replace("0.1", "(p)/(1)")))
    assert ca.solve(chain, "the end", "cost")[0] == 3 / sympy.Symbol("p")


def test_prism_files(file):
    file("m.lab", '0="init" 1="deadlock" 2="done"\n0: 0\n1: 2\n')
    file("m.srew", '# Reward structure "cost"\n# State rewards\n2 1\n0 2\n')
    file("m.trew", '# Reward structure "cost"\n2 1\n0 1 6\n')
    file("m.tra", "2 3\n0 0 0.6666666666666666\n0 1 0.3333333333333333\n1 1 1\n")
    assert ca.solve(ca.read_chain("m.tra"), "done", "cost")[0] == 12
    file("d.tra", "3 2 3\n0 0 1 1 safe\n0 1 1 0.5 bold\n0 1 2 0.5 bold\n")
    assert ca.solve(ca.read_chain("d.tra", {0: {"safe": 0.5, "bold": 0.5}}), 1)[0] == F(3, 4)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.drn", DRN.replace("0.1", "0.2"), "c.drn:12: the probabilities of state 0 sum to 11/10"),
        ("c.drn", DRN.replace("0.1", "x"), "c.drn:13: unknown symbol 'x'"),
        ("c.drn", DRN.replace("1 : 0.1", "7 : 0.1"), "c.drn:13: there are only 2 states"),
        ("c.drn", DRN.replace("DTMC", "CTMC"), "only the types DTMC and MDP"),
        ("c.drn", DRN[:-9], "cut short"),
        ("c.drn.gz", gzip.compress(DRN.encode())[:-20], "cannot read it"),
        ("c.csv", TABLE.replace("0.1", "-0.1"), "c.csv:3: state 0 has the negative probability"),
        ("c.csv", TABLE.replace("0.1", "one tenth"), "c.csv:3: cannot read the number"),
        ("c.csv", TABLE.replace("reward", "rewrad"), "c.csv:1: expected the columns"),
        ("c.csv", CHOICES, "c.csv: this model has choices, so it needs a policy: state home can do walk, bus"),
        ("c.tra", "2 3\n0 1 1\n", "promises 3 entries"),
    ],
)
def test_bad_files(file, name, content, message):
    with pytest.raises(ca.InputError, match=message):
        ca.read_chain(file(name, content))


@given(st.integers(0, len(DRN)), st.integers(0, 12), st.text("019 :[],\n/-sé", max_size=4))
def test_a_damaged_drn_is_read_or_refused(file, at, removed, inserted):
    try:
        chain = ca.read_chain(file("c.drn", DRN[:at] + inserted + DRN[at + removed :]))
    except ca.InputError as error:
        assert str(error).startswith("c.drn")
    else:
        assert all(sum(chain.successors(state).values()) == 1 for state in chain.states)


def test_solve_command(cli):
    printed = cli("solve", "example:twostage", "--event", "B", "--discount", "0.99")
    assert "v1 = 14850/22801" in printed and "v0 = undefined" in printed
    result = json.loads(
        cli("solve", "example:twostage-p", "--set", "p=2/5", "--target", "won", "--start", "B", "--json")
    )
    assert result["start"] == {"value": "2/3"} and result["values"]["A1"] == "4/9"
    cli("solve", "example:twostage-p", "--plot", "v.svg")
    assert "<svg" in Path("v.svg").read_text()


def test_mediate_command(cli, file):
    file("m.csv", CHOICES)
    file("b.csv", "state,action,probability\nhome,bus,x\nhome,walk,1-x\n")
    options = "--policy-a", "uniform", "--policy-b", "b.csv", "--event", "stop", "--derivative", "x", "--json"
    result = json.loads(cli("mediate", "m.csv", *options))
    assert (result["nie"], result["direct"], result["derivatives"]) == ("2*x - 1", "0", {"x": "2"})


@pytest.mark.parametrize(
    ("rows", "cause"), [("a,end,1/2,0\na,End,1/2,0", "'End' and 'end' one state"), ("a,end,1,n/a", "must be known")]
)
def test_slips_in_a_typed_table_are_not_read_as_new_names(file, rows, cause):
    with pytest.raises(ca.InputError, match=cause):
        ca.read_chain(file("chain.csv", f"from,to,probability,reward\n{rows}\n"))
