"""Reads a .pt2 as plain data.

torch.export.load is never used: it unpickles sample inputs and constants, gives sizes to SymPy's
eval, imports the modules that a pytree names, and its module executes the guards' source text.
"""

from __future__ import annotations

import json
import sys
import zipfile
from typing import Any

import torch

from .arena import memory_of
from .protocol import BadInput, Message, Skipped

DTYPES = {
    1: "uint8",
    2: "int8",
    3: "int16",
    4: "int32",
    5: "int64",
    6: "float16",
    7: "float32",
    8: "float64",
    9: "complex32",
    10: "complex64",
    11: "complex128",
    12: "bool",
    13: "bfloat16",
    28: "uint16",
    29: "float8_e4m3fn",
    30: "float8_e5m2",
    31: "float8_e4m3fnuz",
    32: "float8_e5m2fnuz",
    33: "float8_e8m0fnu",
    34: "uint32",
    35: "uint64",
}


def dtype_of(number: int) -> torch.dtype:
    dtype = getattr(torch, DTYPES.get(number, ""), None)
    if dtype is None:
        raise Skipped(f"PyTorch {torch.__version__} has no dtype {DTYPES.get(number, number)}")
    return dtype


class Archive:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self.file = file
        self.top = file.namelist()[0].split("/")[0]
        prefix = f"{self.top}/models/"
        models = [n[len(prefix) : -5] for n in file.namelist() if n.startswith(prefix)]
        name = "model" if "model" in models else next(each for each in models if each)
        order = f"{self.top}/byteorder"
        if order in file.namelist() and file.read(order).decode() != sys.byteorder:
            raise Skipped("the program was saved with another byte order")
        self.program = self.read_json(f"models/{name}.json")["graph_module"]
        self.entries = {
            key: (f"{self.top}/data/{kind}/{entry['path_name']}", entry)
            for kind in ("constants", "weights")
            for key, entry in self.read_json(f"data/{kind}/{name}_{kind}_config.json")[
                "config"
            ].items()
        }
        self.storages: dict[str, torch.Tensor] = {}

    def read_json(self, member: str) -> Message:
        document: Message = json.loads(self.file.read(f"{self.top}/{member}"))
        return document

    def storage(self, member: str, device: torch.device) -> torch.Tensor:
        if member not in self.storages:
            host = torch.empty(self.file.getinfo(member).file_size, dtype=torch.uint8)
            if host.numel():
                memory_of(host)[:] = self.file.read(member)
            self.storages[member] = host.to(device)
        return self.storages[member]

    def tensor(self, name: str, device: torch.device) -> torch.Tensor:
        member, entry = self.entries[name]
        if entry.get("use_pickle"):
            raise BadInput(f"'{name}' is pickled, and is never loaded; export plain tensors")
        meta: Any = entry["tensor_meta"]
        dtype, storage = dtype_of(meta["dtype"]), self.storage(member, device)
        shape, strides = ([each["as_int"] for each in meta[key]] for key in ("sizes", "strides"))
        if not storage.numel():
            return torch.zeros(shape, dtype=dtype, device=device)
        return storage.view(dtype).as_strided(shape, strides, meta["storage_offset"]["as_int"])
