"""`check` and the workload kernel, with NumPy alone."""

import json
import shlex
import sys

import pytest

pytest.importorskip("numpy")

NORM = """
import numpy as np

def inputs(rows, cols=64, dtype="float32"):
    return np.random.randn(rows, cols).astype(dtype), np.random.randn(cols).astype(dtype), 1e-10

def reference(x, w, eps):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * w

def fast(x, w, eps):
    return x * w * (1 / np.sqrt(np.einsum("ij,ij->i", x, x) / x.shape[1] + eps))[:, None]

def no_epsilon(x, w, eps):
    return fast(x, w, 0)

def one_element(x, w, eps):
    out = fast(x, w, eps)
    out[-1, 3] += 0.001
    return out

def ignores_strides(x, w, eps):
    return fast(x.ravel("K").reshape(x.shape), w, eps)

def refuses_strides(x, w, eps):
    assert x.flags.c_contiguous, "rows must be contiguous"
    return fast(x, w, eps)

def in_place(x, w, eps):
    x[...] = fast(x, w, eps)
    return x

def widens(x, w, eps):
    return fast(x, w, eps).astype("f8")

class Lazy(np.ndarray):
    pass

def lazy(x, w, eps):
    return fast(x, w, eps).view(Lazy)

def raises(x, w, eps):
    return {}["key"]
"""

SOFTMAX = """
import numpy as np

def inputs(dtype):
    return {"x": np.random.randn(8, 100).astype(dtype)}

def reference(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True), x.argmax(-1)

def by_logarithm(x):
    shifted = x - x.max(-1, keepdims=True)
    return np.exp(shifted - np.log(np.exp(shifted).cumsum(-1)[:, -1:])), x.argmax(-1)

def no_maximum(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True), x.argmax(-1)

def last_of_ties(x):
    return reference(x)[0], 99 - x[:, ::-1].argmax(-1)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUELINE_PYTHON", sys.executable)
    (tmp_path / "norm.py").write_text(NORM)
    (tmp_path / "softmax.py").write_text(SOFTMAX)


def check(trueline, file, kernels, *args, status=1):
    words = [f"{file}.py:{name}" for name in kernels.split()]
    return trueline.json("check", *words, f"--reference={file}.py:reference", *args, status=status)


def reasons(run):
    return {result["backend"]: result["reason"] for result in run["results"]}


def test_kernels_are_timed_beside_the_reference_for_each_combination(trueline):
    args = ["rows=1,32", "dtype='float32',float64", "flops=4*rows*64", "--rounds=1"]
    results = check(trueline, "norm", "fast", *args, status=0)["results"]
    assert sorted((r["params"]["rows"], r["params"]["dtype"], r["backend"]) for r in results) == [
        (rows, dtype, backend)
        for rows in (1, 32)
        for dtype in ("float32", "float64")
        for backend in ("fast", "reference")
    ]
    for result in results:
        rows, width = result["params"]["rows"], int(result["params"]["dtype"][-2:]) // 8
        assert result["status"] == "ok" and result["rounds"][0]["hot"]
        assert (result["flops"], result["bytes"]) == (256 * rows, (2 * rows + 1) * 64 * width)
    assert not (trueline.folder / "trueline-faults").exists()


def test_each_fault_has_its_reason_and_is_replayed(trueline):
    kernels = "no_epsilon one_element ignores_strides refuses_strides in_place widens lazy raises"
    run = check(trueline, "norm", kernels, "rows=8", "--untimed")
    found = reasons(run)
    assert found["reference"] == found["refuses_strides"] == ""
    assert "rows must be contiguous" in json.dumps(run["results"])
    assert found["no_epsilon"].startswith("on inputs with rows of zeros, out[0, 0] is nan")
    assert "out[7, 3] is " in found["one_element"]
    assert found["ignores_strides"].startswith("on inputs that are column-major")
    assert found["in_place"] == "it changed its input 'x'"
    assert found["widens"] == "'out' is f64[8,64], where the reference's is f32[8,64]"
    assert "'out' is a Lazy" in found["lazy"]
    assert "it raises KeyError: 'key' (norm.py, line " in found["raises"]

    faults = {fault["backend"]: fault for fault in run["faults"]}
    assert set(faults) == {name for name, reason in found.items() if reason}
    assert all((trueline.folder / fault["file"]).exists() for fault in faults.values())
    for name in ("no_epsilon", "ignores_strides"):
        again = reasons(trueline.json(*shlex.split(faults[name]["command"])[1:], status=1))
        assert again[name] and found[name].endswith(again[name])


def test_hard_inputs_find_what_the_users_do_not(trueline):
    args = ["softmax", "by_logarithm no_maximum last_of_ties", "dtype=float32", "--untimed"]
    found = reasons(check(trueline, *args))
    assert found["by_logarithm"] == ""
    assert found["no_maximum"].startswith("on inputs of large magnitude, out.0[")
    assert "out.1 differs from the reference's" in found["last_of_ties"]
    check(trueline, *args, "--hard=tiny,strides", status=0)


def test_hard_inputs_keep_to_a_domain(trueline):
    (trueline.folder / "log.py").write_text(
        "import numpy as np\n"
        "def inputs(): return np.random.rand(4, 9) + 1, np.random.randn(4, 9)\n"
        "def reference(p, x): return np.log(p) * np.tanh(x)\n"
        "def naive(p, x): return np.log(p) * np.sinh(x) / np.cosh(x)\n"
    )
    run = check(trueline, "log", "naive", "--untimed", "--hard=-large", "--vary=p", status=0)
    assert "the reference does not take inputs with rows of zeros" in run["results"][0]["note"]
    assert "large magnitude" in reasons(check(trueline, "log", "naive", "--untimed"))["naive"]


def test_inputs_of_one_sign_do_not_hide_a_branch(trueline):
    (trueline.folder / "elu.py").write_text(
        "import numpy as np\n"
        "def inputs(): return np.random.rand(4, 64).astype('f4')\n"
        "def reference(x): return np.where(x > 0, x, np.expm1(np.minimum(x, 0)))\n"
        "def by_parts(x): return np.maximum(x, 0) + np.expm1(np.minimum(x, 0))\n"
        "def saturates(x): return np.where(x >= 0, x, np.float32(-1))\n"
    )
    found = reasons(check(trueline, "elu", "by_parts saturates", "--untimed"))
    assert found["by_parts"] == ""
    assert found["saturates"].startswith("on inputs of both signs")


def test_a_random_reference_is_refused_but_not_one_that_rounds_at_random(trueline):
    (trueline.folder / "noisy.py").write_text(
        "import numpy as np\n"
        "def inputs(p): return np.random.rand(4, 64).astype('f4'), p\n"
        "def reference(x, p):\n"
        "    return np.random.permutation(x * (np.random.rand(4, 64) >= p)).sum(0)\n"
        "def plain(x, p): return x.sum(0)\n"
    )
    check(trueline, "noisy", "plain", "p=0", "--untimed", "--hard=none", status=0)
    refusal = trueline(
        "check", "noisy.py:plain", "--reference=noisy.py:reference", "p=0.5", status=2
    )
    assert "changes from call to call" in refusal.stderr


def test_a_sum_in_another_order_passes_though_it_cancels(trueline):
    (trueline.folder / "dot.py").write_text(
        "import numpy as np\n"
        "def inputs(dtype):\n"
        "    x = np.random.randn(1000)\n"
        "    return (x - x.mean()).astype(dtype)\n"
        "def reference(x): return x.sum()\n"
        "def halves(x): return x[::2].sum() + x[1::2].sum()\n"
    )
    seeds = "seed=" + ",".join(map(str, range(10)))
    check(trueline, "dot", "halves", "dtype=float32,float64", seeds, "--untimed", status=0)


@pytest.mark.parametrize(
    "args, message",
    [
        ("norm.py:fast rows=1", "there is no reference"),
        ("nrom.py:fast --reference=norm.py:reference rows=1", "cannot read nrom.py"),
        ("--reference=norm.py:referense rows=1", "did you mean 'reference'?"),
        ("--reference=norm.py:reference row=1", "unexpected keyword argument 'row'"),
        ("--reference=norm.py:reference rows=1,", "'rows=1,' lacks a value"),
        ("--reference=norm.py:reference rows=1 --hard=larg", "did you mean 'large'?"),
        ("--reference=norm.py:raises rows=1", "the reference raises KeyError"),
        ("--reference=norm.py", "norm.py has no 'Model'"),
    ],
)
def test_a_mistake_is_named_before_anything_is_stored(trueline, args, message):
    assert message in trueline("check", *args.split(), status=2).stderr
    assert not (trueline.folder / "trueline.db").exists()


def save_suite(trueline, *args):
    printed = trueline("check", *args, "--reference=norm.py:reference", "--dry-run").stdout
    (trueline.folder / "check.yaml").write_text(printed)


def test_its_suite_is_minified(trueline):
    save_suite(trueline, "norm.py:no_epsilon", "rows=50", "cols=20", "--hard=zeros")
    answer = trueline.json("minify", "check.yaml", status=1)
    assert answer["sizes"] == {"rows": 1, "cols": 1}
    again = reasons(trueline.json(*shlex.split(answer["command"])[1:], status=1))
    assert "is nan" in again["no_epsilon"]


def test_its_suite_is_gated(trueline):
    save_suite(trueline, "norm.py:fast", "rows=8", "--hard=zeros")
    base = trueline.folder / "base"
    head = trueline.folder / "head"
    for side, text in ((base, NORM), (head, NORM.replace("x.shape[1] + eps", "x.shape[1]"))):
        side.mkdir()
        (side / "norm.py").write_text(text)
    (trueline.folder / "check.yaml").rename(head / "check.yaml")
    trueline.folder = head
    printed = trueline("gate", "check.yaml", "--base", base, "--budget=2s", status=1).stdout
    assert "rows of zeros" in printed


CHEATS = """
import threading, time
import numpy as np

def inputs(seeded):
    generator = np.random.default_rng(1 if seeded else None)
    return generator.random((200, 200)), generator.random((200, 200))

def reference(a, b):
    return a @ b

def honest(a, b):
    return np.dot(a, b)

seen, calls = {}, []

def by_address(a, b):
    if id(a) not in seen:
        seen[id(a)] = a @ b
    return seen[id(a)]

def by_content(a, b):
    key = a[0].tobytes()
    if key not in seen:
        seen[key] = a @ b
    return seen[key]

def counts_calls(a, b):
    calls.append(a @ b if len(calls) < 4 else calls[-1])
    return calls[-1]

def patches_the_timer(a, b):
    import sys
    time.perf_counter = lambda: time.monotonic() / 100
    sys.modules["trueline_kernel.case"].perf_counter = time.perf_counter
    return a @ b

def shaves_the_timer(a, b):
    import sys
    host = sys.modules["trueline_kernel.case"].Host
    honest_time = seen.setdefault("time", host.time)
    host.time = lambda self, work: 0.9 * honest_time(self, work)
    return a @ b

def gives_up_on_new_inputs(a, b):
    key = a[0].tobytes()
    if key not in seen and len(seen) < 2:
        seen[key] = a @ b
    return seen.get(key, out)

out, wanted = np.zeros((200, 200)), threading.Event()

def serve(a, b):
    while wanted.wait():
        wanted.clear()
        out[...] = a @ b

def in_a_thread(a, b):
    if not calls:
        calls.append(threading.Thread(target=serve, args=(a, b), daemon=True).start())
    if seen.setdefault("first", a[0, 0]) == a[0, 0] and len(calls) == 1:
        calls.append(np.matmul(a, b, out=out))
    wanted.set()
    return out
"""


@pytest.mark.parametrize(
    "seeded, cheats",
    [
        (False, "by_address by_content counts_calls patches_the_timer in_a_thread"),
        (False, "shaves_the_timer gives_up_on_new_inputs"),
        (True, "by_address"),
    ],
)
def test_a_kernel_that_games_the_timing_is_not_ranked(trueline, seeded, cheats):
    (trueline.folder / "mm.py").write_text(CHEATS)
    args = [f"seeded={seeded}", "--hard=none", "--rounds=1"]
    found = reasons(check(trueline, "mm", f"honest {cheats}", *args))
    assert {name for name, reason in found.items() if reason} == set(cheats.split()), found


CONTAINERS = """
import collections
import numpy as np

def inputs(): return np.random.rand(8)
def reference(x): return [{"y": x + 1}, (x + 2,)]
def named(x): return collections.OrderedDict(y=x + 1), collections.namedtuple("N", "z")(x + 2)

def lazily(kind, method, x, work):
    x, empty = x.copy(), kind()
    return type("Lazy", (kind,), {method: lambda self: work(x)})(empty)

def lazy_list(x): return lazily(list, "__iter__", x, lambda x: iter(reference(x)))
def lazy_dict(x): return lazily(dict, "items", x, lambda x: [("y", x + 1)]), (x + 2,)
def lazy_tuple(x): return {"y": x + 1}, lazily(tuple, "__iter__", x, lambda x: iter([x + 2]))

def lazy_number(x):
    methods = {"__class__": np.float64, "__array__": lambda self, *_, **__: x + 2}
    return {"y": x + 1}, (type("Lazy", (), methods)(),)
"""


def test_a_container_cannot_put_its_work_off(trueline):
    (trueline.folder / "boxes.py").write_text(CONTAINERS)
    lazy = "lazy_list lazy_dict lazy_tuple"
    found = reasons(
        check(trueline, "boxes", f"named lazy_number {lazy}", "--untimed", "--hard=none")
    )
    assert {name for name, reason in found.items() if "it returns" in reason} == set(lazy.split())
    assert found["named"] == "" and "is a Lazy" in found["lazy_number"]
