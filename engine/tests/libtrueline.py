"""As much of libtrueline, through ctypes, as the tests against NumPy and PyTorch need."""

import ctypes
import os
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRUELINE_BUILD_DIR", ROOT / "build"))
lib = ctypes.CDLL(str(BUILD / "lib" / "libtrueline.so"))
python = ctypes.PyDLL(None)

Done = ctypes.CFUNCTYPE(None, c_void_p)
VERSIONED, PLAIN = b"dltensor_versioned", b"dltensor"
USED = {VERSIONED: b"used_dltensor_versioned", PLAIN: b"used_dltensor"}


class Error(ctypes.Structure):
    _fields_ = (("code", c_int), ("cause", ctypes.c_char * 1024), ("remedy", ctypes.c_char * 256))


class Tensor(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("device", c_void_p),
        ("data", c_void_p),
        ("offset", c_int64),
        ("dtype", c_int),
        ("rank", c_int),
        ("shape", c_int64 * 32),
        ("strides", c_int64 * 32),
    )


class Pointer(c_void_p):
    """Stays a pointer when a function returns it; c_void_p itself would become an int."""


class Refused(Exception):
    pass


def invoke(library, name, returns, *arguments):
    function = library[name]
    function.restype = returns
    return function(*arguments)


def call(name, *arguments, returns=c_bool):
    error = Error()
    result = invoke(lib, name, returns, *arguments, byref(error))
    if not result:
        raise Refused(error.cause.decode(errors="replace"))
    return result


def dtype_name(tensor):
    return invoke(lib, "tl_dtype_name", c_char_p, tensor.dtype).decode()


class Borrowed:
    """An array of another library's, seen as a tl_tensor until the `with` block ends."""

    def __init__(self, array, versioned=True, writable=False):
        self.versioned, self.writable = versioned, writable
        name = VERSIONED if versioned else PLAIN
        capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0) if versioned else None))
        self.managed = invoke(python, "PyCapsule_GetPointer", Pointer, capsule, name)
        invoke(python, "PyCapsule_SetName", c_int, capsule, USED[name])

    def __enter__(self):
        view = Tensor()
        try:
            if self.versioned:
                call("tl_dlpack_view_versioned", self.managed, self.writable, None, byref(view))
            else:
                call("tl_dlpack_view", self.managed, None, byref(view))
        except Refused:
            self.__exit__()
            raise
        return view

    def __exit__(self, *exception):
        name = "tl_dlpack_release_versioned" if self.versioned else "tl_dlpack_release"
        invoke(lib, name, None, self.managed)


class Lent:
    """A host tl_tensor, for numpy.from_dlpack or torch.from_dlpack to take."""

    def __init__(self, tensor, versioned=True, writable=True, done=None):
        self.function = "tl_dlpack_export_versioned" if versioned else "tl_dlpack_export"
        self.arguments = (byref(tensor), *([writable] if versioned else []), done, None)
        self.name = VERSIONED if versioned else PLAIN

    def __dlpack_device__(self):
        return (1, 0)

    def __dlpack__(self, **options):
        managed = call(self.function, *self.arguments, returns=Pointer)
        return invoke(python, "PyCapsule_New", ctypes.py_object, managed, self.name, None)


def read(path, convert):
    """A file's tensors by name. `convert` must copy, since their memory is freed afterwards."""
    tensors = Pointer()
    call("tl_tensor_file_read", bytes(path), byref(tensors))
    found = {}
    for index in map(c_size_t, range(invoke(lib, "tl_tensor_list_count", c_size_t, tensors))):
        name = invoke(lib, "tl_tensor_list_name", c_char_p, tensors, index).decode()
        tensor = invoke(lib, "tl_tensor_list_at", POINTER(Tensor), tensors, index)
        found[name] = convert(tensor.contents)
    invoke(lib, "tl_tensor_list_free", None, tensors)
    return found


def write(path, views):
    tensors = invoke(lib, "tl_tensor_list_new", Pointer)
    for name, view in views.items():
        added = call(
            "tl_tensor_list_add", tensors, name.encode(), byref(view), None, returns=Pointer
        )
        call("tl_tensor_copy_host", added, byref(view))
    call("tl_tensor_file_write", bytes(path), tensors)
    invoke(lib, "tl_tensor_list_free", None, tensors)
