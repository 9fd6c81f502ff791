"""Runs an LSTM and a GRU side by side on two streams, again and again.

ingot-run verifies each network on two inputs first. Every later call, in turn
direct and from a graph, must then give the same bits, whatever the workspace
held before it.
"""

import argparse
import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "utils"))

from bench.binding import Buffer, Device, Program, make_call

SOURCE = """
!x = tensor<{steps}x{samples}x{units}xf16>
!w = tensor<1x{height}x{units}xf16>
!h = tensor<1x{samples}x{units}xf16>
func.func @main(%x: !x, %w: !w, %r: !w) -> !x {{
  %y:{results} = ingot.rnn {cell} %x weights [%w] recurrent [%r]
      : (!x, !w, !w) -> (!x, {states})
  return %y#0 : !x
}}
"""

#: Zeros could pass for a message between workgroups, and ones for none. With
#: None, the workspace keeps the messages of the call before.
POISONS = [0x00, None, 0xFF, 0xA5, None]


def create(device, name, *arguments):
    handle = ctypes.c_void_p()
    device.call(name, device.handle, *arguments, ctypes.byref(handle))
    return handle


class Network:
    def __init__(self, device, cell, options, folder):
        self.device = device
        self.stream = create(device, "ingotStreamCreate")
        gates, states = {"lstm": (4, 2), "gru": (3, 1)}[cell]
        height = gates * options.units
        source = folder / f"{cell}.mlir"
        source.write_text(
            SOURCE.format(
                **vars(options),
                cell=cell,
                height=height,
                results=1 + states,
                states=", ".join(["!h"] * states),
            )
        )
        package = source.with_suffix(".ingot")
        subprocess.run(
            ["ingot-compile", source, "--target", device.chip, "-o", package],
            check=True,
        )
        self.program = Program(device, package)

        normal = np.random.default_rng(gates).standard_normal
        weights = normal((2, 1, height, options.units)) * 0.4 * options.units**-0.5
        weights = list(weights.astype(np.float16))
        inputs = normal((2, options.steps, options.samples, options.units))
        inputs = inputs.astype(np.float16)
        self.expected = [verify(source, options.device, [x, *weights]) for x in inputs]

        self.result = self.allocate(inputs[0].nbytes)
        self.workspace = self.allocate(self.program.get_memory_needs().workspace_bytes)
        self.calls = [
            make_call(
                list(map(self.upload, [x, *weights])),
                [self.result],
                Buffer(),
                self.workspace,
                self.stream.value,
            )
            for x in inputs
        ]
        self.graphs = list(map(self.capture, self.calls))

    def enqueue(self, name, *arguments):
        self.device.call(name, self.device.handle, *arguments, self.stream)

    def allocate(self, size):
        data = create(self.device, "ingotMemoryAllocate", ctypes.c_size_t(size))
        return Buffer(data, size)

    def upload(self, array):
        buffer = self.allocate(array.nbytes)
        self.enqueue(
            "ingotMemoryUpload",
            ctypes.c_void_p(buffer.data),
            array.ctypes,
            ctypes.c_size_t(array.nbytes),
        )
        return buffer

    def fill(self, buffer, value):
        self.enqueue(
            "ingotMemoryFill",
            ctypes.c_void_p(buffer.data),
            ctypes.c_uint8(value),
            ctypes.c_size_t(buffer.bytes),
        )

    def capture(self, call):
        self.enqueue("ingotGraphBeginCapture")
        self.program.run(call)
        return create(self.device, "ingotGraphEndCapture", self.stream)

    def start(self, turn):
        self.fill(self.result, 0xFF)
        if (poison := POISONS[turn % len(POISONS)]) is not None:
            self.fill(self.workspace, poison)
        if turn % 4 < 2:
            self.program.run(self.calls[turn % 2])
        else:
            self.enqueue("ingotGraphLaunch", self.graphs[turn % 2])

    def is_right(self, turn):
        expected = self.expected[turn % 2]
        result = np.empty_like(expected)
        self.enqueue(
            "ingotMemoryDownload",
            result.ctypes,
            ctypes.c_void_p(self.result.data),
            ctypes.c_size_t(result.nbytes),
        )
        return result.tobytes() == expected.tobytes()


def verify(source, device, inputs):
    output = source.with_suffix(".npy")
    command = ["ingot-run", source, "--device", device, "--verify", "--output", output]
    for index, array in enumerate(inputs):
        np.save(path := source.with_suffix(f".{index}.npy"), array)
        command += ["--input", path]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return np.load(output)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtime", type=Path, help="libingot-runtime.so")
    parser.add_argument("device")
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--samples", type=int, default=2)
    parser.add_argument("--units", type=int, default=256)
    options = parser.parse_args()

    device = Device(options.runtime, options.device)
    with tempfile.TemporaryDirectory() as folder:
        networks = [
            Network(device, cell, options, Path(folder)) for cell in ("lstm", "gru")
        ]
    wrong = 0
    for turn in range(options.turns):
        for network in networks:
            network.start(turn)
        wrong += sum(not network.is_right(turn) for network in networks)
    print(f"{wrong} of {len(networks) * options.turns} calls wrong")
    return wrong != 0


if __name__ == "__main__":
    sys.exit(main())
