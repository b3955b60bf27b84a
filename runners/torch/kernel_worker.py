"""The worker that calls users' Python functions. See docs/reference/check.md."""

import os
import sys

if __name__ == "__main__":
    # Python leaves the script's folder off the path under -I or PYTHONSAFEPATH.
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
    from trueline_kernel.server import KernelServer
    from trueline_torch.server import serve

    sys.path[0] = os.getcwd()  # Users' files import what `python -m` would find.
    serve(KernelServer)
