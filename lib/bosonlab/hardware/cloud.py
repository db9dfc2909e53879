"""Real devices, through Perceval's communication layers: Quandela's cloud, Scaleway's, or any other."""

import math
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from numbers import Real
from typing import Any

from bosonlab.hardware import addresses
from bosonlab.hardware._extras import import_perceval
from bosonlab.hardware.counts import read_counts
from bosonlab.hardware.device import (
    CREDITS_PER_SHOT,
    Counts,
    Device,
    HardwareError,
    NoResults,
    Order,
    Ticket,
    TokenError,
    Unconfirmed,
    Unreachable,
    patiently,
)
from bosonlab.hardware.exports import experiment
from bosonlab.optics.chip import Chip

_STATES = {"WAITING": "queued", "SUCCESS": "completed", "ERROR": "failed", "CANCELED": "cancelled"}
_DOWN = ("maintenance", "unavailable", "unreachable", "offline")


class Cloud(Device):
    """Uses the layer itself: Perceval's `RemoteComputer` waits for ever on a full queue or a bad token."""

    def __init__(self, layer: Any) -> None:
        self._layer, self.name = layer, str(layer.name)
        self._handler: Any = getattr(layer, "_rpc_handler", None)  # the only way to its address
        self._secrets = [value.split()[-1] for value in getattr(self._handler, "headers", {}).values()]
        self._session_lock, self._session_is_ours = threading.Lock(), False
        self._unfinished: set[Ticket] = set()
        patiently(self.refresh)

    def refresh(self) -> None:
        with _explained(self._secrets):
            figures, specs = self._layer.get_performances(), self._layer.get_specs()
            limits, layout = specs.constraints, specs.architecture
        modes = limits.get("max_mode_count") or (layout and layout.circuit_size)
        photons = limits.get("max_photon_count") or (layout and layout.input_state and layout.input_state.n)
        self.chip = Chip(
            modes=modes or Chip.modes,
            photons=photons or Chip.photons,
            detectors="number" if layout and layout.detection_type.name == "PNR" else "click",
            transmittance=_figure(figures.get("Transmittance (%)"), 0.01, 1) or None,
            indistinguishability=_figure(figures.get("HOM (%)"), 0.01, 1),
            clock=_figure(figures.get("Clock (MHz)"), 1e6, math.inf) or None,
            min_modes=limits.get("min_mode_count") or 1,
            min_photons=limits.get("min_photon_count") or 1,
        )
        self.max_samples = limits.get("max_sample_count")
        guesses = {f"{Chip.modes} modes": modes, f"{Chip.photons} photons": photons, "click detectors": layout}
        assumed = " and ".join(guess for guess, reported in guesses.items() if not reported)
        self.notes = (f"The device's description is incomplete: {assumed} are assumed.",) if assumed else ()

    def obstacle(self) -> str | None:
        with _explained(self._secrets):
            room, status = self._room(), str(self._layer.get_remote_status()).lower()
        if status in _DOWN:
            return f"{self.name} takes no jobs just now: it reports “{status}”."
        return None if room > 0 else f"Your queue on {self.name} is full."

    def send(self, order: Order) -> Ticket:
        pcvl = import_perceval()
        try:
            command = {command.name: command for command in self._layer.get_commands()}["sample_count"]
            work = pcvl.Computation(command, experiment(order.tile, self.chip.min_modes))
            work.add_params(max_samples=order.samples, max_shots=order.max_shots)
            work.job_name = order.name
            pcvl.ConstraintChecker.verify_experiment(self._layer.get_specs().constraints, work.experiment)
        except (KeyError, TypeError, RuntimeError) as error:
            raise HardwareError(f"{self.name} cannot sample this circuit: {error}") from None
        with self._session_lock:
            self._open_session()
            with _explained(self._secrets, sending=True):
                ticket = self._layer.send(pcvl.PayloadGenerator.from_computation(work, []))  # []: raw counts
            if ticket is None:
                raise Unconfirmed("The provider answered without an id.")
            self._unfinished.add(ticket := ticket if isinstance(ticket, int) else str(ticket))
        return ticket

    def poll(self, ticket: Ticket) -> tuple[str, str]:
        with _explained(self._secrets):
            status = self._layer.get_job_status(ticket)
        if status is None:
            raise Unreachable("The provider is too busy to answer.")
        comment = status.stop_message or ("its status is not understood" if status.unknown else "")
        return _STATES.get(status.status.name, "running"), _redacted(comment, self._secrets)

    def fetch(self, ticket: Ticket, order: Order) -> tuple[Counts, int | None]:
        with _explained(self._secrets), suppress(KeyError, TypeError):  # how Perceval meets an empty answer
            if (measured := self._layer.get_results(ticket)["results"]) is not None:
                return read_counts(measured), None
        raise NoResults("The provider has not delivered the results yet.")

    def cancel(self, ticket: Ticket) -> None:
        with _explained(self._secrets):
            self._layer.cancel(ticket)

    def release(self, ended: list[Ticket]) -> None:
        with self._session_lock:
            self._unfinished -= set(ended)
            if self._session_is_ours and not self._unfinished:  # stopping would cancel them
                with _explained(self._secrets):
                    self._layer.stop_session()
                self._session_is_ours = False
                if hasattr(self._handler, "_session_id"):
                    self._handler._session_id = None  # Scaleway's layer would never start another

    def record(self) -> dict[str, Any]:
        url = getattr(self._handler, "url", None)
        return {"kind": type(self._layer).__name__, "name": self.name, "url": url and addresses.public(url)}

    def _room(self) -> int:
        return self._layer.get_availability()

    def _open_session(self) -> None:
        if not self._session_is_ours and not getattr(self._handler, "_session_id", None):
            try:
                with _explained(self._secrets):
                    self._layer.start_session()
            except Unreachable as error:  # sessions can be billed, so this is not repeated blindly either
                raise HardwareError(f"No session could be started. {error}") from None
            self._session_is_ours = True


class Quandela(Cloud):
    """Quandela's own cloud, whose price and time limit are published."""

    max_seconds = 300.0  # on a free account

    def __init__(self, layer: Any) -> None:
        super().__init__(layer)
        layer.MINIMUM_FETCH_INTERVAL = 0  # or it would answer from memory
        self.price = None if self.name.startswith("sim:") else CREDITS_PER_SHOT

    def send(self, order: Order) -> Ticket:
        addresses.trust(self._handler.url)
        return super().send(order)

    def _room(self) -> int:
        queue = self._handler.get_job_availability()  # the layer reports a bad token as a full queue
        return queue["max_jobs_in_queue"] - queue["num_jobs_in_queue"]


def connect(platform: Any, *, token: str | None = None, url: str | None = None) -> Device:
    """Return a real device, with its limits and noise read live. Connecting spends nothing.

    `platform` is a name in Quandela's cloud, such as "qpu:belenos", or any Perceval `CommunicationLayer`.
    Without `token`, it is PCVL_CLOUD_TOKEN or the one in Perceval's configuration. It stays in memory.
    """
    pcvl = import_perceval()
    if isinstance(platform, pcvl.CommunicationLayer):
        if token is not None or url is not None:
            raise ValueError("A communication layer has its own token and url: pass them when you make it.")
        return (Quandela if isinstance(platform, pcvl.QuandelaCommunicationLayer) else Cloud)(platform)
    if not isinstance(platform, str) or not re.fullmatch(r"[\w.-]{1,20}:[\w.:-]{1,60}", platform):
        raise ValueError(  # what came is not quoted: it may be a token in the wrong place
            'platform must be a name such as "qpu:belenos", or a Perceval CommunicationLayer.'
        )
    if token is None:
        token = os.environ.get(pcvl.RemoteConfig.get_token_env_var()) or pcvl.RemoteConfig().get_token()
    if not isinstance(token, str) or not re.fullmatch(r"[!-~]{1,8192}", secret := token.strip()):
        raise TokenError(
            "A token from your Quandela Cloud account is needed, as one piece of text without spaces. "
            "Pass it as token=, or set PCVL_CLOUD_TOKEN."
        )
    address = addresses.checked(pcvl.RemoteConfig().get_url() if url is None else url)

    def reach() -> Any:
        with _explained([secret]):
            return pcvl.QuandelaCommunicationLayer(platform, secret, address)

    return Quandela(patiently(reach))


def _figure(value: Any, unit: float, most: float) -> float | None:
    """Return a reported figure in our units, or None if it is missing or makes no sense."""
    return float(value) * unit if isinstance(value, Real) and 0 <= float(value) * unit <= most else None


def _redacted(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "[token]")
    return text[:400]


@contextmanager
def _explained(secrets: list[str], sending: bool = False) -> Iterator[None]:
    """Turn whatever a layer raises into the error that says what is safe to do next."""
    try:
        yield
    except Exception as error:
        code, detail = _status_code(error), _redacted(str(error) or type(error).__name__, secrets)
        fault: HardwareError
        if code in (401, 403):
            fault = TokenError(f"The provider refused the token. Check that it is whole and current. ({detail})")
        elif code == 404:
            fault = HardwareError(f"The provider knows no such device or job on this account. ({detail})")
        elif 400 <= code < 500 and code not in (408, 409, 421, 423, 429):
            fault = HardwareError(f"The provider refused the request. ({detail})")
        elif sending and code != 429 and not _never_connected(error):
            fault = Unconfirmed(detail)
        else:
            fault = Unreachable(f"The provider gave no usable answer. ({detail})")
        raise fault from None  # the cause may quote the token


def _status_code(error: BaseException | None) -> int:
    """Find the HTTP status. Perceval leaves it in the error, in the one it replaced, or only in its text."""
    from requests import HTTPError

    while isinstance(error, HTTPError):
        if error.response is not None:
            return error.response.status_code
        if quoted := re.search(r"answered with status code (\d+)", str(error)):
            return int(quoted[1])
        error = error.__context__
    return 0


def _never_connected(error: Exception) -> bool:
    from urllib3.exceptions import ConnectTimeoutError  # also a refused connection and an unknown host

    return any(isinstance(getattr(cause, "reason", None), ConnectTimeoutError) for cause in error.args)
