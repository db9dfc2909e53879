"""What one visitor may ask of the server. A view's own settings carry their limits as `bounds`."""

from bosonlab.tables.limits import Limits

UPLOAD_MEGABYTES = 100  # unless the server is started with another figure
TABLE = Limits(bytes=400_000_000, rows=1_000_000, bits=2_000, cells=200_000_000)
MODEL_BYTES = 100_000_000  # of a model file, unpacked
TEXT = 20_000  # characters in one setting
URL_TEXT = 2_000  # a longer setting is left out of the link
SAMPLING_WORK = 3e10  # complex products in one request for samples: about ten seconds
SAMPLE_CELLS = 10_000_000  # rows × bits in one download
AMPLITUDES = 2_000_000  # modes × photons of a circuit to train

LEVEL_PHOTONS, LEVEL_AMPLITUDES = 14, 20_000  # of a level that Towers or Lifts trains
SESSIONS = 200
JOBS = 40  # running or waiting, on the whole server
JOBS_A_VISITOR = 4

FOLDER_BYTES = 250_000_000
ALL_FOLDERS_BYTES = 5_000_000_000
FOLDER_DAYS = 7  # since the last visit
