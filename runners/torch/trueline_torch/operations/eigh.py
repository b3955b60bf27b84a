"""eigh. PyTorch has no `info`: it signals failure by NaN in the eigenvalues, or by raising."""

from __future__ import annotations

from typing import Any, Sequence

import torch

from ..arena import Slot
from ..protocol import Message
from .base import Operation, require, serves

NO_CONVERGENCE = 2


@serves("eigh")
class Eigh(Operation):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        path = "linalg.eigh" if attrs["vectors"] else "linalg.eigvalsh"
        solve, uplo = require(path, since="1.8"), attrs["uplo"]
        self.kernel = f"torch.{path}"
        self.call = lambda a: solve(a, UPLO=uplo)

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        w, *v = result if self.attrs["vectors"] else [result]
        # The input is not looked at, so finite eigenvalues of a NaN matrix stay a wrong answer.
        info = torch.isnan(w).any(-1).to(torch.int32)
        return [w, info, *v]

    def is_refusal(self, error: RuntimeError) -> bool:
        return "failed to converge" in str(error)

    def refused_outputs(self) -> Sequence[torch.Tensor]:
        """The caller gets nothing, so every matrix of the batch has failed."""
        w, info, *v = (slot.empty() for slot in self.writes)
        nan = float("nan")
        return [w.fill_(nan), info.fill_(NO_CONVERGENCE), *(each.fill_(nan) for each in v)]
