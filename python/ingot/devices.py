"""Which device a caller means."""

import os

from ingot._runtime import Device


def open_device(device: Device | str | None) -> Device:
    """Returns the device named, or else INGOT_DEVICE, or else the first real GPU."""
    if isinstance(device, Device):
        return device
    return Device(device or os.environ.get("INGOT_DEVICE") or None)
