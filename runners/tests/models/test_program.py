"""`apply model.pt2` and the program workload, on programs that need no PyTorch to make."""

import numpy as np
import pytest
from pt2_writer import block, node, write

X = {"x": ("float32", [4])}
ROWS = "Symbol('s0', positive=True, integer=True)"
ONES = np.ones(4, np.float32)
POSITIVE = [node("s", "sum.default", self="x"), node("p", "gt.Scalar", self="s", other=0)]
DOUBLE = block("a", [node("b", "mul.Tensor", self="a", other=2)], "b")
ENDLESS = [node("out", "while_loop", block("x", POSITIVE, "p"), DOUBLE, ["x"], [])]


def apply(trueline, program, *args, status=0, **inputs):
    np.savez(trueline.folder / "in.npz", **inputs)
    out = trueline.folder / "out.npz"
    out.unlink(missing_ok=True)
    done = trueline("apply", program, "--in", "in.npz", "--out", out, *args, status=status)
    assert out.exists() == (status == 0)
    return done.stderr if status else dict(np.load(out))


def test_unused_tensors_are_named(trueline, tmp_path):
    program = write(tmp_path / "p.pt2", X, [node("out", "neg.default", self="x")])
    np.savez(tmp_path / "in.npz", x=ONES, attention_mask=ONES)
    done = trueline("apply", program, "--in", "in.npz", "--out", "out.npz")
    assert "does not use 'attention_mask'" in done.stderr


def case(file, **keys):
    return {"workload": "program", "file": file, **keys}


@pytest.mark.parametrize("mode", ["graph", "eager"])
def test_twenty_chained_conds(trueline, tmp_path, mode):
    increment = block("a", [node("b", "add.Tensor", self="a", other=1)], "b")
    nodes = [node(f"v{i + 1}", "cond", "p", DOUBLE, increment, [f"v{i}"]) for i in range(20)]
    program = write(tmp_path / "m.pt2", {"p": ("bool", []), "v0": X["x"]}, nodes, "v20")
    for truth, wanted in ((True, 1048576), (False, 21)):
        found = apply(trueline, program, f"mode={mode}", p=truth, v0=ONES)
        assert found["out.0"].tolist() == [wanted] * 4


def cond_against(nodes, outputs, predicate="p"):
    return [*POSITIVE, node("out", "cond", predicate, DOUBLE, block("a", nodes, outputs), ["x"])]


SUM = [node("b", "sum.default", self="a")]
BAD_GRAPHS = {
    "branches differ: output 0 is f32[4] against f32[]": cond_against(SUM, "b"),
    "branches differ: 1 outputs against 2": cond_against([], "a a"),
    "f32[4] against bool[4]": cond_against([node("b", "gt.Scalar", self="a", other=0)], "b"),
    "predicate must be one value, but is f32[4]": cond_against([], "a", predicate="x"),
    "its predicate must be one value": [node("out", "while_loop", DOUBLE, DOUBLE, ["x"], [])],
    "carried values and the body's differ": [
        node("out", "while_loop", block("x", POSITIVE, "p"), block("a", SUM, "b"), ["x"], [])
    ],
    "nothing has given 'y' a value": [node("out", "relu.default", self="y")],
    "index 4 is out of range": [node("out", "select.int", self="x", dim=0, index=4)],
    "cannot take the shape [5]": [node("out", "view.default", self="x", size=[5])],
    "reaches outside": [node("out", "as_strided.default", self="x", size=[3], stride=[2])],
    "lacks the argument 'other'": [node("out", "mul.Tensor", self="x")],
    "limit of 1 TiB": [node("out", "zeros.default", size=[1 << 50])],
    "elements share memory": [
        node("e", "expand.default", self="x", size=[2, 4]),
        node("out", "relu_.default", self="e"),
    ],
}


@pytest.mark.parametrize("cause", BAD_GRAPHS)
def test_a_bad_graph_is_refused_with_its_cause(trueline, tmp_path, cause):
    program = write(tmp_path / "m.pt2", X, BAD_GRAPHS[cause])
    assert cause in apply(trueline, program, x=ONES, status=2)
    assert cause in trueline("verify", trueline.suite(["cpu"], [case(program)]), status=2).stderr


def test_inputs_must_be_those_that_were_exported(trueline, tmp_path):
    program = write(
        tmp_path / "m.pt2",
        {"x": ("float32", [ROWS, 2]), "y": ("float32", [f"Add({ROWS}, Integer(1))", 2])},
        [node("out", "cat.default", tensors=["x", "y"])],
        range_constraints={"s0": {"min_val": 2, "max_val": 8}},
        guards_code=["L['x'].size()[0] != 5"],
    )

    def rows(count, columns=2):
        return np.arange(count * columns, dtype=np.float32).reshape(columns, count).T

    found = apply(trueline, program, x=rows(8), y=rows(9), unused=ONES)
    assert np.array_equal(found["out.0"], np.concatenate([rows(8), rows(9)]))
    for cause, inputs in {
        "the input 'y' is missing": {"x": rows(2)},
        "is 9, outside the exported range of 2 to 8": {"x": rows(9), "y": rows(10)},
        "is 1, outside the exported range": {"x": rows(1), "y": rows(2)},
        "dimension 0 of input 'y' is 4, but must be 3": {"x": rows(2), "y": rows(4)},
        "dimension 1 of input 'x' is 3, but must be 2": {"x": rows(2, 3), "y": rows(3)},
        "must be f32 with 2 dimensions, not f64[2,2]": {"x": np.ones((2, 2)), "y": rows(3)},
        "only for inputs with L['x'].size()[0] != 5": {"x": rows(5), "y": rows(6)},
    }.items():
        assert cause in apply(trueline, program, status=2, **inputs)
    suite = trueline.suite(["cpu"], [case(program, sizes=9)])
    assert "outside the exported range" in trueline("verify", suite, status=2).stderr


def test_an_index_out_of_range_counts_only_in_the_branch_taken(trueline, tmp_path):
    look_up = block("a i", [node("b", "index_select.default", self="a", dim=0, index="i")], "b")
    nodes = [*POSITIVE, node("out", "cond", "p", look_up, block("a i", [], "a"), ["x", "i"])]
    program = write(tmp_path / "m.pt2", X, nodes, weights={"i": np.array([0, 1, 4, 2])})
    assert apply(trueline, program, x=-ONES)["out.0"].tolist() == [-1] * 4
    assert "index is out of range for dimension 0" in apply(trueline, program, x=ONES, status=2)


def test_a_loop_that_does_not_end_is_stopped(trueline, tmp_path):
    program = write(tmp_path / "m.pt2", X, ENDLESS)
    assert "timeout" in apply(trueline, program, "timeout=0.3", x=ONES, status=3)
    suite = trueline.suite(["cpu"], [case(program, input="in.npz", timeout="300ms")])
    [result] = trueline.results("verify", suite, status=3)
    assert result["status"] == "failed" and "timeout" in result["reason"]


def test_all_unsupported_operators_are_listed_before_anything_runs(trueline, tmp_path):
    names = [f"special_function_{i}.default" for i in range(90)]
    inner = block("a", [node("b", "add.out", self="a", other=1, out="a")], "b")
    nodes = [*ENDLESS, *(node(f"v{i}", name, self="x") for i, name in enumerate(names))]
    program = write(
        tmp_path / "m.pt2",
        X,
        [*nodes, node("c", "cond", "x", inner, inner, ["x"])],
        records={"out": X["x"]},
    )
    said = apply(trueline, program, x=ONES, status=2)
    assert all(said.count(f"aten.{name}\n") == 1 for name in [*names, "add.out"])
    [result] = trueline.results("verify", trueline.suite(["cpu"], [case(program)]), status=3)
    assert result["status"] == "skipped" and names[0] in result["reason"]


def test_state_starts_afresh_after_timing(trueline, tmp_path):
    nodes = [
        node("c", "add_.Tensor", self="n", other="x"),
        node("out", "mul_.Tensor", self="x", other="c"),
    ]
    program = write(tmp_path / "m.pt2", X, nodes, weights={"n": ONES})
    [result] = trueline.results("run", trueline.suite(["cpu"], [case(program)]), "--rounds", 1)
    assert result["status"] == "ok" and result["numerics"]["relative_error"] == 0
    assert "differs" not in result["note"]


def test_against_stores_error_and_agreement(trueline, tmp_path):
    random = np.random.default_rng(1)
    x, w = (random.standard_normal(shape, np.float32) for shape in ((50, 64), (20, 64)))
    np.savez(tmp_path / "in.npz", x=x)
    nodes = [node("out", "linear.default", input="x", weight="w")]
    write(tmp_path / "a.pt2", {"x": ("float32", [ROWS, 64])}, nodes, weights={"w": w})
    trueline("convert", "a.pt2", "b.pt2", "--mx", "mxfp4")
    trueline("convert", "b.pt2", "w.npz", "--dequantize")
    original, changed = x @ w.T, x @ np.load(tmp_path / "w.npz")["w"].T
    keys = case("b.pt2", input="in.npz", against="a.pt2")
    [result] = trueline.results("verify", trueline.suite(["cpu"], [keys]))
    error = np.linalg.norm(changed - original) / np.linalg.norm(original)
    agreement = np.mean(changed.argmax(1) == original.argmax(1))
    assert result["numerics"]["against_error"] == pytest.approx(error, rel=1e-4)
    assert result["numerics"]["top1_agreement"] == agreement < 1
    assert f"top-1 agreement of {agreement:.1%}" in result["note"]
    metrics = result["rounds"][0]["metrics"]
    assert (metrics["packed_products"], metrics["graph_breaks"]) == (1, 0)
    assert metrics["capture_seconds"] > 0 and metrics["peak_bytes"] >= x.nbytes
    assert metrics["weight_bytes"] == 20 * 2 * 17
    strict = trueline.suite(["cpu"], [{**keys, "tolerance": {"top1_disagreement": 0.01}}])
    assert "top1_disagreement" in trueline.results("verify", strict, status=1)[0]["reason"]
    other = trueline.suite(["cpu"], [{**keys, "against": write(tmp_path / "c.pt2", X, [], "x")}])
    assert "input 'x' must be" in trueline("verify", other, status=2).stderr


WORKER = """
import json, mmap, os, socket
channel = socket.socket(fileno=int(os.environ["TRUELINE_CHANNEL_FD"])).makefile("rw")
for line in channel:
    request = json.loads(line)
    if request["request"] == "load":
        arena = mmap.mmap(int(os.environ["TRUELINE_ARENA_FD"]), request["arena_bytes"])
        x, out = (each["offset"] for each in request["tensors"])
    if request["request"] == "run":
        answer = ANSWER
        arena[out : out + len(answer)] = answer
    print(json.dumps({"status": "ok", "protocol": 1, "seconds": [1e-6]}), file=channel, flush=True)
"""


def verify_answer(trueline, keys, expression, status):
    (trueline.folder / "worker.py").write_text(WORKER.replace("ANSWER", expression))
    suite = trueline.suite([{"name": "w", "worker": ["python3", "worker.py"]}], [keys])
    [result] = trueline.results("verify", suite, status=int(status == "wrong"))
    assert result["status"] == status
    return result


def test_one_wrong_element_is_caught(trueline, tmp_path):
    program = write(tmp_path / "m.pt2", X, [node("out", "clone.default", self="x")])
    result = verify_answer(trueline, case(program), "arena[x : x + 12] + bytes(4)", "wrong")
    assert "out.0" in result["reason"]


@pytest.mark.parametrize(
    "output, signs, status",
    [
        ("v", [1, -1, -1, 1], "ok"),
        ("projected", [-1, 1, 1, -1], "ok"),
        ("v", 1 - 2 * np.eye(4), "wrong"),
        ("identity", [1, -1, -1, 1], "wrong"),
        ("w", -1, "wrong"),
    ],
)
def test_only_the_signs_of_whole_eigenvectors_are_free(trueline, tmp_path, output, signs, status):
    nodes = [
        node("w v", "linalg_eigh.default", self="x"),
        node("projected", "matmul.default", self="x", other="v"),
        node("t", "mT.default", self="v"),
        node("identity", "matmul.default", self="v", other="t"),
    ]
    program = write(tmp_path / "m.pt2", {"x": ("float32", [4, 4])}, nodes, output)
    x = np.random.default_rng(2).standard_normal((4, 4), np.float32)
    np.savez(tmp_path / "in.npz", x=x)
    w, v = np.linalg.eigh(x)
    right = {"w": w, "v": v, "projected": x @ v, "identity": v @ v.T}[output]
    answer = (right * signs).astype(np.float32).tobytes()
    result = verify_answer(trueline, case(program, input="in.npz"), repr(answer), status)
    assert ("up to the sign" in result["note"]) == (output in ("v", "projected"))
