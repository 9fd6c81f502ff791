"""Measures each maths function on a device, against NumPy's f64.

Usage: measure_maths.py DEVICE FOLDER
"""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np

#: Each op's exact value, and the error in ulp that docs/compiler.md allows it.
FUNCTIONS = {
    "arith.divf %x, %y": (np.divide, 0.5),
    "math.erf %x": (lambda x, _: np.vectorize(math.erf)(x), 2),
    "math.exp %x": (lambda x, _: np.exp(x), 4),
    "math.exp2 %x": (lambda x, _: np.exp2(x), 2),
    "math.expm1 %x": (lambda x, _: np.expm1(x), 6),
    "math.log %x": (lambda x, _: np.log(x), 2),
    "math.log1p %x": (lambda x, _: np.log1p(x), 3),
    "math.log2 %x": (lambda x, _: np.log2(x), 2),
    "math.powf %x, %y": (np.power, 5),
    "math.rsqrt %x": (lambda x, _: 1 / np.sqrt(x), 2),
    "math.sqrt %x": (lambda x, _: np.sqrt(x), 0.5),
    "math.tanh %x": (lambda x, _: np.tanh(x), 3),
}


def make_inputs():
    """Every pair of special values, then any bits, then moderate numbers."""
    special = np.float32(
        [0, 1e-45, 1e-39, 0.5, 1, 2, 3, 88.7, 100, 3e38, np.inf, np.nan]
    )
    special = np.concatenate([special, -special])
    random = np.random.default_rng(1)
    return np.concatenate(
        [
            np.stack(np.meshgrid(special, special)).reshape(2, -1),
            random.integers(2**32, size=(2, 4096), dtype=np.uint32).view(np.float32),
            random.normal(0, 5, (2, 4096)).astype(np.float32),
        ],
        axis=1,
    )


def make_program(size):
    text = f"!t = tensor<{size}xf32>\n"
    for i, op in enumerate(FUNCTIONS):
        text += f"""func.func @f{i}(%a: !t, %b: !t) -> !t {{
          %c = ingot.pointwise (%x = %a, %y = %b) : (!t, !t) -> !t {{
            %z = {op} : f32
            ingot.yield %z : f32
          }}
          return %c : !t
        }}\n"""
    return text


def get_errors(actual, exact):
    """NaN, infinities, zeros and signs have to be exactly right."""
    nearest = exact.astype(np.float32)
    ulp = np.exp2(np.maximum(np.floor(np.log2(abs(exact))), -126) - 23)
    errors = np.nan_to_num(abs(actual - exact) / ulp, nan=np.inf)
    errors[exact == 0] = np.inf
    errors[actual == nearest] = 0
    errors[np.signbit(actual) != np.signbit(exact)] = np.inf
    errors[np.isnan(actual) & np.isnan(exact)] = 0
    return errors


def main(device, folder):
    folder.mkdir(parents=True, exist_ok=True)
    x, y = make_inputs()
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    (folder / "maths.mlir").write_text(make_program(x.size))
    run = f"ingot-run maths.mlir --device {device} --input x.npy --input y.npy"
    passed = True
    for i, (op, (function, bound)) in enumerate(FUNCTIONS.items()):
        command = f"{run} --function f{i} --output z.npy".split()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        exact = function(x.astype(np.float64), y.astype(np.float64))
        errors = get_errors(np.load(folder / "z.npy"), exact)
        worst = errors.argmax()
        print(f"{op:18} {errors[worst]:.2f} ulp of {bound} at {x[worst]}, {y[worst]}")
        passed &= errors[worst] <= bound
    return 0 if passed else 1


with np.errstate(all="ignore"):
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
