"""`convert` and `inspect`, on files that are made here from the formats' definitions."""

import json
import resource
import signal
import struct
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from worker_client import PYTHON, needs

np = pytest.importorskip("numpy")

E4M3 = np.dtype([("e4m3", "u1")])  # NumPy has no FP8; these hold its codes.
E8M0 = np.dtype([("e8m0", "u1")])
TYPES = {"F32": "f4", "F64": "f8", "F16": "f2", "U8": "u1", "I8": "i1", "I32": "i4", "I64": "i8"}
TYPES |= {"F8_E4M3": E4M3, "F8_E8M0": E8M0}
FP4 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6], "f4")
CONFIG = "model/data/weights/model_weights_config.json"
WEIGHT = "model/data/weights/weight_0"


def framed(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def record(shape, begin, end, dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def save(path, arrays, **metadata):
    header, end = {"__metadata__": metadata}, 0
    for name, array in arrays.items():
        [dtype] = [key for key, code in TYPES.items() if array.dtype == code]
        header[name] = record(array.shape, end, end := end + array.nbytes, dtype)
    path.write_bytes(framed(header, b"".join(array.tobytes() for array in arrays.values())))


def load(path):
    data = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    header, arrays = json.loads(data[8:start]), {}
    metadata = header.pop("__metadata__", {})
    for name, entry in header.items():
        begin, end = (start + offset for offset in entry["data_offsets"])
        arrays[name] = np.frombuffer(data[begin:end], TYPES[entry["dtype"]]).reshape(entry["shape"])
    return arrays, metadata


def refused(trueline, name, *causes):
    before = sorted(trueline.folder.iterdir())
    for command in (["convert", name, "out.pt2", "--mx", "mxfp4"], ["inspect", name]):
        said = trueline(*command, status=2).stderr
        assert all(cause in said for cause in (name, *causes)), said
    assert sorted(trueline.folder.iterdir()) == before


def test_floating_matrices_are_quantized_and_the_rest_kept(trueline, tmp_path):
    rng = np.random.default_rng(1)
    w = rng.normal(size=(2, 3, 70)).astype("f4")
    rest = {"bias": w[0, 0], "ids": np.eye(2, dtype="i8"), "w2": w, "embed.weight": w}
    save(tmp_path / "a", {"w": w, "ones": np.ones((1, 33), "f2"), **rest}, format="pt")
    keep = ["--keep", "w2", "--keep", "emb*", "--keep", "typo"]
    done = trueline("convert", "a", "b.safetensors", "--mx", "MXFP4", *keep, "--json")
    assert "'typo' matches no tensor" in done.stderr
    arrays, metadata = load(tmp_path / "b.safetensors")
    assert (arrays["w.blocks"].shape, arrays["ones.scales"].shape) == ((2, 3, 3, 16), (1, 2))
    assert (metadata["w.format"], metadata["w.shape"]) == ("mxfp4", "[2,3,70]")

    trueline("convert", "b.safetensors", "c.safetensors", "--dequantize")
    arrays, metadata = load(tmp_path / "c.safetensors")
    assert metadata == {"format": "pt"} and arrays["ones"].tolist() == [[1] * 33]
    for name, array in rest.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)
    error, row = arrays["w"].astype("f8") - w, json.loads(done.stdout)["tensors"][0]
    assert (row["bytes_before"], row["bytes"]) == (w.nbytes, 18 * 17)
    assert row["worst_error"] == abs(error).max()
    assert row["sqnr_db"] == pytest.approx(10 * np.log10((w**2).sum() / (error**2).sum()))


def test_the_scale_rule_reaches_the_codec_and_f64_is_rounded_once(trueline, tmp_path):
    np.save(tmp_path / "a.npy", [[480, 17 + 1e-12] * 16])
    for rule, expected in [("floor", [448, 18]), ("rceil", [480, 18])]:
        trueline("convert", "a.npy", "b.pt2", "--mx", "mxfp8_e4m3", "--scale", rule)
        trueline("convert", "b.pt2", "c.npy", "--dequantize")
        assert np.load(tmp_path / "c.npy").tolist() == [expected * 16]


@pytest.mark.parametrize("joint", "._")
def test_gpt_oss_has_no_metadata(trueline, tmp_path, joint):
    blocks = np.arange(192, dtype="u1").reshape(2, 3, 2, 16)
    scales = np.arange(120, 132, dtype="u1").reshape(2, 3, 2)
    save(tmp_path / "a", {f"up{joint}scales": scales, f"up{joint}blocks": blocks})
    [row] = trueline.json("inspect", "a")["tensors"]
    assert (row["name"], row["format"], row["shape"]) == ("up", "mxfp4", [2, 3, 64])
    trueline("convert", "a", "b.npz", "--dequantize")
    values = FP4[np.stack([blocks & 15, blocks >> 4], -1)].reshape(2, 3, 2, 32)
    expected = np.ldexp(values, scales[..., None].astype("i4") - 127).reshape(2, 3, 64)
    np.testing.assert_array_equal(np.load(tmp_path / "b.npz")["up"], expected, strict=True)


@pytest.mark.parametrize("shape", [(2100, 2050), (2, 4194400), (5, 3, 17)])
def test_tiles_of_a_compressed_column_major_array(trueline, tmp_path, shape):
    rng = np.random.default_rng(2)
    array = np.resize(rng.integers(-3, 4, 1009), shape).astype(">f2")
    np.savez_compressed(tmp_path / "a.npz", w=np.asfortranarray(array))
    trueline("convert", "a.npz", "b.pt2", "--mx", "mxfp6_e2m3")
    trueline("convert", "b.pt2", "c.npy", "--dequantize")
    assert np.array_equal(np.load(tmp_path / "c.npy"), array)


def sparse_file(path, rows, cols):
    path.write_bytes(framed({"w": record([rows, cols], 0, 4 * rows * cols)}))
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size + 4 * rows * cols)


def memory_limit(trueline, mebibytes):
    if "TRUELINE_SANITIZE:BOOL=ON" in (trueline.build / "CMakeCache.txt").read_text():
        return None  # The address sanitizer reserves terabytes.
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20,) * 2)


def test_a_graph_that_is_never_in_memory_whole(trueline, tmp_path):
    weights = {f"w{i}": np.full((2, 33), i % 5, "f4") for i in range(600)}
    save(tmp_path / "a", weights)
    command = ["convert", "a", "b.pt2", "--mx", "mxfp6_e2m3"]
    assert "TMPDIR" in trueline(*command, status=2, env={"TMPDIR": "absent"}).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
    trueline(*command)
    trueline("inspect", "b.pt2", preexec_fn=memory_limit(trueline, 16))
    trueline("convert", "b.pt2", "c.pt2", "--dequantize")
    assert trueline.json("inspect", "c.pt2")["models"][0]["operators"] == {}
    trueline("convert", "c.pt2", "d.safetensors")
    np.testing.assert_equal(load(tmp_path / "d.safetensors")[0], weights)


def test_a_row_larger_than_the_memory_allowed(trueline, tmp_path):
    limit = memory_limit(trueline, 128)
    if not limit:
        pytest.skip("the address sanitizer reserves terabytes")
    sparse_file(tmp_path / "a", 1, 80 << 20)
    answer = trueline.json("convert", "a", "b.pt2", "--mx", "mxfp4", preexec_fn=limit)
    assert answer["tensors"][0]["bytes"] == (80 << 20) // 32 * 17
    assert zipfile.ZipFile(tmp_path / "b.pt2").testzip() is None


def test_a_stopped_conversion_leaves_the_old_file(trueline, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100000,) * 2)

    sparse_file(tmp_path / "a", 1 << 14, 1 << 14)
    (tmp_path / "b.pt2").write_text("old")
    command = ["convert", "a", "b.pt2", "--mx", "mxfp4"]
    said = trueline(*command, status=2, preexec_fn=limit).stderr
    assert "b.pt2: " in said and "cannot write" in said
    with trueline.start(*command) as process:
        while process.poll() is None and not list(tmp_path.glob(".*.part")):
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b.pt2"]
    assert (tmp_path / "b.pt2").read_text() == "old"


def test_more_members_than_a_plain_zip_holds(trueline, tmp_path):
    save(tmp_path / "a", {f"t{i}": np.array(i, "i8") for i in range(66000)})
    trueline("convert", "a", "b.npz")
    assert np.load(tmp_path / "b.npz")["t65999"] == 65999


ONE = record([2], 0, 8)
BLOCKS = {"w.blocks": record([1, 16], 0, 16, "U8"), "w.scales": record([1], 16, 17, "U8")}
BAD_SAFETENSORS = [
    (framed({"a": ONE}, bytes(7)), "truncated"),
    (framed({"a": ONE})[:20], "truncated within its header"),
    (framed({"a": ONE}, bytes(9)), "longer than its header says"),
    (struct.pack("<Q", 2**63) + b"{}", "the limit is"),
    (framed({"a": ONE, "b": record([2], 4, 12)}, bytes(12)), "overlap"),
    (framed({"a": record([2], 4, 12)}, bytes(12)), "gap"),
    (framed({"a": record([3], 0, 8)}, bytes(8)), "takes 12 bytes"),
    (framed({"a": record([2], 8, 0)}, bytes(8)), "data_offsets"),
    (framed({"a": record([2**62, 4], 0, 0)}), "does not fit"),
    (framed({"a": record([2**64 + 2], 0, 8)}, bytes(8)), "overflows"),
    (framed({"a": record([-2], 0, 8)}, bytes(8)), "negative"),
    (framed({"a": record([4], 0, 3, "F6_E2M3")}, bytes(3)), "'F6_E2M3'"),
    (framed({"a": record([2, 3], 0, 3, "F4")}, bytes(3)), "whole bytes"),
    (framed(json.dumps({"a": ONE, "b": ONE}).replace('"b"', '"a"').encode(), bytes(8)), "two"),
    (framed(b'{"a":' + b"[" * 9999), "nests deeper"),
    (framed(b'{"a":{"dtype":'), "JSON"),
    (framed({"__metadata__": {"a": 1}}), "not text"),
    (framed({**BLOCKS, "__metadata__": {"w.format": "mxfp3"}}, bytes(17)), "'mxfp3' is unknown"),
    (framed({**BLOCKS, "__metadata__": {"w.format": "mxint8"}}, bytes(17)), "32 bytes"),
    (framed({**BLOCKS, "__metadata__": {"w.shape": "[33]"}}, bytes(17)), "does not fit its blocks"),
]


@pytest.mark.parametrize(("data", "cause"), BAD_SAFETENSORS, ids=[c for _, c in BAD_SAFETENSORS])
def test_bad_safetensors(trueline, tmp_path, data, cause):
    (tmp_path / "bad").write_bytes(data)
    refused(trueline, "bad", cause)


@pytest.fixture
def members(trueline, tmp_path):
    save(tmp_path / "a", {"w": np.full((2, 32), 1.25, "f4")})
    trueline("convert", "a", "good.pt2")
    with zipfile.ZipFile(tmp_path / "good.pt2") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return bytearray(path.read_bytes())


@pytest.mark.parametrize(
    ("member", "old", "new", "causes"),
    [
        (CONFIG, '"use_pickle":false', '"use_pickle":true', ["'w'", "pickle", "plain tensors"]),
        (CONFIG, 'offset":{"as_int":0', 'offset":{"as_int":1', ["'w'", "outside its storage"]),
        (CONFIG, 'offset":{"as_int":0', f'offset":{{"as_int":{2**62}', ["overflow"]),
        (CONFIG, '{"as_int":1}', '{"as_int":2}', ["outside its storage"]),
        (CONFIG, '{"as_int":1}', '{"as_int":-1}', ["negative"]),
        (CONFIG, '{"as_int":1}', f'{{"as_int":{2**61}}}', ["overflow"]),
        (CONFIG, '{"as_int":2}', f'{{"as_int":{2**61}}}', ["does not fit"]),
        (CONFIG, '"dtype":7', '"dtype":99', ["dtype number 99"]),
        (CONFIG, "weight_0", "../../weight_0", ["missing"]),
        ("model/models/model.json", '"major":8', '"major":9', ["schema version 9"]),
        ("model/models/model.json", "}}", "}", ["model.json", "JSON"]),
        ("model/archive_version", "0", "1", ["archive_version"]),
        ("model/byteorder", "little", "big", ["byteorder"]),
    ],
)
def test_bad_archives(trueline, tmp_path, members, member, old, new, causes):
    assert old.encode() in members[member]
    members[member] = members[member].replace(old.encode(), new.encode(), 1)
    zipped(tmp_path / "bad", members)
    refused(trueline, "bad", *causes)


def test_damaged_archives(trueline, tmp_path, members):
    bad = tmp_path / "bad"
    data = zipped(bad, members)
    bad.write_bytes(data[:-30])
    refused(trueline, "bad", "truncated")
    data[data.index(members[WEIGHT]) + 200] ^= 1
    bad.write_bytes(data)
    refused(trueline, "bad", "weight_0", "checksum")

    data = zipped(bad, {**members, WEIGHT: members[WEIGHT] + bytes(1 << 22)}, zipfile.ZIP_DEFLATED)
    struct.pack_into("<I", data, data.rindex(WEIGHT.encode()) - 22, len(members[WEIGHT]))
    bad.write_bytes(data)
    refused(trueline, "bad", "weight_0")
    assert any(w in trueline("inspect", "bad", status=2).stderr for w in ("inflates", "damaged"))


def test_a_deflated_archive_with_an_empty_payload_holds_zeros(trueline, tmp_path, members):
    zipped(tmp_path / "zeros", {**members, WEIGHT: b""}, zipfile.ZIP_DEFLATED)
    trueline("convert", "zeros", "copy.pt2")
    trueline("convert", "copy.pt2", "b.npy")
    assert np.load(tmp_path / "b.npy").tolist() == [[0] * 32] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a", "the file to write"),
        ("a b.bin", ".safetensors"),
        ("a b.pt2 --mx fp4", "mxfp4"),
        ("a b.pt2 --mx mxfp4 --scale up", "rceil"),
        ("a b.pt2 --scale ceil", "--mx"),
        ("a b.pt2 --mx mxfp4 --dequantize", "exclude"),
        ("a b.npz --mx mxint8", "no metadata"),
    ],
)
def test_bad_usage(trueline, tmp_path, arguments, cause):
    save(tmp_path / "a", {"w": np.ones((2, 2), "f4")})
    assert cause in trueline("convert", *arguments.split(), status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_against_pytorch_and_safetensors(trueline, tmp_path):
    for module in ("torch", "safetensors", "ml_dtypes"):
        needs(module)
    command = [PYTHON, Path(__file__).with_name("convert_against_torch.py"), trueline.path]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    failures = json.loads(done.stdout)
    assert failures and not any(failures.values()), "\n".join(filter(None, failures.values()))
