"""The exceptions that Ingot raises."""


class Error(Exception):
    """Anything that Ingot refuses or fails to do."""


class InputError(Error, ValueError):
    """A bad program, package, name or tensor."""


class DeviceError(Error, RuntimeError):
    """A missing driver or device, too little memory, or a kernel's fault."""


def from_status(code: int, message: bytes) -> Error:
    """Returns the exception for an IngotStatus."""
    no_driver, no_device, out_of_memory, device_failure = 3, 4, 6, 7
    is_device = code in (no_driver, no_device, out_of_memory, device_failure)
    return (DeviceError if is_device else InputError)(message.decode(errors="replace"))
