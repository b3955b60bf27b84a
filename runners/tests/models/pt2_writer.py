"""Writes small .pt2 files without PyTorch, so that tests can make ones it would never export."""

import json
import zipfile

import numpy as np

DTYPES = {"int64": 5, "float32": 7, "bool": 12}


def argument(value):
    """Text names a tensor; a dict stands as it is."""
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"as_tensor": {"name": value}}
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return {"as_tensors": [{"name": each} for each in value]}
    return {
        {bool: "as_bool", int: "as_int", float: "as_float", list: "as_ints"}[type(value)]: value
    }


def node(outputs, target, *positional, **named):
    inputs = [("", each) for each in positional] + list(named.items())
    return {
        "target": f"torch.ops.{'aten.' if named else 'higher_order.'}{target}",
        "inputs": [{"name": name, "arg": argument(value)} for name, value in inputs],
        "outputs": [argument(each) for each in outputs.split()],
    }


def graph(inputs, nodes, outputs):
    return {
        "inputs": [argument(each) for each in inputs.split()],
        "nodes": nodes,
        "outputs": [argument(each) for each in outputs.split()],
    }


def block(inputs, nodes, outputs):
    return {"as_graph": {"name": "block", "graph": graph(inputs, nodes, outputs)}}


def record(dtype, shape):
    """Text in a shape is SymPy's."""
    sizes = [
        {"as_int": each} if isinstance(each, int) else {"as_expr": {"expr_str": each}}
        for each in shape
    ]
    return {"dtype": DTYPES[dtype], "sizes": sizes, "layout": 7, "storage_offset": {"as_int": 0}}


def write(path, inputs, nodes, outputs="out", weights=None, records=None, members=None, **top):
    """`inputs` and `records` give names a dtype and a shape; `weights` gives them arrays."""
    weights, config = weights or {}, {}
    main = graph(" ".join([*weights, *inputs]), nodes, outputs)
    main["tensor_values"] = {k: record(*v) for k, v in {**inputs, **(records or {})}.items()}
    specs = [{"parameter": {"arg": {"name": name}, "parameter_name": name}} for name in weights]
    signature = {
        "input_specs": specs + [{"user_input": {"arg": argument(name)}} for name in inputs],
        "output_specs": [{"user_output": {"arg": each}} for each in main["outputs"]],
    }
    module = {"graph": main, "signature": signature}
    program = {"schema_version": {"major": 8, "minor": 20}, "graph_module": module, **top}
    for name, array in weights.items():
        meta = record(array.dtype.name, array.shape)
        meta["strides"] = [{"as_int": each // array.itemsize} for each in array.strides]
        config[name] = dict(path_name=name, is_param=True, use_pickle=False, tensor_meta=meta)
    contents = {
        "archive_format": "pt2",
        "archive_version": "0",
        "models/model.json": json.dumps(program),
        "data/weights/model_weights_config.json": json.dumps({"config": config}),
        "data/constants/model_constants_config.json": '{"config": {}}',
        **{f"data/weights/{k}": np.ascontiguousarray(v).tobytes() for k, v in weights.items()},
        **(members or {}),
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(f"model/{name}", data)
    return path
