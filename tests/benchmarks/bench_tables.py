"""Reading, encoding, decoding and writing tables. pandas only parses, so it does part of the job."""

import io
from functools import partial

import numpy as np
import pandas as pd
from timing import clock, duration, heading, race, row, seconds

import bosonlab as bl
from bosonlab.tables import Encoding, as_dataset, to_csv


def bit_file(rows, width):
    text = np.full((rows, 2 * width), ord(","), np.uint8)
    text[:, ::2] = np.random.default_rng(0).integers(48, 50, (rows, width), np.uint8)
    text[:, -1] = ord("\n")
    return text.tobytes()


def read(what, content):
    ours, theirs = seconds(lambda: bl.read_table(content), lambda: pd.read_csv(io.BytesIO(content)), budget=0.2)
    row(f"read {what} ({len(content) / 1e6:.3g} MB)", duration(ours), f"{theirs / ours:.2g}× pandas.read_csv")


def run(data):
    heading("Tables")
    for rows, width in [(101, 13), (12_000, 805), (1_000_000, 51)]:
        read(f"0/1, {rows:,} × {width}", bit_file(rows, width))
    read("±1, 10,000 × 805", bit_file(10_000, 805).replace(b"0", b"-1"))
    clock("read 0/1, 100,000 × 2,000 (400 MB)", partial(bl.read_table, bit_file(100_000, 2000)))
    clock("read bit strings, 100,000 × 64", partial(bl.read_table, bit_file(100_000, 64).replace(b",", b"")))
    for rows in (101, 30_000, 300_000):
        table = bl.examples.commuters_table(rows).drop(columns="id")
        read(f"a survey of {rows:,} rows", table.to_csv(index=False).encode())
        dataset = bl.read_table(table)
        for name, call in {
            "encode a DataFrame": partial(bl.read_table, table),
            "encode with a given encoding": partial(as_dataset, table, dataset.encoding),
            "split": partial(dataset.split, rng=0),
            "repair": partial(dataset.encoding.repair, dataset.bits),
            "decode": dataset.decode,
        }.items():
            clock(f"{name}, {rows:,} rows", call, budget=0.05)
        race(f"to_csv, {rows:,} rows", partial(to_csv, table), {"pandas": partial(table.to_csv, index=False)}, 2, 0.2)
    floats = pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 10))).add_prefix("c")
    read("floats, 100,000 × 10", floats.to_csv(index=False).encode())
    table[:10_000].to_excel(book := io.BytesIO(), index=False)
    clock("read xlsx, 10,000 rows", partial(bl.read_table, book.getvalue()))
    clock("load an encoding of 2,000 columns", partial(Encoding.from_record, Encoding.plain(2000).to_record()))
    for name in ("digits", "bars_and_stripes", "ising", "boson_sampler", "commuters"):
        clock(f"examples.{name}", getattr(bl.examples, name), budget=0.05)
