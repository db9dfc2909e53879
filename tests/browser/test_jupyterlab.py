"""The course, as `bosonlab lab` opens it."""

import sys
import sysconfig

from browser.jupyter_driving import check_the_slider, jupyter, lab_page


def test_a_slider_changes_the_plot(browser, tmp_path):
    command = [sys.executable, "-m", "bosonlab_app", "lab"]
    with jupyter(command, tmp_path, tmp_path) as url, lab_page(browser, url, sysconfig.get_path("purelib")) as page:
        check_the_slider(page)
