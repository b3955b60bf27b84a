"""A case's reference and inputs: either two functions, or a file in KernelBench's form."""

from __future__ import annotations

import importlib
import inspect
from dataclasses import replace
from typing import Any

from trueline_torch.protocol import DTYPES, BadInput, Message

from .arrays import FLOATS, OUR_DTYPES, Form, is_array
from .calls import WEIGHTS_SEED, Call, is_differentiable, map_leaves
from .loading import explain, find, literal, seed_generators, split


def parameter_names(function: Any, count: int) -> list[str]:
    is_model = isinstance(function, type)
    try:
        parameters = inspect.signature(function.forward if is_model else function).parameters
    except (TypeError, ValueError):
        return [f"arg{i}" for i in range(count)]
    names = [
        name
        for name, parameter in list(parameters.items())[is_model:]
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
    ]
    # The outputs have that name.
    return [names[i] if names[i:] and names[i] != "out" else f"arg{i}" for i in range(count)]


class Problem:
    def __init__(self, attrs: Message) -> None:
        self.arguments = {key: literal(value) for key, value in attrs["arguments"].items()}
        self.backward: bool = attrs["backward"]
        self.file, name = split(attrs["reference"])
        self.is_model = not name
        self.inputs: str = attrs["inputs"]
        self.constants = {
            key: value
            for key, value in self.arguments.items()
            if self.is_model and key not in ("dtype", "device")
        }
        self.reference = find(self.file, name or "Model", self.constants)

    def place_model(self, call: Call) -> None:
        torch = importlib.import_module("torch")
        usual_device = "cuda" if torch.cuda.is_available() else "cpu"
        call.model_device = self.arguments.get("device", usual_device)
        dtype = self.arguments.get("dtype")
        call.model_dtype = OUR_DTYPES.get(dtype, dtype) if dtype else None
        if dtype and call.model_dtype not in FLOATS:
            raise BadInput(f"dtype is float32, bfloat16, float16 or float64, and not '{dtype}'")
        seed_generators(WEIGHTS_SEED)
        call.model_arguments = list(find(self.file, "get_init_inputs", self.constants)())

    def make_values(self, seed: int, call: Call) -> Any:
        if not self.is_model:
            file, name = split(self.inputs) if self.inputs != "auto" else (self.file, "")
            make = find(file, name or "inputs")
            seed_generators(seed)
            return make(**self.arguments)

        def place(_: str, value: Any) -> Any:
            if call.model_dtype and is_array(value) and value.is_floating_point():
                value = value.to(getattr(__import__("torch"), DTYPES[call.model_dtype]))
            return value.to(call.model_device) if is_array(value) else value

        self.place_model(call)
        seed_generators(seed)
        return map_leaves(place, find(self.file, "get_inputs", self.constants)())

    def make_inputs(self, seed: int) -> tuple[Call, dict[str, Any]]:
        """Calls the user's function for them. The result has the arrays by name."""
        call = Call([], {}, [])
        try:
            values = self.make_values(seed, call)
        except BadInput:
            raise
        except Exception as error:
            raise BadInput(f"making the inputs raises {explain(error)}") from error
        arrays: dict[str, Any] = {}
        forms: dict[int, Form] = {}
        leaves: list[Any] = []
        map_leaves(lambda _, leaf: leaves.append(leaf), values)
        is_chosen = any(getattr(leaf, "requires_grad", False) for leaf in leaves)

        def take(name: str, leaf: Any) -> Any:
            if not is_array(leaf):
                return leaf
            if id(leaf) not in forms:
                form = Form.of(name, leaf)
                wanted = form.requires_grad if is_chosen else is_differentiable(leaf)
                forms[id(leaf)] = replace(form, requires_grad=self.backward and wanted)
                arrays[name] = form.distinct(leaf)
            return forms[id(leaf)]

        if isinstance(values, dict):
            call.keywords = map_leaves(take, values)
        else:
            given = values if isinstance(values, (tuple, list)) else [values]
            names = parameter_names(self.reference, len(given))
            call.positional = [map_leaves(take, item, name) for name, item in zip(names, given)]
        call.inputs = list(forms.values())
        if not arrays:
            raise BadInput("the inputs hold no NumPy array or PyTorch tensor")
        return call, arrays
