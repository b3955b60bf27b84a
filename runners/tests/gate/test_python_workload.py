"""The python workload."""

import os
import subprocess
import sys

import pytest

# What base and head return, and part of the reason for "wrong"; None if head is right.
RETURNED = {
    "alike": (
        "np.float32([1, 2]), np.float64([1, 2]), np.eye(2, 3), [np.nan, np.inf, 1.0]",
        "np.float32([1, 2.00001]), [1, 2.0], np.eye(3, 2).T.astype('>f8'), [np.nan, np.inf, 1]",
        None,
    ),
    "tolerated": ("[1.0, 2]", "[1.001, 2]", None),
    "double": ("[1.0, 2, 4]", "[1, 2.000004, 4]", "relative error is 1e-06"),
    "new-nan": ("[1.0, 2]", "[1, float('nan')]", "result holds nan where base's holds 2"),
    "complex": ("np.array([1j])", "np.array([-1j])", "relative error is 2"),
    "shape": ("np.zeros((2, 3))", "np.zeros((3, 2))", "result is real[3, 2]"),
    "integer": ("[2**60]", "[2**60 + 1]", "result differs"),
    "nested": ("{'x': (1, 'a')}", "{'x': (1, 'b')}", "result['x'][1] differs"),
    "empty": ("{'x': {}, 'y': 2}", "{'y': 2}", "where base returns result['x']"),
    "record": ("(10**9, 0.5)", "(10**9, 0.9)", "result[1] holds 0.9"),
    "mask": ("np.ma.array([1, 2], mask=[0, 1])", "np.ma.array([1, 2], mask=[1, 0])", "result.mask"),
    "masked": ("np.ma.array([1, 2], mask=[0, 1])", "np.ma.array([1, 3], mask=[0, 1])", None),
    "lost-key": ("{'x': 1, 'y': 2}", "{'x': 1}", "nothing more where base returns result['y']"),
}


def write_side(folder, source):
    folder.mkdir(exist_ok=True)
    (folder / "bench.py").write_text(source)


def case(name, run, **keys):
    return {"workload": "python", "name": name, "run": run, "python": sys.executable, **keys}


def check_sides(trueline, cases, status):
    """With no budget to speak of, a gate only checks."""
    sides = ["--base", "base", "--head", "head", "--budget", "1ms"]
    answer = trueline.json("gate", trueline.suite([], cases), *sides, status=status)
    return {c["case"]: c for c in answer["cases"]}


def test_returned_values_are_judged_against_bases(trueline):
    for index, side in enumerate(["base", "head"]):
        texts = {name: pair[index] for name, pair in RETURNED.items()}
        write_side(
            trueline.folder / side,
            f"def f(name):\n    text = {texts}[name]\n"
            "    return eval(text, {'np': 'np.' in text and __import__('numpy')})\n",
        )
    cases = [case(name, ["bench.py:f", name]) for name in RETURNED]
    cases[list(RETURNED).index("tolerated")]["tolerance"] = 0.01
    judged = check_sides(trueline, cases, status=1)
    for name, (_, _, reason) in RETURNED.items():
        assert (judged[name]["verdict"] == "wrong") == bool(reason), judged[name]
        assert (reason or "") in judged[name]["reason"]
    assert judged["alike"]["bits_changed"]


NARROW = """import numpy as np
def make(dtype, offset):
    return (np.random.default_rng(1).normal(size=(64, 512)) + offset).astype(dtype)
def variance(x): return {variance}
def mended(x): return variance(x)
def total(x): return float({total})
def noisy(x): return x * ({noisy} + 0 * x)
def drawn(x): return np.random.default_rng(x.itemsize).normal(size=99).astype(x.dtype) * {drawn}
"""


def test_bases_own_error_in_f64_sets_the_limits(trueline):
    sides = {
        "base": ("(x * x).mean(1) - x.mean(1) ** 2", "1", "1"),
        "head": ("x.var(1)", "(1 + np.resize([0.01, -0.01], 512)).astype(x.dtype)", "1.01"),
    }
    totals = {"base": "(x * x).sum()", "head": "(x * x).cumsum()[-1]"}
    for side, (variance, noisy, drawn) in sides.items():
        source = NARROW.format(variance=variance, noisy=noisy, drawn=drawn, total=totals[side])
        write_side(trueline.folder / side, source)
    inputs = {"variance": ("float32", 100), "noisy": ("float16", 0), "drawn": ("float32", 0)}
    inputs |= {"mended": ("float32", 1000), "total": ("float32", 0)}
    cases = [case(f, [f"bench.py:{f}", *inputs[f]], setup="make") for f in inputs]
    judged = check_sides(trueline, cases, status=1)
    # Base's variance cancels, so a better one differs from it by more than half of the digits.
    assert judged["variance"]["verdict"] != "wrong" and judged["variance"]["bits_changed"]
    assert judged["mended"]["verdict"] != "wrong"
    assert judged["total"]["verdict"] != "wrong" and judged["total"]["bits_changed"]
    # 1% of noise without a bias is within half of f16's digits, but far beyond base's error.
    assert "norm_error" in judged["noisy"]["reason"]
    # In f64 this draws other numbers, which must not pass for a large rounding error.
    assert judged["drawn"]["verdict"] == "wrong"


def test_tensors_are_judged_like_arrays(trueline):
    python = os.environ.get("TRUELINE_PYTHON")
    if not python:
        pytest.skip("TRUELINE_PYTHON is not set")
    source = "import torch\ndef f(): return torch.arange(3), torch.tensor([1j]).conj(), {}\n"
    write_side(trueline.folder / "base", source.format("torch.tensor([[1., 2]]).T.bfloat16()"))
    write_side(
        trueline.folder / "head", source.format("torch.tensor([[1.], [3]], requires_grad=True)")
    )
    judged = check_sides(trueline, [case("f", "bench.py:f", python=python)], status=1)
    assert "result[2] holds 3 where base's holds 2" in judged["f"]["reason"]


def test_imports_and_setup_are_not_timed(trueline):
    (trueline.folder / "sibling.py").write_text("import time\ntime.sleep(0.3)\n")
    write_side(
        trueline.folder,
        "import os, sibling, time\n"
        "def make(n, word): time.sleep(0.3); return n + 1, word\n"
        "def f(n, word):\n"
        "    print('chatter')\n"
        "    assert (n, word, os.environ['OMP_NUM_THREADS']) == (4, 'a b', '2')\n"
        "    time.sleep(0.003)\n",
    )
    suite = trueline.suite([], [case("f", ["bench.py:f", 3, "a b"], setup="make", threads=2)])
    (result,) = trueline.results("run", suite, "--rounds", 1)
    assert 0.003 <= result["seconds"]["median"] < 0.2
    assert not list(trueline.folder.glob("**/__pycache__"))


def test_each_way_to_fail_has_its_reason(trueline):
    write_side(
        trueline.folder,
        "import os, sys\n"
        "def raises(): 1 / 0\n"
        "def exits(): sys.exit(0)\n"
        "def vanishes(): os._exit(0)\n"
        "def lazy(): yield\n"
        "def skips(): import unittest; raise unittest.SkipTest('no GPU')\n",
    )
    reasons = {
        "bench.py:raises": "bench.py:2: ZeroDivisionError",
        "bench.py:exits": "SystemExit",
        "bench.py:vanishes": "without a result",
        "bench.py:lazy": "does not run it",
        "bench.py:skips": "no GPU",
        "bench.py:absent": "no function 'absent'",
        "absent.py:f": "no file absent.py",
    }
    suite = trueline.suite([], [case(run, run) for run in reasons])
    for result in trueline.results("verify", suite, status=3):
        assert reasons[result["case"]] in result["reason"]
        assert result["status"] == ("skipped" if "skips" in result["case"] else "failed")
    suite = trueline.suite([], [case("f", "bench.py")])
    assert "file.py:function" in trueline("run", suite, status=2).stderr


def test_a_head_that_skips_a_case_does_not_pass(trueline):
    skip = "import unittest; raise unittest.SkipTest('no extension')"
    write_side(trueline.folder / "base", "def f(): return 1\ndef g(): return 1\n")
    write_side(trueline.folder / "head", f"def f(): {skip}\ndef g(): return 1\n")
    suite = trueline.suite([], [case(name, f"bench.py:{name}") for name in "fg"])
    gate = (
        "gate",
        suite,
        "--base",
        "base",
        "--head",
        "head",
        "--budget",
        "1ms",
        "--inconclusive",
        "pass",
    )
    skipped = trueline.json(*gate, status=3)["cases"][0]
    assert (skipped["case"], skipped["verdict"], skipped["unproven"]) == ("f", "removed", True)
    trueline(*gate, "--accept", "f")


def test_two_interpreters_meet_in_one_unnamed_case(trueline):
    for name in ("old", "new"):
        venv = [sys.executable, "-m", "venv", "--without-pip", trueline.folder / name]
        subprocess.run(venv, check=True)
    write_side(trueline.folder, "import sys\ndef f(): return sys.prefix.endswith('new')\n")
    unnamed = {"workload": "python", "run": "bench.py:f", "python": "${python}"}
    suite = trueline.suite([], [unnamed], vars={"python": "python3"})
    gate = ["gate", suite, "--base", ".", "--base-set", "python=old/bin/python", "--head-set"]
    answer = trueline.json(*gate, "python=new/bin/python", status=1)
    assert [c["verdict"] for c in answer["cases"]] == ["wrong"]
    assert "gone/bin/python" in trueline(*gate, "python=gone/bin/python", status=2).stderr


CLASSES = """
import ast, collections, dataclasses, datetime, decimal, enum, fractions, pathlib, threading, types
class Plain:
    def __init__(self, **attributes): vars(self).update(attributes)
class Slotted:
    __slots__ = ("x",)
    def __init__(self, x): self.x = x
class Special(Plain): pass
Add, Mul = (dataclasses.dataclass(type(name, (), {})) for name in ("Add", "Mul"))
Ordered = collections.OrderedDict
Colour = enum.Enum("Colour", "RED BLUE")
def ring(last):
    nodes = [Plain(value=0) for _ in range(3000)]
    for index, node in enumerate(nodes): node.next = nodes[index - 1]
    nodes[1].value = last
    return nodes[0]
def f(name): return eval(TEXTS[name])
"""

# What base and head return, whether head is wrong, and part of what is said of it.
OBJECTS = {
    "plain": ("Plain(x=1)", "Plain(x=2)", True, "result.x differs"),
    "slots": ("Slotted([1.0])", "Slotted([2.0])", True, "result.x holds 2"),
    "private": ("Plain(n=1, _data=[1])", "Plain(n=1, _data=[1, 2])", True, "result._data"),
    "decimal": ("decimal.Decimal('0.1')", "decimal.Decimal('0.2')", True, "result differs"),
    "fraction": ("fractions.Fraction(1, 3)", "fractions.Fraction(2, 3)", True, "differs"),
    "deque": ("collections.deque([1])", "collections.deque([2])", True, "result differs"),
    "date": ("datetime.date(2020, 1, 1)", "datetime.date(2020, 1, 2)", True, "differs"),
    "enum": ("Colour.RED", "Colour.BLUE", True, "result differs"),
    "namespace": ("types.SimpleNamespace(x=1)", "types.SimpleNamespace(x=2)", True, "result.x"),
    "lazy": ("[map(abs, [1])]", "[map(abs, [2])]", True, "result[0] differs"),
    "ring": ("ring(1)", "ring(2)", True, "next.value differs"),
    "tree": ("ast.parse('a+b')", "ast.parse('a-b')", True, ".op is of class Sub, but base's is"),
    "node": ("[Mul(), Add()]", "[Mul(), Mul()]", True, "result[1] is of class Mul"),
    "order": ("Ordered(a=1, b=2)", "Ordered(b=2, a=1)", True, "result.<order> differs"),
    "unordered": ("Ordered(a=1, b=2)", "dict(b=2, a=1)", False, ""),
    "own-path": (*["[__file__, pathlib.Path(__file__)]"] * 2, False, ""),
    "path": ("pathlib.Path('a').resolve()", "pathlib.Path('b').resolve()", True, "result differs"),
    "renamed": ("type('Old', (), {})()", "Plain()", False, ""),
    "subclass": ("Plain(x=1)", "Special(x=1)", False, ""),
    "equal": ("decimal.Decimal('1.50'), {Plain(x=1)}", "decimal.Decimal(1.5), {Plain(x=1)}", 0, ""),
    "new-cache": ("Plain(x=1)", "Plain(x=1, _cache={1: 2})", False, ""),
    "redesign": ("Plain(x=1, _a=[1])", "Plain(x=1, _b=[1])", False, "result._a was not judged"),
    "opaque": ("[threading.Lock()]", "[threading.Lock()]", False, "result[0] was not judged"),
}


def test_objects_of_any_class_are_judged(trueline):
    for index, side in enumerate(["base", "head"]):
        texts = {name: row[index] for name, row in OBJECTS.items()}
        write_side(trueline.folder / side, f"TEXTS = {texts}\n{CLASSES}")
    judged = check_sides(trueline, [case(name, ["bench.py:f", name]) for name in OBJECTS], status=1)
    for name, (_, _, is_wrong, said) in OBJECTS.items():
        found = judged[name]
        assert found["verdict"] == ("wrong" if is_wrong else "inconclusive"), found
        assert said in found["reason"] + found["note"], found


def test_an_answer_that_is_left_in_an_argument_is_judged(trueline):
    source = "def make(): return object(), [3, 1, 2]\ndef f(_, items): items.{}()\n"
    write_side(trueline.folder / "base", source.format("sort"))
    write_side(trueline.folder / "head", source.format("reverse"))
    judged = check_sides(trueline, [case("f", "bench.py:f", setup="make")], status=1)
    assert "argument 2 differs" in judged["f"]["reason"]


def test_a_tables_labels_are_judged(trueline):
    source = (
        "import numpy\n"
        "class Table:\n"
        "    columns = {}\n"
        "    def __array__(self, *_): return numpy.eye(2)\n"
        "def f(): return Table()\n"
    )
    write_side(trueline.folder / "base", source.format(["x", "y"]))
    write_side(trueline.folder / "head", source.format(["y", "x"]))
    judged = check_sides(trueline, [case("f", "bench.py:f")], status=1)
    assert "result.columns[0] differs" in judged["f"]["reason"]
