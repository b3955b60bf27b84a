"""Writes what a function returned as a list of parts, for the gate to compare with base's.

Each part is a line of JSON and then its bytes. It needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import array
import collections.abc
import decimal
import enum
import hashlib
import itertools
import json
import os
import sys
import types
from typing import Any, Iterable, Iterator, NamedTuple, Union

EPSILON_OF_WIDTH = {2: 2.0**-10, 4: 2.0**-23}
LONGEST_NAME = 200
MOST_ITEMS_OF_ITERATOR = 1_000_000  # It may have no end.
LARGEST_ROUND_NUMBER = 1000  # Up to here an integer among floats may stand for a float.
MOST_REPEATS = 100_000  # Visits to objects that were seen before.
IMMUTABLE = (type(None), int, float, complex, str, bytes, tuple, frozenset, enum.Enum, type)
NAMED_TYPES = (type, types.FunctionType, types.BuiltinFunctionType, types.MethodType)
FOLDER = os.getcwd()
OPAQUE = "an object that does not show its state"


class Part(NamedTuple):
    form: str
    data: bytes = b""
    epsilon: float = 0  # Above zero if the data are doubles that rounding may move.
    owner: type | None = None  # The class of an object that is given by its state.


class Child(NamedTuple):
    suffix: str  # What follows its parent's name.
    value: Any
    private: bool = False


Piece = Union[Part, Child]


def text_part(form: str, text: str) -> Part:
    return Part(form, text.encode(errors="surrogatepass"))


def without_folder(text: str) -> str:
    """The sides lie in different folders, so unchanged code returns two paths for one file."""
    return (text + "/").replace(FOLDER + "/", "<folder>/")[:-1]


def array_pieces(value: Any, epsilon: float = 0) -> Iterator[Piece]:
    shape = list(value.shape)
    if value.dtype.kind in "fc":
        epsilon = epsilon or EPSILON_OF_WIDTH.get(value.real.itemsize, sys.float_info.epsilon)
        kind, wide = ("complex", "=c16") if value.dtype.kind == "c" else ("real", "=f8")
        yield Part(f"{kind}{shape}", value.astype(wide).tobytes(), epsilon)
    elif value.dtype.kind in "biu" and shape:
        yield Part(f"integer{shape}", value.astype("=i8").tobytes())
    elif value.dtype.name == "bfloat16":
        yield from array_pieces(value.astype("f4"), 2.0**-7)
    else:
        yield Child("", value.tolist())


def array_like_pieces(value: Any, numpy: Any) -> Iterator[Piece]:
    """A mask and a table's labels are part of the answer, though NumPy's array drops them."""
    if hasattr(type(value), "filled") and hasattr(type(value), "mask"):
        if numpy.ma.is_masked(value):
            yield Child(".mask", numpy.ma.getmaskarray(value))
        value = value.filled()
    on_host = value.get() if hasattr(value, "__cuda_array_interface__") else value
    yield from array_pieces(numpy.asarray(on_host))
    for name in ("columns", "index"):
        if hasattr(type(value), name) and not callable(getattr(value, name)):
            yield Child(f".{name}", getattr(value, name))


def tensor_part(value: Any, torch: Any) -> Part:
    """Does without NumPy, which PyTorch does not require."""
    value, shape = value.detach().cpu().to_dense(), list(value.shape)
    if value.is_complex():
        kind, numbers = "complex", torch.view_as_real(value.resolve_conj())
    else:
        kind, numbers = "real" if value.is_floating_point() else "integer", value
    exact = kind == "integer"
    data = array.array("q" if exact else "d", bytes(8 * numbers.numel()))
    if data:
        wide = torch.frombuffer(data, dtype=torch.int64 if exact else torch.float64)
        wide.copy_(numbers.reshape(-1))
    return Part(f"{kind}{shape}", data.tobytes(), 0 if exact else torch.finfo(value.dtype).eps)


def is_large_integer(item: Any) -> bool:
    return isinstance(item, int) and abs(item) > LARGEST_ROUND_NUMBER


def sequence_pieces(items: Any) -> Iterator[Piece]:
    kinds = set(map(type, items))
    # In a record such as (count, mean), the count must not set the scale of the mean's error.
    is_record = isinstance(items, tuple) and int in kinds and any(map(is_large_integer, items))
    if float in kinds and kinds <= {int, float} and not is_record:
        yield Part(f"real[{len(items)}]", array.array("d", items).tobytes(), sys.float_info.epsilon)
    elif kinds == {int} and min(items) >= -(2**63) and max(items) < 2**63:
        yield Part(f"integer[{len(items)}]", array.array("q", items).tobytes())
    else:
        yield Part(f"a sequence of {len(items)}")
        for index, item in enumerate(items):
            yield Child(f"[{index}]", item)


def label(key: Any) -> str:
    """Names a key or a set's element alike on both sides, which an address would not."""
    if isinstance(key, tuple):
        return f"({', '.join(map(label, key))})"
    if " at 0x" not in repr(key) or isinstance(key, (str, bytes)):
        return repr(key)
    state = [(name, part[:2]) for name, part, private in walk(key) if not private]
    return f"<{hashlib.sha256(repr(state).encode()).hexdigest()[:8]}>"


def decimal_text(value: decimal.Decimal) -> str:
    """Spells equal numbers alike, without rounding them."""
    digits = len(value.as_tuple().digits)
    context = decimal.Context(digits + 1, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
    return str(value.normalize(context) if value else 0)


def attribute_pieces(attributes: Iterable[tuple[Any, Any]]) -> Iterator[Piece]:
    for name, value in sorted(attributes, key=lambda attribute: str(attribute[0])):
        yield Child(f".{name}", value, private=str(name).startswith("_"))


def attributes_of(value: Any) -> dict[str, Any]:
    found = dict(getattr(value, "__dict__", {}))
    for owner in type(value).__mro__:
        if "__slots__" not in vars(owner):
            continue
        for name, slot in vars(owner).items():
            if isinstance(slot, types.MemberDescriptorType) and hasattr(value, name):
                found[name] = getattr(value, name)
    return found


def object_pieces(value: Any) -> Iterator[Piece]:
    """An object is what pickle would keep of it, or else its attributes."""
    try:
        reduced: Any = value.__reduce_ex__(2)
    except Exception:
        attributes = attributes_of(value)
        yield Part("an object" if attributes else OPAQUE, owner=type(value))
        yield from attribute_pieces(attributes.items())
        return
    if isinstance(reduced, str):
        yield text_part("a name", reduced)
        return
    arguments = reduced[1]
    state, items, pairs = (*reduced[2:], None, None, None)[:3]
    yield Part("an object", owner=type(value))
    made_from = [argument for argument in arguments if argument is not type(value)]
    if made_from:
        yield Child(".<arguments>", made_from)
    if isinstance(state, tuple) and len(state) == 2 and attributes_of(value):  # It has slots.
        yield from attribute_pieces(attributes_of(value).items())
    elif isinstance(state, dict):
        yield from attribute_pieces(state.items())
    elif state is not None:
        yield Child(".<state>", state)
    if items is not None:
        yield Child(".<items>", list(items))
    if pairs is not None:
        yield Child(".<pairs>", dict(pairs))


def mapping_pieces(value: Any) -> Iterator[Piece]:
    labelled = [(label(key), item) for key, item in value.items()]
    if not labelled:
        yield Part("an empty mapping")
    for key, item in sorted(labelled, key=lambda pair: pair[0]):
        yield Child(f"[{key}]", item)
    # As with ==, the order counts only if both sides have an OrderedDict.
    if isinstance(value, collections.OrderedDict):
        yield Child(".<order>", "\n".join(key for key, _ in labelled), private=True)


def scalar_part(value: Any) -> Part | None:
    if value is None:
        return Part("None")
    if isinstance(value, float):
        return Part("real[]", array.array("d", [value]).tobytes(), sys.float_info.epsilon)
    if isinstance(value, complex):
        data = array.array("d", [value.real, value.imag]).tobytes()
        return Part("complex[]", data, sys.float_info.epsilon)
    if isinstance(value, int):
        return text_part("an integer", hex(value))
    if isinstance(value, str):
        return text_part("text", without_folder(value))
    if isinstance(value, os.PathLike) and type(value).__module__.startswith("pathlib"):
        return text_part("a path", without_folder(str(value)))
    if isinstance(value, (bytes, bytearray, memoryview)):
        return Part("bytes", bytes(value))
    if isinstance(value, decimal.Decimal):
        return text_part("a decimal", decimal_text(value))
    if isinstance(value, enum.Enum):
        return text_part("a name", str(value.name))
    if isinstance(value, (*NAMED_TYPES, types.ModuleType)):
        return text_part("a name", value.__name__)
    return None


def pieces(value: Any) -> Iterator[Piece]:
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and isinstance(value, torch.Tensor):
        yield tensor_part(value, torch)
    elif numpy and hasattr(type(value), "__array__") and not isinstance(value, (str, bytes)):
        yield from array_like_pieces(value, numpy)
    elif part := scalar_part(value):
        yield part
    elif isinstance(value, (list, tuple, array.array, collections.deque)):
        yield from sequence_pieces(value)
    elif isinstance(value, (set, frozenset)):
        yield from sequence_pieces(sorted(value, key=label))
    elif isinstance(value, collections.abc.Mapping):
        yield from mapping_pieces(value)
    elif hasattr(type(value), "__dataclass_fields__"):
        fields = value.__dataclass_fields__
        yield Part("an object", owner=type(value))
        yield from attribute_pieces((name, getattr(value, name, None)) for name in fields)
    elif isinstance(value, collections.abc.MappingView):
        yield from sequence_pieces(list(value))  # type: ignore[call-overload]
    elif isinstance(value, collections.abc.Iterator) and not hasattr(value, "fileno"):
        yield from sequence_pieces(list(itertools.islice(value, MOST_ITEMS_OF_ITERATOR)))
    else:
        yield from object_pieces(value)


def shorten(name: str) -> str:
    """Keeps the names in a long chain of objects from growing without end."""
    if len(name) <= LONGEST_NAME:
        return name
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"result<{digest}>{name[-LONGEST_NAME // 4 :]}"


def walk(root: Any, title: str = "result") -> Iterator[tuple[str, Part, bool]]:
    """Gives each part with its name, and whether it lies in a private attribute."""
    stack = [(title, False, root, pieces(root))]
    ancestors = {id(root)}
    # Objects that refer to one another have more paths than could ever be walked. A private path
    # comes and goes with the code, so it must not be the only one by which an object is seen.
    visited: dict[tuple[int, bool], Any] = {}
    repeats = 0
    while stack:
        name, private, value, remaining = stack[-1]
        piece = next(remaining, None)
        if piece is None:
            ancestors.discard(id(value))
            stack.pop()
            continue
        if isinstance(piece, Part):
            yield name, piece, private
            continue
        child, private = shorten(name + piece.suffix), private or piece.private
        key = (id(piece.value), private)
        is_repeat = key in visited and not isinstance(piece.value, IMMUTABLE)
        repeats += is_repeat
        if id(piece.value) in ancestors or (is_repeat and repeats > MOST_REPEATS):
            yield child, Part("an object that was seen before"), private
        else:
            visited[key] = piece.value
            ancestors.add(id(piece.value))
            stack.append((child, private, piece.value, pieces(piece.value)))


def list_rivals(owner: type) -> list[str]:
    """Names the classes beside this one. If base's is among them, it was not merely renamed."""
    members = getattr(sys.modules.get(owner.__module__), "__dict__", {}).values()
    rivals = [member for member in members if isinstance(member, type)]
    for parent in owner.__bases__:
        if parent is not object:
            rivals += type.__subclasses__(parent)
    return sorted({each.__name__ for each in rivals} - {each.__name__ for each in owner.__mro__})


def is_plain_data(value: Any) -> bool:
    if isinstance(value, list):
        return set(map(type, value)) <= {int, float, complex, str, bytes}
    return isinstance(value, (bytearray, array.array)) or hasattr(type(value), "__array__")


def walk_call(value: Any, arguments: tuple[Any, ...]) -> Iterator[tuple[str, Part, bool]]:
    """A function that returns nothing may leave its answer in an argument, as a sort does."""
    yield from walk(value)
    for index, argument in enumerate(arguments):
        if value is None and is_plain_data(argument):
            yield from walk(argument, f"argument {index + 1}")


def save(value: Any, arguments: tuple[Any, ...], path: str) -> str:
    """Returns a sentence on what could not be judged, or nothing."""
    unjudged = ""
    described = set()
    with open(path, "wb") as out:
        for name, part, private in walk_call(value, arguments):
            header: dict[str, Any] = {"name": name, "form": part.form, "bytes": len(part.data)}
            if part.epsilon:
                header["epsilon"] = part.epsilon
            if part.owner is not None:
                header["class"] = part.owner.__name__
                if part.owner not in described:
                    header["rivals"] = dict.fromkeys(list_rivals(part.owner), True)
                described.add(part.owner)
            if private:
                header["private"] = True
            elif part.form == OPAQUE:
                unjudged = unjudged or f"{name} was not judged: it is {OPAQUE}"
            out.write(json.dumps(header).encode() + b"\n")
            out.write(part.data)
    return unjudged
