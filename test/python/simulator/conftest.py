import pytest
from simulated_device import CHIPS, Device


@pytest.fixture(params=CHIPS)
def device(request):
    return Device(request.param)
