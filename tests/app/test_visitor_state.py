"""A visitor's folder, state, settings and runs, without a browser."""

import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import param
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bosonlab as bl
from bosonlab_app import folders, limits
from bosonlab_app import settings as views_settings
from bosonlab_app.folders import Folder
from bosonlab_app.jobs import Stopped
from bosonlab_app.runs import Run
from bosonlab_app.server import serve
from bosonlab_app.settings import from_text, to_text
from bosonlab_app.sources import EXAMPLES, Source, digest
from bosonlab_app.state import SPLIT, State
from bosonlab_app.views import VIEWS
from bosonlab_app.views.data import Data


@pytest.fixture(autouse=True)
def private_root(tmp_path, monkeypatch):
    monkeypatch.setenv("BOSONLAB_VISITORS", str(tmp_path))


def run(*lines):
    names = {"bl": bl}
    exec("\n".join(lines), names)
    return names


def test_folders_are_private_whatever_the_key():
    Folder("../../a").write("model", b"mine")
    assert Folder("../../a").read("model") == b"mine" and Folder("b").read("model") is None
    (only,) = folders.root().iterdir()
    assert os.name == "nt" or only.stat().st_mode & 0o077 == 0


def test_a_full_folder_refuses_and_keeps_what_it_had(monkeypatch):
    monkeypatch.setattr(limits, "FOLDER_BYTES", 10)
    monkeypatch.setattr(limits, "ALL_FOLDERS_BYTES", 15)
    folder = Folder("a")
    folder.write("model", b"12345678")
    folder.write("model", b"123456789")
    with pytest.raises(ValueError, match="Your files"):
        folder.write("model", b"x" * 11)
    with pytest.raises(ValueError, match="All visitors"):
        Folder("b").write("model", b"x" * 7)
    assert folder.read("model") == b"123456789"


def test_a_folder_expires_unless_its_visitor_returns():
    long_ago = time.time() - (limits.FOLDER_DAYS + 1) * 86400
    for key in "ab":
        (folder := Folder(key)).write("model", b"x")
        os.utime(folders.root() / folder.name, (long_ago, long_ago))
    Folder("a")
    folders.expire()
    assert [Folder(key).read("model") for key in "ab"] == [b"x", None]


@pytest.mark.parametrize(
    "source",
    [
        *map(Source, [*EXAMPLES, "photons-11", "bare-7-3"]),
        Source("commuters", options={"drop": ["id", "minutes"], "columns": {"distance_km": 2}}),
        Source("photons", options={"drop": ["x1", "x2"]}, image_width=3),
        Source("bars-2", options={"drop": ["x1"]}),
    ],
)
def test_each_sources_line_gives_its_table(source):
    data, line = source.read(None)
    again = run(line)["data"]
    assert np.array_equal(again.bits, data.bits) and again.encoding == data.encoding
    assert again.encoding.image_shape == data.encoding.image_shape


def test_a_link_holds_an_examples_options_and_nothing_of_an_upload():
    lecturer = State(Folder("a"), location := SimpleNamespace(search=""))
    source = Source("commuters", options={"drop": ["id", "minutes"], "columns": {"distance_km": 2}})
    lecturer.use_data(source.read(None)[0], source.name, [], source)
    (student := State(Folder("b"), location)).restore()
    assert student.source == source and student.data.encoding == lecturer.data.encoding
    lecturer.use_data(lecturer.data, "mine.csv", [], Source(None, "mine.csv", {"drop": ["secret"]}))
    assert location.search == "?"


@pytest.mark.parametrize(
    "options", ["[1]", '{"drop":5}', '{"columns":{"x1":[]}}', '{"image_width":-1}', '{"drop":["no"]}', "[" * 1999]
)
def test_bad_options_in_a_link_are_reported_and_leave_a_table(options):
    (state := State(Folder("a"), SimpleNamespace(search=f"?data.example=ising&data.options={options}"))).restore()
    assert len(state.link_problems) == 1 and state.data_name.startswith("Handwritten")


def test_an_example_in_a_link_keeps_to_the_limit_on_sampling():
    (state := State(Folder("a"), SimpleNamespace(search="?data.example=bare-40-14"))).restore()
    assert "the dashboard's limit" in state.link_problems[0] and state.data_name.startswith("Handwritten")


def test_an_upload_that_another_tab_replaced_is_not_read_under_the_old_name():
    mine, theirs = b"a,b\n0,1\n1,0\n", b"a,b\n1,1\n0,0\n"
    source = Source(None, "mine.csv", digest=digest(mine))
    assert source.read(mine)[0].bits.tolist() == [[0, 1], [1, 0]]
    with pytest.raises(ValueError, match="Upload it again"):
        source.read(theirs)


@pytest.mark.parametrize("key", VIEWS)
def test_each_control_has_help(key, monkeypatch):
    shown, widget_for = [], views_settings.widget_for
    monkeypatch.setattr(
        views_settings, "widget_for", lambda *args, **kw: shown.append(args[0]) or widget_for(*args, **kw)
    )
    (state := State(Folder("a"))).restore()
    getattr(import_module(f"bosonlab_app.views.{key}"), VIEWS[key][0])(state, key)
    assert shown and [setting.name for setting in shown if not setting.doc] == []


def test_a_second_visit_finds_the_table_and_model_and_knows_when_they_part():
    first, source = State(Folder("a")), Source(None, "mine.csv")
    first.folder.write("upload", content := b"a,b\n" + b"0,1\n1,0\n1,1\n" * 4)
    data, line = source.read(content)
    first.use_data(data, source.name, [line], source)
    first.use_model(bl.fit(data, steps=3, progress=False, rng=0), ["code"], data)

    (second := State(Folder("a"))).restore()
    assert second.data_name == "mine.csv" and second.model_code == ["code"] and not second.model_is_stale
    assert np.array_equal(second.model.probabilities(), first.model.probabilities())
    (linked := State(Folder("a"), SimpleNamespace(search="?data.example=bars-2"))).restore()
    assert linked.data.encoding.width == 4 and linked.model_is_stale


@pytest.mark.parametrize("options", [{}, {"lift": "stochastic"}])
def test_the_code_of_a_stopped_and_extended_run_retraces_it(options):
    preamble = ["data = bl.examples.bars_and_stripes(2)", SPLIT, "level = bl.bleed_tower(4)[2]"]
    names = run(*preamble)
    named = {"readout": ("level", names["level"])} if options else {}
    training = Run(names["train"], preamble, named, options | {"steps": 25, "rng": 3})
    for stop_at in (7, None, 31, None):

        def progress(*_, stop_at=stop_at):
            if len(training.trainer.history) == stop_at:
                raise Stopped

        if training.trainer.done:
            training.extend(12)
        try:
            training.go(progress, lambda: None)
        except Stopped:
            assert len(training.trainer.history) == stop_at
        assert run(*training.code)["model"].to_bytes() == training.trainer.model.to_bytes()
    assert len(training.trainer.history) == 37


def test_a_notebooks_new_tab_has_the_users_own_model_until_a_newer_one_is_kept():
    own, newer = (bl.fit(bl.examples.bars_and_stripes(2), steps=steps, rng=0) for steps in (1, 2))
    (closed := State(Folder("a"))).use_model(own, ["# given"])
    early, late = closed.carried_to(None), closed.carried_to(None)
    early.restore()
    closed.use_model(newer, ["# trained"])  # its last step ends after the page has been asked for
    late.restore()
    assert early.model is own and late.model.to_bytes() == newer.to_bytes()


class Example(param.Parameterized):
    whole = param.Integer(3, bounds=(1, 10))
    real = param.Number(0.5, bounds=(0, 1))
    one = param.Selector(objects={"A": "a", "Two": 2})
    many = param.ListSelector(["a"], objects=["a", "b"])
    flag = param.Boolean(True)
    text = param.String("[[1, 0]")


NAMES = ["whole", "real", "one", "many", "flag", "text"]


@pytest.mark.parametrize("name", NAMES)
def test_a_setting_survives_the_url(name):
    assert from_text(Example.param[name], to_text(getattr(Example, name))) == getattr(Example, name)


@settings(derandomize=True, max_examples=300, database=None)
@given(
    st.sampled_from(NAMES),
    st.text('0123456789.e-[]{}",:ab') | st.sampled_from(["NaN", "1e999", "9" * 999, "[" * 1999, "null", "true"]),
)
def test_any_url_gives_a_setting_within_bounds_or_our_error(name, text):
    example = Example()
    try:
        value = from_text(example.param[name], text)
    except ValueError as error:
        assert str(error).startswith("“")
    else:
        setattr(example, name, value)


@pytest.mark.parametrize(
    "options",
    [{"port": 70_000}, {"address": ""}, {"upload_megabytes": 0}, {"basic_auth": ""}, {"basic_auth": "absent.json"}],
)
def test_bad_server_options_are_refused_before_listening(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        serve(show=False, **options)


def test_one_visitors_file_and_column_names_are_not_offered_to_another():
    views = []
    for key in "ab":
        (state := State(Folder(key))).restore()
        state.view = "data"
        views.append(Data(state, "data"))

    async def upload():
        await views[0].receive("private.csv", b"secret,other\n" + b"0,1\n1,0\n" * 4)
        while not views[0].code:
            assert not views[0].message.text
            await asyncio.sleep(0.05)

    with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop
        thread.submit(asyncio.run, upload()).result()
    for view, own in zip([*views, Data], [True, False, False], strict=True):
        offered = str([view.param[name].get_range() for name in ("table", "drop", "column")])
        assert ("private" in offered, "secret" in offered) == (own, own)
