import pytest

from bench.simulator import CHIPS, Device


@pytest.fixture(params=CHIPS)
def device(request):
    return Device(request.param)
