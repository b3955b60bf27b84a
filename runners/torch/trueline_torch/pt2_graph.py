"""Turns a .pt2's graph into the calls that ExportedProgram.module() would make.

No text of the file becomes code: values get new names, argument names come from PyTorch's own
schemas, and a target must be a tensor operator or be listed here.
"""

from __future__ import annotations

import math
import operator
import re
from typing import Any, Callable, Sequence

import torch
import torch.fx

from .protocol import Message, Skipped
from .pt2_archive import dtype_of

ARITHMETIC = "add sub mul truediv floordiv mod pow neg pos eq ne lt le gt ge and_ or_ lshift rshift"
ON_NUMBERS = {
    **{f"_operator.{name}": getattr(operator, name) for name in ARITHMETIC.split()},
    **{f"math.{name}": getattr(math, name) for name in ("trunc", "floor", "ceil")},
    **{
        f"torch.sym_{name}": getattr(torch, f"sym_{name}", None)
        for name in ("not", "int", "float", "ite", "max", "min", "sqrt")
    },
    "torch._sym_sqrt": math.sqrt,
}
OPERATOR = re.compile(r"torch\.ops\.(aten|prims)\.(\w+)\.(\w+)", re.ASCII)
# These reach files or the terminal, or make views that nothing checks.
FORBIDDEN = re.compile(r"from_file|_print|set_?|set_data|_reshape_alias(_copy)?|_unsafe_(?!view).*")
OTHER_HIGHER_ORDER = ("map_impl", "scan", "associative_scan", "flex_attention")
MEMORY_FORMATS = {
    1: "contiguous_format",
    2: "channels_last",
    3: "channels_last_3d",
    4: "preserve_format",
}
STRIDED = 7


def is_compiling() -> bool:
    return hasattr(torch, "compiler") and bool(torch.compiler.is_compiling())


def cond(predicate: Any, if_true: Any, if_false: Any, operands: Sequence[Any]) -> Any:
    if is_compiling():
        return torch.cond(predicate, if_true, if_false, tuple(operands))
    return (if_true if predicate else if_false).forward(*operands)


def while_loop(test: Any, body: Any, carried: Sequence[Any], rest: Sequence[Any]) -> Any:
    if is_compiling():
        return torch.while_loop(
            lambda *values: test(*values, *rest)[0],
            lambda *values: body(*values, *rest),
            tuple(carried),
        )
    while test.forward(*carried, *rest)[0]:
        carried = body.forward(*carried, *rest)
    return carried


def without_gradients(_: bool, body: Any, *operands: Any) -> Any:
    return body(*operands)


def with_autocast(kind: str, dtype: Any, on: bool, cache: bool, body: Any, *operands: Any) -> Any:
    with torch.autocast(kind, dtype, on, cache):
        return body(*operands)


HIGHER_ORDER: dict[str, Callable[..., Any]] = {
    "cond": cond,
    "while_loop": while_loop,
    "wrap_with_set_grad_enabled": without_gradients,
    "wrap_with_autocast": with_autocast,
}


def tensor_operator(target: str) -> Any:
    match = OPERATOR.fullmatch(target)
    if not match or FORBIDDEN.fullmatch(match[2]):
        raise Skipped(
            f"the program calls {target!r}, which is not a tensor operator; it is not run"
        )
    found: Any = torch.ops
    for name in match.groups():
        found = getattr(found, name, None)
    if not isinstance(found, torch._ops.OpOverload):
        raise Skipped(f"PyTorch {torch.__version__} has no {target}")
    # TorchScript's own operators, such as aten.save, are not known to the dispatcher.
    if not torch._C._dispatch_has_kernel(found.name()):
        raise Skipped(
            f"the program calls {target!r}, which is not a tensor operator; it is not run"
        )
    return found


def only(union: Message) -> tuple[str, Any]:
    [(kind, value)] = union.items()
    return kind, value


def name_of(argument: Message) -> str | None:
    """The value that a graph's input or a node's output defines, if any."""
    value = only(argument)[1]
    return value.get("name", value.get("as_name")) if isinstance(value, dict) else None


class Builder:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.graph = torch.fx.Graph()
        self.subgraphs: dict[str, Any] = {}
        self.values: dict[str, Any] = {}

    def build(self, graph: Message) -> Any:
        """A module of the graph's inputs that returns a tuple of its outputs."""
        for index, argument in enumerate(graph["inputs"]):
            self.define(argument, self.graph.placeholder(f"input_{index}"))
        for node in graph["nodes"]:
            self.add(node)
        self.graph.output(tuple(self.read(each) for each in graph["outputs"]))
        return torch.fx.GraphModule(self.subgraphs, self.graph)

    def read(self, argument: Message) -> Any:
        kind, value = only(argument)
        plain = {"as_int": int, "as_float": float, "as_bool": bool, "as_string": str}
        if kind in plain:
            return plain[kind](value)
        if kind[:-1] in plain:
            return [plain[kind[:-1]](each) for each in value]
        if kind in ("as_sym_int", "as_sym_float", "as_sym_bool", "as_optional_tensor"):
            return self.read(value)
        if kind in ("as_sym_ints", "as_sym_floats", "as_sym_bools", "as_optional_tensors"):
            return [self.read(each) for each in value]
        if kind == "as_tensors":
            return [self.values[each["name"]] for each in value]
        if kind in ("as_tensor", "as_name"):
            return self.values[value["name"] if kind == "as_tensor" else value]
        return self.read_special(kind, value)

    def read_special(self, kind: str, value: Any) -> Any:
        if kind == "as_none":
            return None
        if kind == "as_scalar_type":
            return dtype_of(value)
        if kind == "as_device":
            return self.device
        if kind == "as_layout" and value == STRIDED:
            return torch.strided
        if kind == "as_memory_format":
            return getattr(torch, MEMORY_FORMATS[value])
        if kind == "as_complex":
            return complex(float(value["real"]), float(value["imag"]))
        if kind == "as_graph":
            name = f"graph_{len(self.subgraphs)}"
            self.subgraphs[name] = Builder(self.device).build(value["graph"])
            return self.graph.get_attr(name)
        raise Skipped(f"the PyTorch worker cannot pass an argument {kind!r}")

    def define(self, argument: Message, node: Any) -> None:
        kind, value = only(argument)
        if kind == "as_tensors":
            for index, each in enumerate(value):
                self.values[each["name"]] = self.item(node, index)
        elif (name := name_of(argument)) is not None:
            self.values[name] = node

    def item(self, node: Any, index: int) -> Any:
        return self.graph.call_function(operator.getitem, (node, index))

    def call_operator(self, target: str, inputs: Sequence[Message]) -> tuple[Any, bool]:
        function = tensor_operator(target)
        given = {each["name"]: self.read(each["arg"]) for each in inputs}
        positional: list[Any] = []
        keywords = {}
        for index, formal in enumerate(function._schema.arguments):
            if formal.name not in given:
                continue
            if index == len(positional) and not formal.kwarg_only:
                positional.append(given.pop(formal.name))
            else:
                keywords[formal.name] = given.pop(formal.name)
        if given:
            raise Skipped(f"{target} has no argument {next(iter(given))!r}")
        node = self.graph.call_function(function, tuple(positional), keywords)
        return node, len(function._schema.returns) > 1

    def call(self, target: str, inputs: Sequence[Message]) -> tuple[Any, bool]:
        """The new node, and whether it gives a tuple of the outputs."""
        folder, _, name = target.rpartition(".")
        function = ON_NUMBERS.get(target)
        if folder == "torch.ops.higher_order":
            function = HIGHER_ORDER.get(name)
            if name in OTHER_HIGHER_ORDER:
                function = getattr(torch.ops.higher_order, name, None)
            if function is None:
                raise Skipped(f"the PyTorch worker does not run {target!r}")
        if function is None:
            return self.call_operator(target, inputs)
        arguments = tuple(self.read(each["arg"]) for each in inputs)
        return self.graph.call_function(function, arguments), target not in ON_NUMBERS

    def add(self, node: Message) -> None:
        if node["target"] == "torch.ops.aten._assert_tensor_metadata.default":
            return  # Eager code has no such call.
        made, is_tuple = self.call(node["target"], node["inputs"])
        outputs = node["outputs"]
        if len(outputs) == 1 and "as_tensors" in outputs[0]:
            is_tuple = False
        for index, output in enumerate(outputs):
            self.define(output, self.item(made, index) if is_tuple else made)
