"""Classifies images with an ImageNet model, such as a ResNet exported to ONNX.

python classify.py resnet18.onnx cat.jpg --labels labels.txt --device sim:gfx942
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import ingot

MEAN = np.array([0.485, 0.456, 0.406])
DEVIATION = np.array([0.229, 0.224, 0.225])


def read_image(path: Path, height: int, width: int) -> NDArray[np.float64]:
    """Returns the image's centre, normalised, with the channels first."""
    with Image.open(path) as image:
        fitted = ImageOps.fit(image.convert("RGB"), (width, height), bleed=1 / 16)
    pixels = (np.asarray(fitted) / 255 - MEAN) / DEVIATION
    return np.transpose(pixels, (2, 0, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description="Classifies images.")
    parser.add_argument("model", type=Path, help="an .onnx, .mlir or .ingot file")
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument("--labels", type=Path, help="a class's name on each line")
    parser.add_argument("--device", help="hip:N, cuda:N or sim:CHIP")
    options = parser.parse_args()

    try:
        labels = options.labels.read_text().splitlines() if options.labels else []
        model = ingot.load(options.model, options.device)
        (image,) = model.inputs
        height, width = (extent or 224 for extent in image.shape[2:])
        for path in options.images:
            batch = read_image(path, height, width)[np.newaxis]
            scores = model(batch.astype(image.dtype)).astype(np.float64).ravel()
            odds = np.exp(scores - scores.max())
            print(path)
            for index in np.argsort(-scores)[:5]:
                name = labels[index] if index < len(labels) else f"class {index}"
                print(f"  {odds[index] / odds.sum():6.1%}  {name}")
    except (ingot.Error, OSError) as error:
        parser.exit(1 if isinstance(error, ingot.DeviceError) else 2, f"{error}\n")


if __name__ == "__main__":
    main()
