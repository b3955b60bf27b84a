"""Saving and loading an MX tensor, with the safetensors library or torch.export."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from typing import Any, Sequence

import torch

from ..arena import Slot
from ..protocol import Message, Skipped, summary
from .base import Operation, serves
from .mx import Decoder


def require_safetensors() -> Any:
    try:
        return importlib.import_module("safetensors.torch")
    except ImportError as error:
        raise Skipped(
            f"{sys.executable} cannot import safetensors ({summary(error)}); install it and numpy"
        ) from error


def require_plain_weights() -> None:
    """Early archives hold their weights as one pickle, and have no file that describes them."""
    try:
        constants = importlib.import_module("torch.export.pt2_archive.constants")
    except ImportError:
        constants = None
    if not hasattr(constants, "WEIGHTS_CONFIG_FILENAME_FORMAT"):
        raise Skipped(f"PyTorch {torch.__version__} has no .pt2 with plain weights; upgrade it")


class Program(torch.nn.Module):  # type: ignore[misc]
    """Holds NAME.blocks and NAME.scales, and returns the decoded tensor."""

    def __init__(self, attrs: Message, blocks: torch.Tensor, scales: torch.Tensor) -> None:
        super().__init__()
        self.name, self.cols = attrs["name"], attrs["cols"]
        self.decoder = Decoder(attrs["format"])
        self.register_buffer("table", self.decoder.table)
        weight = torch.nn.Module()
        weight.register_buffer("blocks", blocks)
        weight.register_buffer("scales", scales)
        self.add_module(self.name, weight)

    def forward(self) -> torch.Tensor:
        weight: Any = self.get_submodule(self.name)
        values = self.decoder.decode(weight.blocks, weight.scales, self.get_buffer("table"))
        return values[..., : self.cols]


class FileStep(Operation):
    on_host = True

    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        self.path: str = attrs["path"]
        self.names = [f"{attrs['name']}.blocks", f"{attrs['name']}.scales"]
        if attrs["container"] not in ("safetensors", "pt2"):
            raise Skipped(f"this worker does not know the container '{attrs['container']}'")
        self.is_pt2 = attrs["container"] == "pt2"
        if self.is_pt2:
            require_plain_weights()


@serves("mx_save")
class Save(FileStep):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        if self.is_pt2:
            # Tracing is not part of saving, so it is done here, once.
            with torch.inference_mode(False):
                self.program = torch.export.export(Program(attrs, *(s.empty() for s in reads)), ())
            self.kernel, self.call = "torch.export.save", self.save_pt2
        else:
            self.library = require_safetensors()
            self.metadata = {
                f"{attrs['name']}.format": attrs["format"],
                f"{attrs['name']}.shape": f"[{reads[1].shape[0]},{attrs['cols']}]",
            }
            self.kernel, self.call = "safetensors.save_file", self.save_safetensors

    def save_pt2(self, *tensors: torch.Tensor) -> None:
        Path(self.path).unlink(missing_ok=True)
        self.program.state_dict.update(zip(self.names, tensors))
        torch.export.save(self.program, self.path)

    def save_safetensors(self, *tensors: torch.Tensor) -> None:
        Path(self.path).unlink(missing_ok=True)
        self.library.save_file(dict(zip(self.names, tensors)), self.path, self.metadata)

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        return []


@serves("mx_load")
class Load(FileStep):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        path = self.path
        if self.is_pt2:
            self.kernel = "torch.export.load"
            self.call = lambda: torch.export.load(path).state_dict
        else:
            library = require_safetensors()
            self.kernel = "safetensors.load_file"
            self.call = lambda: library.load_file(path)

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        blocks, scales = (result[name] for name in self.names)
        return [blocks, scales.view(torch.uint8)]
