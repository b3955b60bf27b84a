"""What the engine makes of a program on `cpu`: the operations that remain, and their memory."""

import numpy as np
import pytest
from pt2_writer import node, write
from test_program import apply, case

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32) / 4


def metrics_of(trueline, program):
    """The reference, which judges it, is given none of these rewritings."""
    suite = trueline.suite(["cpu"], [case(program, mode="eager")])
    [result] = trueline.results("verify", suite)
    assert result["status"] == "ok"
    return result["rounds"][0]["metrics"]


def step(out, op, tensor, other=None):
    return node(out, op, self=tensor, **({} if other is None else {"other": other}))


NORM = dict(weight="g", bias="b", running_mean="b", running_var="g", momentum=0.1, eps=1e-5)
HEADS = {"q": [1, 4, 5, 8], "k": [1, 2, 1, 5, 8]}
PROGRAMS = {
    "a residual block": (
        {"x": [1, 12, 16, 32]},
        {"w": normal(32, 32, 3, 3), "g": 1 + abs(normal(32)), "b": normal(32)},
        [
            node("p", "permute.default", self="x", dims=[0, 3, 1, 2]),
            node("c", "conv2d.default", input="p", weight="w", padding=[1, 1]),
            node("n", "_native_batch_norm_legit_no_training.default", input="c", **NORM),
            step("s", "add_.Tensor", "n", "p"),
            step("r", "relu_.default", "s"),
            node("out", "permute.default", self="r", dims=[0, 2, 3, 1]),
        ],
    ),
    "a layer with GPT-2's GELU": (
        {"x": [10, 8]},
        {"w": normal(40, 8)},
        [
            node("y", "linear.default", input="x", weight="w"),
            step("half", "mul.Tensor", "y", 0.5),
            node("cube", "pow.Tensor_Scalar", self="y", exponent=3.0),
            step("term", "mul.Tensor", "cube", 0.044715),
            step("sum", "add.Tensor", "y", "term"),
            step("angle", "mul.Tensor", "sum", (2 / np.pi) ** 0.5),
            step("t", "tanh.default", "angle"),
            step("u", "add.Tensor", "t", 1.0),
            step("out", "mul.Tensor", "half", "u"),
        ],
    ),
    "Llama's RMS norm": (
        {"x": [3, 8]},
        {"w": normal(8)},
        [
            node("squares", "pow.Tensor_Scalar", self="x", exponent=2),
            node("mean", "mean.dim", self="squares", dim=[-1], keepdim=True),
            step("sum", "add.Tensor", "mean", 0.01),
            step("r", "rsqrt.default", "sum"),
            step("n", "mul.Tensor", "x", "r"),
            step("out", "mul.Tensor", "w", "n"),
        ],
    ),
    "attention with repeated heads": (
        HEADS,
        {},
        [
            node("e", "expand.default", self="k", size=[1, 2, 2, 5, 8]),
            node("r", "reshape.default", self="e", shape=[1, 4, 5, 8]),
            node("a", "scaled_dot_product_attention.default", query="q", key="r", value="r"),
            node("out", "transpose.int", self="a", dim0=1, dim1=2),
        ],
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_one_operation_does_it_all(trueline, tmp_path, name):
    shapes, weights, nodes = PROGRAMS[name]
    inputs = {key: ("float32", shape) for key, shape in shapes.items()}
    metrics = metrics_of(trueline, write(tmp_path / "m.pt2", inputs, nodes, weights=weights))
    assert metrics["operations"] == 1
    assert metrics["weight_bytes"] == sum(each.nbytes for each in weights.values())


def test_another_constant_makes_another_function(trueline, tmp_path):
    _, weights, nodes = PROGRAMS["a layer with GPT-2's GELU"]
    nodes = [*nodes[:3], step("term", "mul.Tensor", "cube", 0.0447), *nodes[4:]]
    program = write(tmp_path / "m.pt2", {"x": ("float32", [10, 8])}, nodes, weights=weights)
    assert metrics_of(trueline, program)["operations"] == len(nodes)


@pytest.mark.parametrize("diagonal", [-1, 0, 1, 5])
def test_a_constant_mask_keeps_its_meaning(trueline, tmp_path, diagonal):
    nodes = [
        node("m", "tril.default", self="ones", diagonal=diagonal),
        node(
            "out",
            "scaled_dot_product_attention.default",
            query="q",
            key="q",
            value="q",
            attn_mask="m",
        ),
    ]
    weights = {"ones": np.ones((5, 5), bool)}
    metrics_of(
        trueline, write(tmp_path / "m.pt2", {"q": ("float32", HEADS["q"])}, nodes, weights=weights)
    )


@pytest.mark.parametrize("op", ["scatter.src", "scatter_add.default", "index_copy.default"])
def test_a_scatter_does_not_compare_each_place_with_each_index(trueline, tmp_path, op):
    size = 1 << 19  # Those pairs would take a terabyte.
    x, values, index = normal(size), normal(size), RANDOM.integers(0, size, size)
    inputs = {"x": ("float32", [size]), "i": ("int64", [size]), "v": ("float32", [size])}
    source = {"source" if "copy" in op else "src": "v"}
    program = write(
        tmp_path / "m.pt2", inputs, [node("out", op, self="x", dim=0, index="i", **source)]
    )
    wanted = x.astype(np.float64)
    if "add" in op:
        np.add.at(wanted, index, values)
    else:
        wanted[index] = values
    given = apply(trueline, program, x=x, i=index, v=values)["out.0"]
    assert np.array_equal(given, wanted.astype(np.float32))


def test_a_cache_is_updated_without_a_copy(trueline, tmp_path):
    cache = normal(4, 512, 16)
    nodes = [
        node("c", "index_copy_.default", self="cache", dim=1, index="i", source="v"),
        node("out", "sum.dim_IntList", self="c", dim=[1]),
    ]
    inputs = {"i": ("int64", [1]), "v": ("float32", [4, 1, 16])}
    program = write(tmp_path / "m.pt2", inputs, nodes, weights={"cache": cache})
    assert metrics_of(trueline, program)["peak_bytes"] < cache.nbytes / 4
    v = normal(4, 1, 16)
    cache[:, 7:8] = v
    given = apply(trueline, program, i=np.array([7]), v=v)["out.0"]
    assert np.allclose(given, cache.sum(1, np.float64), atol=1e-4)
