#!/usr/bin/env python3
"""Defines the networks that the tests and benchmarks use, and exports them to ONNX.

    utils/networks.py resnet50 unet --dynamic batch --folder models

Weights are seeded, and batchnorm's statistics are those of the network's own
activations, so that values neither vanish nor overflow with depth.
"""

import argparse
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torchvision import models
from torchvision.models.efficientnet import MBConvConfig
from torchvision.models.resnet import BasicBlock, Bottleneck


def make_double_conv(inputs: int, outputs: int) -> nn.Module:
    layers: list[nn.Module] = []
    for channels in inputs, outputs:
        conv = nn.Conv2d(channels, outputs, 3, padding=1, bias=False)
        layers += [conv, nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers)


class UNet(nn.Module):
    """Halves the image between `widths`, and doubles it by transposed convolution."""

    def __init__(self, widths: list[int], classes: int = 2) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(map(make_double_conv, [3, *widths], widths))
        steps = list(zip(widths[:0:-1], widths[-2::-1], strict=True))
        self.doublers = nn.ModuleList(nn.ConvTranspose2d(*s, 2, 2) for s in steps)
        self.decoders = nn.ModuleList(make_double_conv(*step) for step in steps)
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, x: Tensor) -> Any:
        skips: list[Tensor] = []
        for encode in self.encoders:
            x = encode(nn.functional.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        skips.pop()
        for double, decode in zip(self.doublers, self.decoders, strict=True):
            x = decode(torch.cat([skips.pop(), double(x)], 1))
        return self.head(x)


class Speech(nn.Module):
    """Takes a spectrogram [batch, 1, bands, frames] to letters' log-probabilities."""

    def __init__(self, bands: int, channels: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.convs = nn.Sequential(
            nn.Conv2d(1, channels, (11, 5), (2, 2), (5, 2), bias=False),
            nn.BatchNorm2d(channels),
            nn.Hardtanh(0, 20),
            nn.Conv2d(channels, channels, (5, 5), (2, 1), (2, 2), bias=False),
            nn.BatchNorm2d(channels),
            nn.Hardtanh(0, 20),
        )
        self.lstm = nn.LSTM(channels * bands // 4, hidden, layers, bidirectional=True)
        self.head = nn.Linear(2 * hidden, 29)

    def forward(self, x: Tensor) -> Any:
        features = self.convs(x).flatten(1, 2).permute(2, 0, 1)
        return self.head(self.lstm(features)[0]).log_softmax(-1).transpose(0, 1)


def make_small_mobilenet() -> Any:
    blocks = [[1, 16, 1, 1], [6, 24, 2, 2], [6, 32, 2, 2]]
    return models.MobileNetV2(10, 0.5, blocks)


def make_small_efficientnet() -> Any:
    blocks = [(1, 3, 1, 16, 8, 1), (6, 3, 2, 8, 16, 2), (6, 5, 2, 16, 24, 2)]
    settings = [MBConvConfig(*block) for block in blocks]
    return models.EfficientNet(settings, 0.2, num_classes=10)


def download(name: str) -> Any:
    import timm

    return timm.create_model(name, pretrained=True)


@dataclass(frozen=True)
class Network:
    make: Callable[[], nn.Module]
    #: The shape of one sample.
    sample: tuple[int, ...]
    #: The names of the input's dimensions that may be left to run time.
    dims: tuple[str | None, ...] = ("batch", None, "height", "width")
    is_pretrained: bool = False


IMAGE, SMALL_IMAGE = (3, 224, 224), (3, 32, 32)
SPECTROGRAM = ("batch", None, None, "frames")

FULL = {
    "resnet18": Network(models.resnet18, IMAGE),
    "resnet50": Network(models.resnet50, IMAGE),
    "mobilenet_v2": Network(models.mobilenet_v2, IMAGE),
    "efficientnet_b0": Network(models.efficientnet_b0, IMAGE),
    "densenet121": Network(models.densenet121, IMAGE),
    "unet": Network(partial(UNet, [32, 64, 128, 256, 512]), (3, 256, 256)),
    "speech": Network(partial(Speech, 80, 32, 256, 3), (1, 80, 200), SPECTROGRAM),
}
SMALL = {
    "resnet18_small": Network(
        partial(models.ResNet, BasicBlock, [1, 1, 1, 1], 10), SMALL_IMAGE
    ),
    "resnet50_small": Network(
        partial(models.ResNet, Bottleneck, [2, 1, 1, 1], 10, width_per_group=8),
        SMALL_IMAGE,
    ),
    "mobilenet_v2_small": Network(make_small_mobilenet, SMALL_IMAGE),
    "efficientnet_b0_small": Network(make_small_efficientnet, SMALL_IMAGE),
    "densenet121_small": Network(
        partial(models.DenseNet, 8, (3, 2), 16, num_classes=10), SMALL_IMAGE
    ),
    "unet_small": Network(partial(UNet, [8, 16, 32]), SMALL_IMAGE),
    "speech_small": Network(partial(Speech, 16, 8, 32, 2), (1, 16, 24), SPECTROGRAM),
}
PRETRAINED = {
    f"{name}_pretrained": Network(
        partial(download, f"{name}.a1_in1k"), IMAGE, is_pretrained=True
    )
    for name in ("resnet18", "resnet50")
}
#: For the benchmarks alone. Fitting the compiler to them would spoil them.
UNTUNED = {
    name: Network(getattr(models, name), IMAGE)
    for name in ("mobilenet_v3_large", "regnet_y_800mf", "squeezenet1_1")
}
NETWORKS = FULL | SMALL | PRETRAINED | UNTUNED


def make_input(name: str, batch: int = 1, seed: int = 0) -> Tensor:
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(batch, *NETWORKS[name].sample, generator=generator)


def build(name: str) -> nn.Module:
    """Returns a network in evaluation mode, with the same weights every time."""
    torch.manual_seed(0)
    model = NETWORKS[name].make()
    if NETWORKS[name].is_pretrained:
        return model.eval()
    norms = [m for m in model.modules() if isinstance(m, nn.BatchNorm2d)]
    model.eval()
    with torch.no_grad():
        for norm in norms:
            norm.weight.uniform_(0.4, 1.0)
            norm.bias.normal_(0.2, 0.2)
            norm.momentum = 1.0
            norm.train()
        # Small images shrink to one pixel, so they need more samples.
        model(make_input(name, 32 if name in SMALL else 2, seed=1))
    return model.eval()


def export(
    model: nn.Module,
    name: str,
    path: Path,
    batch: int = 1,
    dynamic: Collection[str] = (),
    dynamo: bool = False,
    opset: int | None = None,
) -> None:
    """Writes the network `name`, leaving the dimensions in `dynamic` to run time."""
    axes = {i: dim for i, dim in enumerate(NETWORKS[name].dims) if dim in dynamic}
    # torch.export takes a size of 1 for a constant.
    example = make_input(name, max(batch, 2) if 0 in axes else batch)
    options: dict[str, Any] = (
        {"dynamic_shapes": (axes,)} if dynamo else {"dynamic_axes": {"input": axes}}
    )
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (example,),
            path,
            input_names=["input"],
            output_names=["output"],
            opset_version=opset,
            dynamo=dynamo,
            verbose=False,
            **options,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Exports networks to ONNX.")
    parser.add_argument("names", nargs="+", choices=NETWORKS)
    parser.add_argument("--folder", type=Path, default=Path(), help="for NAME.onnx")
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument(
        "--dynamic",
        nargs="+",
        default=[],
        choices=["batch", "height", "width", "frames"],
        help="dimensions to leave to run time",
    )
    parser.add_argument("--dynamo", action="store_true", help="use torch.export")
    parser.add_argument("--opset", type=int)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.names:
        path = args.folder / f"{name}.onnx"
        export(
            build(name), name, path, args.batch, args.dynamic, args.dynamo, args.opset
        )
        print(path)


if __name__ == "__main__":
    main()
