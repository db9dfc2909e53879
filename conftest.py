"""Every test, example and notebook keeps its jobs and Perceval's files in a temporary folder."""

import os
import tempfile


def pytest_configure(config):
    for name in ("BOSONLAB_JOBS", "PCVL_PERSISTENT_PATH"):
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        os.environ[name] = folder.name
