"""A pointwise expression as the calls that a user of PyTorch would write.

Python's parser reads the text, which is never run. Only what the tables here name reaches the
torch.fx graph, whose function is then straight-line calls with no interpreter in between.
"""

from __future__ import annotations

import ast
import math
import operator
from contextlib import contextmanager
from typing import Any, Callable, Iterator, NamedTuple, Sequence

import torch
import torch.fx
import torch.nn.functional as F

from ..arena import Slot
from ..protocol import DTYPES, Failed, Skipped

NUMBERS = {"inf": math.inf, "nan": math.nan, "true": True, "false": False}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
LOGIC: dict[type, str] = {ast.And: "logical_and", ast.Or: "logical_or", ast.Not: "logical_not"}
OF_NUMBERS = (
    "sqrt",
    "exp",
    "expm1",
    "log",
    "log2",
    "log10",
    "log1p",
    "sin",
    "cos",
    "tan",
    "tanh",
    "erf",
)
SAME_NAME = (
    *OF_NUMBERS,
    "pow",
    "fmod",
    "abs",
    "sign",
    "relu",
    "floor",
    "ceil",
    "round",
    "trunc",
    "rsqrt",
    "exp2",
    "sigmoid",
    "isnan",
    "isinf",
    "isfinite",
)
OTHER_NAME: dict[str, tuple[Callable[..., Any], dict[str, str]]] = {
    "gelu": (F.gelu, {}),
    "gelu_tanh": (F.gelu, {"approximate": "tanh"}),
    "silu": (F.silu, {}),
    "trunc_div": (torch.div, {"rounding_mode": "trunc"}),
}


class Value(NamedTuple):
    """A tensor of the graph. `sample` is one element of its dtype and rank."""

    node: torch.fx.Node
    sample: torch.Tensor
    shape: tuple[int, ...]


def convert(x: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return x.to(dtype)


def copy_to(x: torch.Tensor, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    return x.expand(shape).to(dtype, copy=True, memory_format=torch.contiguous_format)


def count(shape: Sequence[int], device: torch.device) -> torch.Tensor:
    return torch.arange(math.prod(shape), device=device).view(shape)


class Translation:
    copies_inputs = True

    def __init__(self, reads: Sequence[Slot], shape: tuple[int, ...], device: torch.device) -> None:
        self.graph = torch.fx.Graph()
        self.shape, self.device = shape, device
        self.names: dict[str, Any] = dict(NUMBERS)
        for name, slot in zip("abcdefgh", reads):
            self.names[name] = self.value(self.graph.placeholder(name), slot.shape, slot.dtype)

    def value(self, node: torch.fx.Node, shape: tuple[int, ...], dtype: torch.dtype) -> Value:
        return Value(node, torch.ones([1] * len(shape)).to(dtype), shape)

    def call(self, function: Callable[..., Any], *args: Any, **options: Any) -> Value:
        sample = function(*(x.sample if isinstance(x, Value) else x for x in args), **options)
        nodes = tuple(x.node if isinstance(x, Value) else x for x in args)
        shape = torch.broadcast_shapes(*(x.shape for x in args if isinstance(x, Value)))
        return self.value(
            self.graph.call_function(function, nodes, options), tuple(shape), sample.dtype
        )

    def tensor(
        self, x: Any, dtype: torch.dtype | None = None, shape: tuple[int, ...] = ()
    ) -> Value:
        if isinstance(x, Value):
            return x if dtype in (None, x.sample.dtype) else self.call(convert, x, dtype)
        dtype = dtype or torch.tensor(x).dtype
        options = {"dtype": dtype, "device": self.device}
        return self.value(self.graph.call_function(torch.full, (shape, x), options), shape, dtype)

    def variable(self, name: str) -> Any:
        if name in self.names:
            return self.names[name]
        shape = self.shape
        if name != "index":
            dim = [f"i{each}" for each in range(len(shape))].index(name)
            shape = tuple(size if each == dim else 1 for each, size in enumerate(shape))
        return self.value(self.graph.call_function(count, (shape, self.device)), shape, torch.int64)

    def extreme(self, name: str, x: Any, y: Any) -> Value:
        if not isinstance(x, Value):
            x, y = self.tensor(y), x
        if isinstance(y, Value):
            return self.call(torch.minimum if name == "min" else torch.maximum, x, y)
        return self.call(torch.clamp_max if name == "min" else torch.clamp_min, x, y)

    def function(self, name: str, x: Any, *rest: Any) -> Any:
        if name.lower() in DTYPES:
            return self.tensor(x, getattr(torch, DTYPES[name.lower()]))
        if name in OF_NUMBERS and not isinstance(x, Value):
            return getattr(torch, name)(torch.tensor(x, dtype=torch.float64)).item()
        if name == "where":
            return self.call(torch.where, self.tensor(x, torch.bool), *rest)
        if name in ("min", "max"):
            return self.extreme(name, x, *rest)
        if name == "clamp" and isinstance(rest[0], Value) == isinstance(rest[1], Value):
            return self.call(torch.clamp, self.tensor(x), *rest)
        if name == "clamp":
            return self.extreme("min", self.extreme("max", x, rest[0]), rest[1])
        function, options = (getattr(torch, name), {}) if name in SAME_NAME else OTHER_NAME[name]
        return self.call(function, self.tensor(x), *rest, **options)

    def operate(self, sign: ast.AST, *operands: ast.expr) -> Any:
        args = [self.read(each) for each in operands]
        if type(sign) in LOGIC:
            function, result = getattr(torch, LOGIC[type(sign)]), self.tensor(args[0])
            for each in args[1:]:
                result = self.call(function, result, self.tensor(each))
            return result if args[1:] else self.call(function, result)
        if any(isinstance(each, Value) for each in args):
            return self.call(OPERATORS[type(sign)], *args)
        # Tensors, unlike Python's numbers, overflow and divide by zero as the engine does.
        is_real = isinstance(sign, ast.Div) or any(isinstance(each, float) for each in args)
        is_real = is_real or (isinstance(sign, ast.Pow) and args[1] < 0)
        numbers = (torch.tensor(each, dtype=torch.float64 if is_real else None) for each in args)
        return OPERATORS[type(sign)](*numbers).item()

    def read(self, tree: ast.expr) -> Any:
        if isinstance(tree, ast.Constant) and isinstance(tree.value, (int, float)):
            return tree.value
        if isinstance(tree, ast.Name):
            return self.variable(tree.id)
        if isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name):
            return self.function(tree.func.id, *map(self.read, tree.args))
        if isinstance(tree, ast.BinOp):
            return self.operate(tree.op, tree.left, tree.right)
        if isinstance(tree, ast.UnaryOp):
            return self.operate(tree.op, tree.operand)
        if isinstance(tree, ast.BoolOp):
            return self.operate(tree.op, *tree.values)
        if isinstance(tree, ast.Compare) and len(tree.ops) == 1:
            return self.operate(tree.ops[0], tree.left, *tree.comparators)
        raise Failed(f"an expression cannot hold Python's {type(tree).__name__}")

    def result(self, x: Any, dtype: torch.dtype) -> torch.fx.Node:
        """A tensor of its own, with the output's shape and dtype."""
        if not isinstance(x, Value):
            return self.tensor(x, dtype, self.shape).node
        if x.shape != self.shape or (x.node.op == "placeholder" and self.copies_inputs):
            return self.graph.call_function(copy_to, (x.node, self.shape, dtype))
        return self.tensor(x, dtype).node

    def finish(self, text: str, dtypes: Sequence[torch.dtype]) -> Callable[..., Any]:
        *named, last = (part.strip() for part in " ".join(text.split()).split(";"))
        for name, _, rest in (part.partition("=") for part in named):
            self.names[name.strip()] = self.read(ast.parse(rest.strip(), mode="eval").body)
        tree = ast.parse(last, mode="eval").body
        trees = tree.elts if isinstance(tree, ast.Tuple) else [tree]
        nodes = [self.result(self.read(each), dtype) for each, dtype in zip(trees, dtypes)]
        self.graph.output(nodes[0] if len(nodes) == 1 else tuple(nodes))
        forward: Callable[..., Any] = torch.fx.GraphModule(torch.nn.Module(), self.graph).forward
        return forward


@contextmanager
def skipping_faults(text: str) -> Iterator[None]:
    try:
        yield
    except (SyntaxError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise Skipped(f"PyTorch cannot compute '{text[:200]}': {error}") from error


def translate(
    text: str, reads: Sequence[Slot], writes: Sequence[Slot], device: torch.device
) -> Callable[..., Any]:
    """A function of the inputs that gives the output, or a tuple if there are several."""
    with skipping_faults(text):
        dtypes = [slot.dtype for slot in writes]
        return Translation(reads, writes[0].shape, device).finish(text, dtypes)


def translate_scalars(
    text: str, variables: dict[str, torch.dtype], dtype: torch.dtype, device: torch.device
) -> Callable[..., Any]:
    """A function of the variables, in their order, as FlexAttention calls it."""
    translation = Translation([], (), device)
    translation.copies_inputs = False
    for name, kind in variables.items():
        translation.names[name] = translation.value(translation.graph.placeholder(name), (), kind)
    with skipping_faults(text):
        return translation.finish(text, [dtype])
