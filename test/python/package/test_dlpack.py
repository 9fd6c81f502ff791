"""Zero-copy calls on another library's tensors. The library is a stand-in, whose
memory is the simulator's."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, PYFUNCTYPE, c_int, c_int64, c_void_p, py_object

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ingot


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int * 2),
        ("ndim", c_int),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


def call_python(name, result, *types):
    return PYFUNCTYPE(result, *types)((name, ctypes.pythonapi))


get_pointer = call_python("PyCapsule_GetPointer", c_void_p, py_object, ctypes.c_char_p)
new_capsule = call_python(
    "PyCapsule_New", py_object, c_void_p, ctypes.c_char_p, c_void_p
)
add_reference = call_python("Py_IncRef", None, py_object)


class Plain:
    """A tensor with only the Python protocol. `change` edits its description."""

    def __init__(self, host, device, change=lambda description: None):
        self.array = ingot.Array(host, device)
        self.change = change
        self.streams = []

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, *, stream):
        self.streams.append(stream)
        return self.export()[0]

    def export(self):
        capsule = self.array.__dlpack__(stream=-1)
        description = DLTensor.from_address(get_pointer(capsule, b"dltensor"))
        self.change(description)
        return capsule, description


class Library:
    """A tensor type with DLPack's table of C functions."""

    def __init__(self, device):
        self.stream = ingot.Stream(device)
        self.allocated = []

        @CFUNCTYPE(c_int, POINTER(DLTensor), POINTER(c_void_p), c_void_p, c_void_p)
        def allocate(prototype, managed, _context, _set_error):
            wanted = prototype.contents
            dtype = {(2, 32): np.float32, (1, 8): np.uint8}[tuple(wanted.dtype[:2])]
            poison = np.full(wanted.shape[: wanted.ndim], 255, dtype)
            self.allocated.append(self.Tensor(poison, device))
            managed[0] = len(self.allocated)
            return 0

        @CFUNCTYPE(c_int, c_void_p, POINTER(c_void_p))
        def to_python(managed, result):
            add_reference(self.allocated[managed - 1])
            result[0] = id(self.allocated[managed - 1])
            return 0

        @CFUNCTYPE(c_int, py_object, POINTER(DLTensor))
        def describe(tensor, result):
            tensor.kept = getattr(tensor, "kept", None) or tensor.export()
            result[0] = tensor.kept[1]
            return 0

        @CFUNCTYPE(c_int, c_int, c_int, POINTER(c_void_p))
        def get_stream(_type, _ordinal, result):
            result[0] = self.stream.handle
            return 0

        self.functions = (allocate, None, to_python, describe, get_stream)
        addresses = [ctypes.cast(one, c_void_p) for one in self.functions]
        version = 1 | 3 << 32
        self.table = (c_void_p * 7)(version, None, *addresses)
        self.name = b"dlpack_exchange_api"

        class Tensor(Plain):
            __dlpack_c_exchange_api__ = new_capsule(self.table, self.name, None)

        self.Tensor = Tensor


def test_borrows_through_the_protocol_on_the_callers_stream(layer, model):
    host = layer.make_input(3)
    stream = ingot.Stream(model.device)
    x = Plain(host, model.device)
    y = Plain(np.zeros((3, 1, 1, 8), np.float32), model.device)
    assert model(x, out=y, stream=stream.handle) is y
    assert x.streams == y.streams == [stream.handle]
    model.device.synchronize(stream)
    assert_array_equal(y.array.numpy(), layer.expect(host))
    assert_array_equal(model(x).numpy(), layer.expect(host))


def test_uses_a_librarys_stream_and_allocator(layer, model):
    library = Library(model.device)
    host = layer.make_input(3)
    x = library.Tensor(host, model.device)
    y = model(x)
    result, workspace = library.allocated
    assert y is result
    assert workspace.array.shape == (model.get_workspace_bytes(batch=3),)
    assert x.streams == []
    model.device.synchronize(library.stream)
    assert_array_equal(y.array.numpy(), layer.expect(host))


def test_lets_a_library_order_its_tensors_before_another_stream(layer, model):
    library = Library(model.device)
    host = layer.make_input(1)
    other = ingot.Stream(model.device)
    x = library.Tensor(host, model.device)
    y = model(x, stream=other)
    assert library.allocated == [y]
    assert x.streams == y.streams == [other.handle]
    model.device.synchronize(other)
    assert_array_equal(y.array.numpy(), layer.expect(host))


def swap_strides(tensor):
    tensor.strides[1], tensor.strides[2] = tensor.strides[2], tensor.strides[1]


def misalign(tensor):
    tensor.shape[0], tensor.byte_offset = 1, 4


def make_integer(tensor):
    tensor.dtype[0] = 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (swap_strides, "'x' is not dense and row-major"),
        (misalign, "not aligned to 16 bytes"),
        (make_integer, "'x' is of int32, expected float32"),
    ],
)
def test_refuses_what_a_kernel_would_misread(layer, model, change, message):
    library = Library(model.device)
    for kind in (Plain, library.Tensor):
        with pytest.raises(ingot.InputError, match=message):
            model(kind(layer.make_input(2), model.device, change))


def test_takes_a_slice_whatever_the_stride_of_its_unit_dimension(layer, model):
    def take_second(tensor):
        tensor.shape[0], tensor.strides[0], tensor.byte_offset = 1, 7, 4 * 4 * 8 * 4

    host = layer.make_input(2)
    y = model(Plain(host, model.device, take_second))
    assert_array_equal(y.numpy(), layer.expect(host[1:]))
