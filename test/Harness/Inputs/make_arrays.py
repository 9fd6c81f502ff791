"""Writes inputs for files.mlir in many forms, and its result as NumPy has it."""

import os
import sys

import numpy as np

os.chdir(sys.argv[1])
random = np.random.default_rng(0)
x = random.integers(-4, 5, (3, 6, 5, 4))
w = random.integers(-4, 5, (8, 2, 3, 4))
windows = np.lib.stride_tricks.sliding_window_view(x, (2, 3), axis=(1, 2))
y = np.maximum(np.einsum("nhwcyx,kyxc->nhwk", windows, w), 0)

np.save("x.npy", x.astype(np.float16))
np.save("w.npy", w.astype(np.float16))
np.save("y.npy", y.astype(np.float16))
np.save("x fortrán.npy", np.asfortranarray(x.astype(">f8")))
np.save("w-int8.npy", w.astype(np.int8))
np.save("x-large.npy", np.zeros((9, 6, 5, 4)))
y[2, 4, 1, 7] += 1
np.save("y-wrong.npy", y)
