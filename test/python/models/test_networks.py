"""Networks that PyTorch exports, against ONNX Runtime on the simulator."""

import os

import pytest
import torch

import compare_networks
import networks
from compare_networks import compare, compile_package, run_ingot, run_reference

full = pytest.mark.skipif(os.environ.get("INGOT_TEST_FULL") != "1", reason="full tier")


@pytest.mark.parametrize("name", networks.SMALL)
def test_small(name):
    assert compare_networks.main([name]) == 0


@full
@pytest.mark.parametrize("name", networks.SMALL)
def test_small_from_torch_export_in_every_precision(name):
    options = ["--dynamo", "--batches", "3", "--precisions", "f32", "f16", "bf16"]
    assert compare_networks.main([name, *options]) == 0


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name == "speech_small" else full)
        for name in networks.SMALL
    ],
)
def test_every_size_at_run_time(name, tmp_path):
    model, dims = tmp_path / "model.onnx", networks.NETWORKS[name].dims
    networks.export(networks.build(name), name, model, dynamic=set(dims) - {None})
    package = compile_package(model, "gfx942")
    for batch, growth in (1, 0), (3, 12):
        sample = zip(networks.NETWORKS[name].sample, dims[1:], strict=True)
        x = torch.randn(batch, *(n + growth if dim else n for n, dim in sample)).numpy()
        match = compare(run_ingot(package, x), run_reference(model, x))
        assert match.error <= compare_networks.TOLERANCES["f32"]


@full
@pytest.mark.parametrize("name", networks.FULL)
def test_full_size(name):
    assert compare_networks.main([name]) == 0


@full
@pytest.mark.parametrize("name", networks.PRETRAINED)
def test_pretrained(name):
    options = ["--batches", "2", "--precisions", "f32", "f16"]
    assert compare_networks.main([name, *options]) == 0
