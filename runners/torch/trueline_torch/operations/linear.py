"""linear and matmul. PyTorch multiplies f32 only by f32, so each call widens narrower weights."""

from __future__ import annotations

from typing import Any, Callable, Sequence

import torch

from ..arena import Slot
from ..protocol import Message, Skipped
from .base import Operation, serves
from .mx import Decoder, quantizer


def with_tf32(call: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    """The switch is global, so it is on only during the call."""

    def switched(*tensors: torch.Tensor) -> torch.Tensor:
        torch.backends.cuda.matmul.allow_tf32 = True
        try:
            return call(*tensors)
        finally:
            torch.backends.cuda.matmul.allow_tf32 = False

    return switched


def row_decoder(format_name: str, k: int) -> Callable[..., torch.Tensor]:
    """A function from blocks and scales to rows of k numbers."""
    decoder = Decoder(format_name)

    def decode(blocks: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
        if decoder.table.device != blocks.device:  # Only in the first call.
            decoder.table = decoder.table.to(blocks.device)
        return decoder.decode(blocks, scales.view(torch.uint8), decoder.table)[..., :k]

    return decode


class Product(Operation):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        # The operations define their sums as f32, whatever the environment allows.
        for name in ("tf32", *(f"{t}_reduced_precision_reduction" for t in ("fp16", "bf16"))):
            if hasattr(torch.backends.cuda.matmul, f"allow_{name}"):
                setattr(torch.backends.cuda.matmul, f"allow_{name}", False)
        self.kernel, call = self.choose()
        self.call = with_tf32(call) if attrs["precision"] == "tf32" else call

    def choose(self) -> tuple[str, Callable[..., torch.Tensor]]:
        raise NotImplementedError

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        return [result]


@serves("matmul")
class Matmul(Product):
    def choose(self) -> tuple[str, Callable[..., torch.Tensor]]:
        return "torch.matmul", torch.matmul


@serves("linear")
class Linear(Product):
    def choose(self) -> tuple[str, Callable[..., torch.Tensor]]:
        if self.attrs["then"] != "none" or self.attrs["combine"] != "none":
            raise Skipped("PyTorch has no linear with 'then' or 'combine'")
        if self.reads[0].dtype != torch.float32:
            raise Skipped("this worker's linear takes only f32 x; matmul takes the other dtypes")
        name, multiply = self.choose_for_weights()
        if self.attrs["activations"] == "f32":
            return name, multiply
        shape = self.reads[0].shape
        quantize = quantizer(self.attrs["activations"], "floor", shape)
        decode = row_decoder(self.attrs["activations"], shape[-1])
        return f"quantize+{name}", lambda x, *weights: multiply(decode(*quantize(x)), *weights)

    def choose_for_weights(self) -> tuple[str, Callable[..., torch.Tensor]]:
        name, linear = "torch.nn.functional.linear", torch.nn.functional.linear
        if self.reads[1].dtype == torch.float32:
            return name, linear
        if self.attrs["format"] == "none":
            return f"float+{name}", lambda x, w, *bias: linear(x, w.float(), *bias)
        decode = row_decoder(self.attrs["format"], self.reads[0].shape[-1])
        return f"decode+{name}", lambda x, w, scales, *bias: linear(x, decode(w, scales), *bias)
