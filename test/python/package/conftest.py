import ctypes

import numpy as np
import pytest

import ingot

# The filter has to be packed, and the convolution goes to the workspace.
LAYER = """
!x = tensor<?x4x4x8xf32>
!w = tensor<8x8x3x3xf32>
!y = tensor<?x1x1x8xf32>
func.func @layer(%x: !x {ingot.name = "x", ingot.dims = ["batch"]},
                 %w: !w {ingot.name = "w", ingot.immutable})
    -> (!y {ingot.name = "y"})
    attributes {ingot.sizes = [#ingot.size<"batch", 1, 64>]} {
  %0 = ingot.conv %x, %w layout NHWC filter_layout NCHW padding [1, 1] : (!x, !w) -> !x
  %1 = ingot.pool max %0 layout NHWC : (!x) -> !y
  return %1 : !y
}
"""


class Layer:
    """A model with weights to pack and a workspace, and exact data for it."""

    def __init__(self):
        self.text = LAYER
        self.package = ingot.compile(LAYER, ["gfx942", "gfx1100"])
        self.w = self.make_integers((8, 8, 3, 3), seed=0)

    @staticmethod
    def make_integers(shape, seed):
        return np.random.default_rng(seed).integers(-3, 4, shape).astype(np.float32)

    def make_input(self, batch, seed=1):
        return self.make_integers((batch, 4, 4, 8), seed)

    def expect(self, x, w=None):
        padded = np.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
        y = np.einsum("nhwcrs,kcrs->nhwk", windows, self.w if w is None else w)
        return y.max((1, 2), keepdims=True)

    def load(self, device="sim:gfx942"):
        return ingot.load(self.package, device, weights={"w": self.w})


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INGOT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def layer():
    return Layer()


@pytest.fixture(scope="session")
def model(layer):
    return layer.load()


@pytest.fixture(scope="session")
def simulator():
    library = ctypes.CDLL(f"{ingot.__path__[0]}/lib/libingot-sim.so")
    library.ingotSimEndProfile.restype = ctypes.c_char_p
    return library
