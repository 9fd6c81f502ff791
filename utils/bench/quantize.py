"""Quantises a network to int8, as a pair of ONNX's ops after each layer."""

import copy
import operator

import torch
from torch import Tensor, fx, nn
from torch.nn.utils import parametrize

LEAST, GREATEST = -128, 127


class QuantizedWeights(nn.Module):  # type: ignore[misc]
    """Rounds weights to bytes, with a scale for each output channel."""

    def __init__(self, weights: Tensor) -> None:
        super().__init__()
        # Not a buffer, which would change its type with the network's.
        self.scales = (weights.abs().flatten(1).amax(1) / GREATEST).tolist()

    def forward(self, weights: Tensor) -> Tensor:
        scales = torch.tensor(self.scales, device=weights.device)
        zeros = torch.zeros(len(self.scales), dtype=torch.int32, device=weights.device)
        return torch.fake_quantize_per_channel_affine(
            weights, scales, zeros, 0, LEAST, GREATEST
        )


def quantize(folded: fx.GraphModule, sample: Tensor) -> fx.GraphModule:
    """Rounds weights and activations to bytes. `sample` sets the latter's ranges."""
    model = copy.deepcopy(folded)
    run = fx.Interpreter(model, garbage_collect_values=False)
    run.run(sample)

    def calls(node: fx.Node, *kinds: type) -> bool:
        return node.op == "call_module" and isinstance(
            model.get_submodule(node.target), kinds
        )

    def is_stored(node: fx.Node) -> bool:
        return any(
            calls(user, nn.Conv2d, nn.Linear, nn.MaxPool2d, nn.AdaptiveAvgPool2d)
            or (user.target is operator.add and node is user.args[1])
            for user in node.users
        )

    for node in list(filter(is_stored, model.graph.nodes)):
        scale = float(run.env[node].abs().max()) / GREATEST
        users = list(node.users)
        with model.graph.inserting_after(node):
            rounded = model.graph.call_function(
                torch.fake_quantize_per_tensor_affine, (node, scale, 0, LEAST, GREATEST)
            )
        for user in users:
            user.replace_input_with(node, rounded)
    model.recompile()
    for layer in list(model.modules()):
        if isinstance(layer, nn.Conv2d | nn.Linear):
            rounding = QuantizedWeights(layer.weight)
            parametrize.register_parametrization(layer, "weight", rounding)
    return model
