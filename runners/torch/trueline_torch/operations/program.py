"""A .pt2 program, as one eager call for each of its nodes."""

from __future__ import annotations

import zipfile
from typing import Any, Sequence

import torch

from ..arena import Slot
from ..protocol import BadInput, Message, summary
from ..pt2_archive import Archive
from .base import Operation, require, serves

STORED_AS = {
    "parameter": "parameter_name",
    "buffer": "buffer_name",
    "tensor_constant": "tensor_constant_name",
}
CHANGES = {
    "buffer_mutation": "buffer_name",
    "parameter_mutation": "parameter_name",
    "user_input_mutation": "user_input_name",
}


@serves("program")
class Program(Operation):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        require("export", since="2.1")
        self.kernel = "ATen operators"
        self.module: Any = None
        self.arguments: list[Any] = []
        self.given: list[tuple[int, bool]] = []  # Each input's place, and whether it is a number.
        self.changes: list[tuple[int, int]] = []  # An output, and the argument that it replaces.
        self.returned: list[int] = []
        self.call = self.run

    def start(self, tensors: Sequence[torch.Tensor]) -> None:
        """Reading the weights again gives buffers their first values."""
        from ..pt2_graph import Builder

        if self.module is not None and not self.attrs["has_state"]:
            return
        with zipfile.ZipFile(self.attrs["file"]) as file:
            archive = Archive(file)
            self.bind(archive)
        if self.module is None:
            self.module = Builder(self.device).build(archive.program["graph"])

    def bind(self, archive: Archive) -> None:
        from ..pt2_graph import name_of, only

        graph, signature = archive.program["graph"], archive.program["signature"]
        self.arguments, self.given = [None] * len(graph["inputs"]), []
        places = {}
        for place, (kind, spec) in enumerate(map(only, signature["input_specs"])):
            name = name_of(graph["inputs"][place])
            if kind in STORED_AS:
                self.arguments[place] = archive.tensor(spec[STORED_AS[kind]], self.device)
                places[STORED_AS[kind], spec[STORED_AS[kind]]] = place
            elif kind == "user_input" and name is not None:
                self.given.append((place, "as_tensor" not in graph["inputs"][place]))
                places["user_input_name", name] = place
        self.changes, self.returned = [], []
        for index, (kind, spec) in enumerate(map(only, signature["output_specs"])):
            if kind in CHANGES:
                self.changes.append((index, places[CHANGES[kind], spec[CHANGES[kind]]]))
            elif "as_none" not in graph["outputs"][index]:
                self.returned.append(index)

    def run(self, *inputs: torch.Tensor) -> Any:
        arguments = list(self.arguments)
        for (place, is_number), tensor in zip(self.given, inputs):
            arguments[place] = tensor.item() if is_number else tensor
        try:
            results = self.module.forward(*arguments)
        except IndexError as error:
            raise BadInput(summary(error)) from error
        for index, place in self.changes:
            arguments[place].copy_(results[index])
        return results

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        values = (result[index] for index in self.returned)
        return [
            value if isinstance(value, torch.Tensor) else torch.tensor(value, dtype=slot.dtype)
            for value, slot in zip(values, self.writes)
        ]
