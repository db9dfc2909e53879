import perceval as pcvl
import pytest

from bosonlab import hardware
from cloud_standin import PLATFORM, TOKEN, StandIn


@pytest.fixture(scope="session")
def standin():
    server = StandIn()
    yield server
    server.close()


@pytest.fixture(autouse=True)
def cloud(standin, tmp_path, monkeypatch):
    """A fresh stand-in. It is also every client's default address, so no slip can reach a real one."""
    standin.reset()
    for config in (pcvl.RemoteConfig, pcvl.ScalewayConfig):
        monkeypatch.setattr(config, "_url", standin.url)
        monkeypatch.setattr(config, "get_token", lambda self: "")
        monkeypatch.setattr(config, "get_proxies", lambda self: {})
    monkeypatch.delenv("PCVL_CLOUD_TOKEN", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("BOSONLAB_JOBS", str(tmp_path / "jobs"))
    monkeypatch.setattr(hardware.device, "FIRST_PAUSE", 0.002)
    monkeypatch.setattr(hardware.device, "PATIENCE", 0.3)
    monkeypatch.setattr(hardware.Job.result, "__defaults__", (120,))  # a fault fails instead of hanging
    return standin


@pytest.fixture
def device(cloud):
    return hardware.connect(PLATFORM, token=TOKEN, url=cloud.url)
