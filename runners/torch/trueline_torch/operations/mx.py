"""The MX codecs in tensor operations. PyTorch has casts for the FP8 elements and for no others."""

from __future__ import annotations

import math
from typing import Any, Callable, NamedTuple, Sequence

import torch

from ..arena import Slot
from ..protocol import Message
from .base import Operation, require, serves

BLOCK = 32


class Format(NamedTuple):
    bits: int
    fraction_bits: int
    emin: int
    emax: int
    max: float
    cast: str = ""

    def values(self) -> list[float]:
        """What each code of FP4 or FP6 stands for."""
        steps = 1 << self.fraction_bits
        sizes = [
            math.ldexp(
                code % steps / steps + (code >= steps), self.emin + max(code // steps - 1, 0)
            )
            for code in range(1 << (self.bits - 1))
        ]
        return sizes + [-size for size in sizes]

    def carry(self, rule: str) -> int:
        """Added to a float32's bits, it raises the exponent just when the rule rounds up."""
        max_fraction = int((self.max / 2**self.emax - 1) * 2**23)
        return {
            "floor": 0,
            "ceil": 2**23 - 1,
            "rceil": 2**23 - 1 - max_fraction,
            "even": 2**22 >> self.fraction_bits,
        }[rule]


FORMATS = {
    "mxfp4": Format(4, 1, 0, 2, 6),
    "mxfp6_e2m3": Format(6, 3, 0, 2, 7.5),
    "mxfp6_e3m2": Format(6, 2, -2, 4, 28),
    "mxfp8_e4m3": Format(8, 3, -6, 8, 448, "float8_e4m3fn"),
    "mxfp8_e5m2": Format(8, 2, -14, 15, 57344, "float8_e5m2"),
    "mxint8": Format(8, 6, 0, 0, 127 / 64),
}


def powers_of_two(exponents: torch.Tensor) -> torch.Tensor:
    """2 to the power of each int32 from -127 to 127. Unlike exp2, it is exact everywhere."""
    return ((exponents + 127) << 23).clamp(min=1 << 22).view(torch.float32)


def narrow_codes(kind: Format, y: torch.Tensor) -> torch.Tensor:
    """FP4 or FP6 codes. As a function of the magnitude they are the least of a few lines."""
    size = y.abs().clamp_(max=kind.max)
    codes = (size * 2.0 ** (kind.fraction_bits - kind.emin)).round_()
    for exponent in range(kind.emin + 1, kind.emax + 1):
        line = (size * 2.0 ** (kind.fraction_bits - exponent)).round_()
        codes.clamp_(max=line.add_((exponent - kind.emin) << kind.fraction_bits))
    return codes.add_(torch.signbit(y), alpha=1 << (kind.bits - 1)).to(torch.uint8)


def pack(bits: int, codes: torch.Tensor) -> torch.Tensor:
    if bits == 4:
        return codes[..., 0::2] | codes[..., 1::2] << 4
    a, b, c, d = (codes[..., i::4] for i in range(4))
    return torch.stack([a | b << 6, b >> 2 | c << 4, c >> 4 | d << 2], -1).flatten(-2)


def unpack_fp6(blocks: torch.Tensor) -> torch.Tensor:
    a, b, c = (blocks[..., i::3] for i in range(3))
    return torch.stack([a, a >> 6 | b << 2, b >> 4 | c << 4, c >> 2], -1).flatten(-2) & 63


def quantizer(
    format_name: str, rule: str, x_shape: Sequence[int]
) -> Callable[[torch.Tensor], tuple[torch.Tensor, torch.Tensor]]:
    """A function from x to its blocks and scales."""
    kind = FORMATS[format_name]
    cast = require(kind.cast, since="2.1") if kind.cast else None
    carry, padding = kind.carry(rule), -x_shape[-1] % BLOCK
    shape = (*x_shape[:-1], (x_shape[-1] + padding) // BLOCK, BLOCK)

    def quantize(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        x = (torch.nn.functional.pad(x, (0, padding)) if padding else x).reshape(shape)
        largest = x.abs().amax(-1, keepdim=True).float()
        bits = largest.view(torch.int32)
        if kind.emax == 0:  # A subnormal maximum has its leading one in the fraction.
            bits = torch.where(bits < 1 << 23, 2 * bits - (1 << 23), bits)
        scales = (((bits + carry) >> 23) - kind.emax).clamp(0, 254)
        y = x * powers_of_two(127 - scales)
        if cast:
            blocks = y.clamp_(-kind.max, kind.max).to(cast).view(torch.uint8)
        elif kind.bits == 8:
            blocks = y.mul_(64).round_().clamp_(-127, 127).to(torch.int8).view(torch.uint8)
        else:
            blocks = pack(kind.bits, narrow_codes(kind, y))
        finite = largest.isfinite()
        return blocks * finite, scales.masked_fill(~finite, 255).squeeze(-1).to(torch.uint8)

    return quantize


@serves("mx_quantize")
class Quantize(Operation):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        self.kernel = "torch.mx_quantize"
        self.call = quantizer(attrs["format"], attrs["scale"], reads[0].shape)

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        return list(result)


class Decoder:
    """Blocks and scales to values, for the operation and for exported programs."""

    def __init__(self, format_name: str) -> None:
        self.kind = kind = FORMATS[format_name]
        self.cast = require(kind.cast, since="2.1") if kind.cast else None
        values = kind.values() if kind.bits < 8 else []
        pairs = [(low, high) for high in values for low in values]
        self.table = torch.tensor(pairs if kind.bits == 4 else [(value,) for value in values])

    def decode(
        self, blocks: torch.Tensor, scales: torch.Tensor, table: torch.Tensor
    ) -> torch.Tensor:
        if self.cast:
            values = blocks.view(self.cast).float()
        elif self.kind.bits == 8:
            values = blocks.view(torch.int8).float().mul_(2.0**-6)
        else:
            codes = blocks if self.kind.bits == 4 else unpack_fp6(blocks)
            values = torch.nn.functional.embedding(codes.int(), table).flatten(-2)
        factors = powers_of_two(scales.int() - 127).masked_fill(scales == 255, math.nan)
        return values.mul_(factors.unsqueeze(-1)).flatten(-2)


@serves("mx_dequantize")
class Dequantize(Operation):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        decoder = Decoder(attrs["format"])
        cols, dtype = writes[0].shape[-1], writes[0].dtype

        def dequantize(blocks: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
            if decoder.table.device != blocks.device:  # Only in the first call.
                decoder.table = decoder.table.to(blocks.device)
            values = decoder.decode(blocks, scales.view(torch.uint8), decoder.table)
            return values[..., :cols].to(dtype).contiguous()

        self.kernel = "torch.mx_dequantize"
        self.call = dequantize

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        return [result]
