"""The benchmark's entry point: python3 utils/bench/run.py SUITE..."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    # Compile workers import this file too, and must not pay for PyTorch.
    from bench.cli import main

    sys.exit(main())
