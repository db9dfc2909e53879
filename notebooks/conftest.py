"""Makes nbmake fail on errors inside widget callbacks."""

import nbmake.nb_run

from strict_notebooks import StrictClient

nbmake.nb_run.NotebookClient = StrictClient
