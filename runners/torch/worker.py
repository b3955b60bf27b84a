"""Trueline's PyTorch worker. See pytorch.md and workers.md in docs/reference."""

import os
import sys

if __name__ == "__main__":
    # Python leaves the script's folder off the path under -I or PYTHONSAFEPATH.
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
    from trueline_torch.server import serve

    serve()
