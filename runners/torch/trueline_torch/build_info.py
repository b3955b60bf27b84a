"""What identifies a build of PyTorch."""

import platform
import re

import torch

from .protocol import Message

CONFIGURATION = {
    "blas": r"BLAS(?:_INFO)?=([^,\s]+)",
    "lapack": r"LAPACK_INFO=([^,\s]+)",
    "mkl": r"Math Kernel Library Version (\d[\d.]*)",
    "magma": r"- Magma (\S+)",
    "cpu_capability": r"CPU capability usage: (.+)",
    "compiler": r"- ((?:GCC|clang) \S+)",
    "build_type": r"BUILD_TYPE=([^,\s]+)",
}


def build_properties() -> Message:
    properties = {"torch": str(torch.__version__), "python": platform.python_version()}
    for name in ("git_version", "cuda", "hip", "xpu"):
        if getattr(torch.version, name, None):
            properties[name] = str(getattr(torch.version, name))
    configuration = torch.__config__.show()
    for name, pattern in CONFIGURATION.items():
        found = re.search(pattern, configuration)
        if found:
            properties[name] = found.group(1)
    return properties
