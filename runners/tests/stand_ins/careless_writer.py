"""A worker whose `mx_save` writes a well-formed .safetensors file of zeros."""

import json
import math
import os
import socket
import struct


def save(load):
    [step] = [step for step in load["steps"] if step["op"] == "mx_save"]
    shapes = {tensor["name"]: tensor["shape"] for tensor in load["tensors"]}
    header, end = {}, 0
    for name, part in zip(step["inputs"], ("blocks", "scales")):
        start, end = end, end + math.prod(shapes[name])
        header[f"w.{part}"] = {"dtype": "U8", "shape": shapes[name], "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    with open(step["attrs"]["path"], "wb") as file:
        file.write(struct.pack("<Q", len(text)) + text + bytes(end))


with socket.socket(fileno=int(os.environ["TRUELINE_CHANNEL_FD"])) as channel:
    for line in channel.makefile("rb"):
        request = json.loads(line)
        if request["request"] == "load":
            save(request)
        reply = {"status": "ok", "protocol": 1, "seconds": [1e-6] * request.get("samples", 0)}
        channel.sendall(json.dumps(reply).encode() + b"\n")
