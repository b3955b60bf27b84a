"""rope. As in models, the sines are made once and untimed."""

from __future__ import annotations

from typing import Any, Sequence

import torch

from ..arena import Slot
from ..protocol import Message
from .base import Operation, serves


@serves("rope")
class Rope(Operation):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        self.width = attrs["rotary_dim"] or reads[0].shape[3]
        self.in_halves = attrs["pairing"] == "half"
        # Inductor makes no code for complex numbers.
        self.is_complex = not self.in_halves and not self.compiled and reads[0].shape[3] % 2 == 0
        self.table: list[torch.Tensor] = []
        self.kernel = "torch.mul(complex)" if self.is_complex else "torch.mul+addcmul"
        self.call = self.run

    def make_table(self, positions: torch.Tensor | None = None) -> list[torch.Tensor]:
        if positions is None:
            positions = torch.arange(self.reads[0].shape[2])
        places = torch.atleast_2d(positions).cpu().double() + self.attrs["offset"]
        rates = self.attrs["base"] ** -(torch.arange(0, self.width, 2).double() / self.width)
        angles = places[:, None, :, None] * rates
        cosines, sines = (each.float().to(self.device) for each in (angles.cos(), angles.sin()))
        return [torch.complex(cosines, sines)] if self.is_complex else [cosines, sines]

    def start(self, tensors: Sequence[torch.Tensor]) -> None:
        self.table = self.make_table(*tensors[1:])

    def turn(self, x: torch.Tensor, table: list[torch.Tensor]) -> torch.Tensor:
        if self.is_complex:
            pairs = torch.view_as_complex(x.contiguous().unflatten(-1, (-1, 2)))
            return torch.view_as_real(pairs * table[0]).flatten(-2)
        cosines, sines = table
        re, im = x.chunk(2, -1) if self.in_halves else (x[..., ::2], x[..., 1::2])
        parts = (
            torch.addcmul(re * cosines, im, sines, value=-1),
            torch.addcmul(im * cosines, re, sines),
        )
        return torch.cat(parts, -1) if self.in_halves else torch.stack(parts, -1).flatten(-2)

    def run(self, x: torch.Tensor, *positions: torch.Tensor) -> torch.Tensor:
        table = self.table or self.make_table(*positions)
        turned = self.turn(x[..., : self.width].float(), table).to(x.dtype)
        return turned if self.width == x.shape[3] else torch.cat((turned, x[..., self.width :]), -1)

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        return [result]
