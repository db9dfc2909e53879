"""A class can share one server. Its waiting times are in the benchmarks."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from browser.load import measure


@pytest.mark.release
def test_twenty_visitors_with_five_training():
    with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop
        report = thread.submit(measure).result()
    before, peak, after = report.megabytes.values()
    assert report.failures == 0, report
    assert peak < 2000 and peak - after > 0.4 * (peak - before), report  # Python keeps the rest for reuse
    assert report.idle_cpu < 0.2, "training must stop when its tab closes"
