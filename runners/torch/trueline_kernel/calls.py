"""A call without its arrays' values, which passes from the reference's process to the kernels'."""

from __future__ import annotations

import base64
import importlib
import io
import pickle
from dataclasses import dataclass, field
from typing import Any, Callable, Iterable

from trueline_torch.protocol import DTYPES, BadInput

from .arrays import FLOATS, Form, dtype_of, from_number, is_tensor
from .loading import explain, seed_generators

WEIGHTS_SEED = 42  # Each process makes a model's weights for itself, so all need the same seed.
GRADIENT = "grad."


def map_leaves(change: Callable[[str, Any], Any], tree: Any, name: str = "") -> Any:
    """Rebuilds nested tuples, lists and dicts. A leaf's name is its path, such as `x.0`."""
    prefix = f"{name}." if name else ""
    if isinstance(tree, dict):
        return {key: map_leaves(change, item, f"{prefix}{key}") for key, item in tree.items()}
    if not isinstance(tree, (tuple, list)):
        return change(name, tree)
    items = [map_leaves(change, item, f"{prefix}{i}") for i, item in enumerate(tree)]
    return type(tree)(*items) if hasattr(tree, "_fields") else type(tree)(items)


def name_outputs(result: Any, name: str = "out") -> dict[str, Any]:
    """It calls no method of a container's subclass, which could do work after the clock stopped."""
    items: Iterable[tuple[Any, Any]]
    if issubclass(type(result), dict):
        items = dict.items(result)
    elif issubclass(type(result), tuple):
        items = enumerate(tuple.__iter__(result))
    elif issubclass(type(result), list):
        items = enumerate(list.__iter__(result))
    else:
        return {} if result is None else {name: from_number(result)}
    outputs: dict[str, Any] = {}
    for key, item in items:
        outputs.update(name_outputs(item, f"{name}.{key}"))
    return outputs


@dataclass
class Call:
    """Its arguments have a Form in place of each array."""

    positional: list[Any]
    keywords: dict[str, Any]
    inputs: list[Form]
    output_gradients: list[Form] = field(default_factory=list)  # Further inputs, for `backward`.
    model_arguments: list[Any] = field(default_factory=list)
    model_device: str = "cpu"
    model_dtype: str | None = None

    def to_text(self) -> str:
        """Equal calls give equal texts."""
        out = io.BytesIO()
        pickler = pickle.Pickler(out, protocol=4)
        pickler.fast = True  # It would otherwise note which equal values are one object.
        try:
            pickler.dump(self)
        except Exception as error:
            raise BadInput(f"an argument cannot go to another process: {explain(error)}") from error
        return base64.b64encode(out.getvalue()).decode()

    @staticmethod
    def from_text(text: str) -> Call:
        call: Call = pickle.loads(base64.b64decode(text))
        return call

    def instantiate(self, function: Any, is_wide: bool = False) -> Any:
        """Makes a model of a class, and leaves a function as it is."""
        if not isinstance(function, type):
            return function
        torch = importlib.import_module("torch")
        seed_generators(WEIGHTS_SEED)
        model = function(*self.model_arguments).to(self.model_device)
        if self.model_dtype:
            model = model.to(getattr(torch, DTYPES[self.model_dtype]))
        return model.double() if is_wide else model

    def bind(self, function: Any, arrays: dict[str, Any]) -> Callable[[], Any]:
        def fill(_: str, leaf: Any) -> Any:
            return arrays[leaf.name] if isinstance(leaf, Form) else leaf

        positional, keywords = map_leaves(fill, self.positional), map_leaves(fill, self.keywords)
        return lambda: function(*positional, **keywords)


class Backward:
    """A call followed by its gradients, for the inputs that require one and a model's weights."""

    def __init__(self, forward: Callable[[], Any], model: Any, arrays: dict[str, Any]) -> None:
        self.forward = forward
        self.arrays = arrays
        self.grad = importlib.import_module("torch").autograd.grad
        leaves = dict(arrays)
        if hasattr(model, "parameters"):
            # A solution may call its weights by other names.
            leaves.update((f"weights.{i}", w) for i, w in enumerate(model.parameters()))
        self.leaves = {name: x for name, x in leaves.items() if is_tensor(x) and x.requires_grad}

    def __call__(self) -> dict[str, Any]:
        outputs = name_outputs(self.forward())
        names = [name for name in outputs if GRADIENT + name in self.arrays]
        gradients = self.grad(
            [outputs[name] for name in names],
            list(self.leaves.values()),
            [self.arrays[GRADIENT + name] for name in names],
            allow_unused=True,
        )
        for (name, leaf), gradient in zip(self.leaves.items(), gradients):
            outputs[GRADIENT + name] = leaf.new_zeros(leaf.shape) if gradient is None else gradient
        return outputs


def is_differentiable(array: Any) -> bool:
    return is_tensor(array) and dtype_of(array) in FLOATS
