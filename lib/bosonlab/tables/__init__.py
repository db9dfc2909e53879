"""Tables to bits and back, and example data."""

from bosonlab.tables.dataset import Dataset, as_dataset
from bosonlab.tables.encoding import Encoding
from bosonlab.tables.limits import Limits
from bosonlab.tables.writer import to_csv

__all__ = ["Dataset", "Encoding", "Limits", "as_dataset", "to_csv"]
