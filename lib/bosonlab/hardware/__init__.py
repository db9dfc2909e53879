"""Running trained circuits: on the built-in emulator, on a photonic chip, or in another library.

>>> import bosonlab as bl
>>> bl.hardware.emulator().chip.modes
24
"""

from bosonlab.hardware._extras import import_strawberryfields
from bosonlab.hardware.cloud import connect
from bosonlab.hardware.device import Device, HardwareError, TokenError
from bosonlab.hardware.emulation import emulator
from bosonlab.hardware.exports import to_blackbird, to_mesh, to_perceval, to_strawberryfields, to_unitary, to_zip
from bosonlab.hardware.jobs import Job
from bosonlab.hardware.plans import Plan, plan
from bosonlab.hardware.results import Result, import_counts
from bosonlab.hardware.saved import resume, saved_jobs
from bosonlab.hardware.status import Status

__all__ = [
    "Device", "HardwareError", "Job", "Plan", "Result", "Status", "TokenError",
    "connect", "emulator", "import_counts", "import_strawberryfields", "plan", "resume", "saved_jobs",
    "to_blackbird", "to_mesh", "to_perceval", "to_strawberryfields", "to_unitary", "to_zip",
]  # fmt: skip
