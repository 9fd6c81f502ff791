"""Whole networks from ONNX, in f16 NHWC with batchnorm folded."""

import copy
import operator
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import torch
from torch import Tensor, fx, nn
from torch.fx.experimental.optimization import fuse

from bench.case import VENDOR, Case, Expected, make_random, view_channels_last
from bench.packages import Model
from bench.quantize import quantize

IMAGE = (224, 224, 3)
BATCHES = [1, 7, 64]


class ChannelsLast(nn.Module):  # type: ignore[misc]
    """Gives a network an NHWC input, so that all contestants read one buffer."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor) -> Tensor:
        return self.network(view_channels_last(x))


class HalfEnds(ChannelsLast):
    """Gives a network in f32 the input and the result of one in f16."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.float()).half()


class FusedConv(nn.Module):  # type: ignore[misc]
    """A convolution, an optional residual and ReLU, in one call of the library."""

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.conv = conv

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        conv = self.conv
        rest = (conv.bias, conv.stride, conv.padding, conv.dilation, conv.groups)
        if residual is None:
            return getattr(torch, f"{VENDOR}_convolution_relu")(x, conv.weight, *rest)
        add_relu = getattr(torch, f"{VENDOR}_convolution_add_relu")
        return add_relu(x, conv.weight, residual, 1, *rest)


def fuse_activations(folded: fx.GraphModule) -> fx.GraphModule:
    """Uses FusedConv wherever it fits. ReLU6 still takes a clamp after it."""
    model = copy.deepcopy(folded)

    def calls(node: fx.Node, kind: type | tuple[type, ...]) -> bool:
        return node.op == "call_module" and isinstance(
            model.get_submodule(node.target), kind
        )

    for node in [n for n in model.graph.nodes if calls(n, (nn.ReLU, nn.ReLU6))]:
        (source,) = node.args
        conv, *residual = source.args if source.target is operator.add else [source]
        if not calls(conv, nn.Conv2d) or len(conv.users) > 1:
            continue
        name = f"fused_{conv.name}"
        model.add_submodule(name, FusedConv(model.get_submodule(conv.target)))
        with model.graph.inserting_before(node):
            result = model.graph.call_module(name, (*conv.args, *residual))
            if calls(node, nn.ReLU6):
                result = model.graph.call_method("clamp_max_", (result, 6))
        node.replace_all_uses_with(result)
    model.graph.eliminate_dead_code()
    model.recompile()
    return model


def build(name: str) -> nn.Module:
    # The other suites do without torchvision.
    import networks

    return networks.build(name).requires_grad_(False)


@dataclass(eq=False)
class Network:
    name: str
    #: For one image.
    flops: int
    weights: int

    #: The type of Ingot's products.
    element: ClassVar = "f16"
    #: The type of the file's input, and the options that make it f16.
    exported_type: ClassVar = torch.float32
    options: ClassVar[tuple[str, ...]] = ("--precision=f16",)

    def build_exported(self) -> nn.Module:
        return ChannelsLast(build(self.name))

    def export(self, folder: Path) -> Path:
        path = folder / f"{self.name}-{self.element}.onnx"
        if not path.exists():
            with warnings.catch_warnings(action="ignore"):
                torch.onnx.export(
                    self.build_exported().eval(),
                    (torch.zeros(1, *IMAGE, dtype=self.exported_type),),
                    path,
                    input_names=["input"],
                    dynamic_axes={"input": {0: "batch"}},
                    dynamo=False,
                )
        return path

    def load(self) -> None:
        """Puts the peers on the device, which listing the cases must not need."""
        if hasattr(self, "exact"):
            return
        self.exact = build(self.name).to("cuda", torch.float64)
        self.folded = fuse(build(self.name)).requires_grad_(False)
        self.folded.to("cuda", torch.float16, memory_format=torch.channels_last)
        self.fused = fuse_activations(self.folded)

    def run_eager(self, x: Tensor) -> Tensor:
        return self.folded(view_channels_last(x))

    def run_fused(self, x: Tensor) -> Tensor:
        return self.fused(view_channels_last(x))

    def expect(self, x: Tensor) -> list[Expected]:
        """No useful bound follows from the types, so PyTorch's own f16 sets it."""
        logits = self.exact(view_channels_last(x))
        error = (self.run_eager(x.half()) - logits).abs().max()
        return [Expected(torch.float16, logits, 3 * error)]

    def make_case(self, batch: int) -> Case:
        def make_inputs() -> list[Tensor]:
            self.load()
            return [make_random(batch, *IMAGE).half()]

        def make_models(folder: Path) -> dict[str | None, Model]:
            def bound(sizes: str, *values: int) -> Model:
                options = (*self.options, f"--size=batch={sizes}")
                return Model(self.export(folder), options, values)

            return {
                None: bound(str(batch)),
                "run-time batch": bound(f"1..{max(batch, *BATCHES)}", batch),
            }

        return Case(
            name=f"{self.name} {self.element} n{batch}",
            batch=batch,
            flops=batch * self.flops,
            least_bytes=2 * (self.weights + batch * (224 * 224 * 3 + 1000)),
            make_mlir=None,
            make_models=make_models,
            make_inputs=make_inputs,
            reference=self.expect,
            peers={f"{VENDOR}_fused": self.run_fused, "eager": self.run_eager},
            compilable=self.run_eager,
            rotates=False,
        )


class Int8Network(Network):
    """PyTorch has no int8 convolution on a GPU, so the peers stay in f16."""

    element = "int8"
    exported_type = torch.float16
    options = ()

    def build_exported(self) -> nn.Module:
        generator = torch.Generator().manual_seed(0)
        sample = view_channels_last(torch.randn(2, *IMAGE, generator=generator))
        return HalfEnds(quantize(fuse(build(self.name)).requires_grad_(False), sample))

    def expect(self, x: Tensor) -> list[Expected]:
        """Sums that differ slightly round to other bytes, as f32 and f64 show."""
        rounded = self.build_exported().network.to(x.device)
        nearly = rounded(view_channels_last(x.float()))
        logits = rounded.double()(view_channels_last(x))
        return [Expected(torch.float16, logits, 3 * (nearly - logits).abs().max())]


RESNET50 = Network("resnet50", flops=8_178_368_512, weights=25_530_472)
NETWORKS = [RESNET50, Network("mobilenet_v2", flops=601_548_544, weights=3_487_816)]
UNTUNED = [
    Network("mobilenet_v3_large", flops=433_179_520, weights=5_470_832),
    Network("regnet_y_800mf", flops=1_667_712_512, weights=6_417_296),
    Network("squeezenet1_1", flops=698_303_872, weights=1_235_496),
]
RESNET50_INT8 = Int8Network(RESNET50.name, RESNET50.flops, RESNET50.weights)
SUITES = {
    "net": [net.make_case(batch) for net in NETWORKS for batch in BATCHES],
    "net-untuned": [net.make_case(batch) for net in UNTUNED for batch in (1, 64)],
    "net-int8": [RESNET50_INT8.make_case(batch) for batch in (1, 64, 128, 256)],
}
