"""The Data and Train views, as a visitor uses them."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import bosonlab as bl
from browser.driving import HOSTILE


def survey(rows=300):
    random = np.random.default_rng(0)
    pet = random.choice(["cat", "dog", "=1+1"], rows)
    frame = pd.DataFrame({"pet": pet, "walks": np.where(pet == "dog", "yes", "no"), "age": random.normal(40, 9, rows)})
    return frame.round(2).to_csv(index=False).encode()


def steps_at_stop(tab):
    tab.sees(re.compile(r"Step [1-9][\d,]* of"))
    tab.click("Stop")
    tab.sees("Stopped at step")
    expect(tab.button("Go on")).to_be_visible()
    return len(bl.load(tab.download("Download model")).history)


def test_upload_train_stop_resume_and_download(tab, tmp_path, monkeypatch):
    tab.open("data", {"train.steps": 100_000})
    tab.upload("Upload a table", "survey.csv", survey())
    expect(tab.card("Columns")).to_contain_text("walks")
    tab.choose("Change a column", "age")
    tab.choose("Read it as", "Numbers in 4 bins")
    expect(tab.view.locator("dl")).to_contain_text(re.compile(r"Bits a row\s*5"))
    for table, shown in [("Ising magnet, 2×2", r"Bits a row\s*4"), ("Your file", r"survey.csv.*Bits a row\s*5")]:
        tab.choose("Table", table)  # a look at another table loses no choice
        expect(tab.view.locator("dl")).to_contain_text(re.compile(shown))

    tab.go("train")
    tab.click("Train")
    first = steps_at_stop(tab)
    tab.click("Go on")
    expect(tab.view.get_by_text("Stopped at step")).to_be_hidden()
    assert 0 < first < steps_at_stop(tab) < 100_000

    tab.fill("Samples to download", 250)
    expect(tab.page).to_have_url(re.compile("count=250$"))
    samples = pd.read_csv(io.BytesIO(tab.download("Download samples")))
    assert list(samples.columns) == ["pet", "walks", "age"] and len(samples) == 250
    assert ((samples.pet == "dog") == (samples.walks == "yes")).mean() > 0.8
    assert not samples.pet.str.startswith("=").any()

    monkeypatch.chdir(tmp_path)
    (tmp_path / "survey.csv").write_bytes(survey())
    assert tab.download("Download samples").decode("utf-8-sig") == bl.tables.to_csv(tab.run_code()["rows"])


def test_one_click_gives_a_score_that_its_code_reproduces_and_a_reload_keeps(tab, new_tab):
    tab.open("home", {"data.example": "bars-3", "train.steps": 40, "train.seed": 5})
    tab.click("Train one now")
    tab.key = "train"
    tab.sees("On test MMD²")
    tab.code()
    expect(tab.view.locator("pre code")).to_contain_text("bl.score")
    names = tab.run_code()
    assert "rng=5" in tab.code()
    assert tab.download("CSV", "Scores").decode("utf-8-sig") == bl.tables.to_csv(names["score"].summary())
    assert tab.download("PNG", "Loss").startswith(b"\x89PNG")

    tab.reload()
    kept = bl.load(tab.download("Download model"))
    assert np.array_equal(kept.sample(50, rng=0), names["model"].sample(50, rng=0))

    stranger = new_tab()
    stranger.key = "train"
    stranger.page.goto(tab.page.url)
    stranger.sees("Bars and stripes, 3×3")
    stranger.sees("Press Train")
    expect(stranger.button("Download model")).to_be_hidden()

    tab.go("data")
    tab.choose("Table", "Ising")
    expect(tab.view.locator("dl")).to_contain_text("Ising")
    tab.go("train")
    tab.sees("The table has changed")
    tab.click("Score")
    assert "other columns" in tab.error()
    tab.page.go_back()
    expect(tab.page.locator(".view-data")).to_be_visible()


def test_a_visitors_text_stays_text_and_stays_theirs(tab, new_tab):
    names = [HOSTILE, "![a](http://127.0.0.1:1/y)", "$$x^{$$"]
    frame = pd.DataFrame({name: [HOSTILE, "b", "b", HOSTILE] * 10 for name in names})
    tab.open("data", {"train.steps": 20})
    tab.upload("Upload a table", f"{HOSTILE}.csv", frame.to_csv(index=False).encode())
    expect(tab.card("Rows").locator("th")).to_have_text(names)
    expect(tab.card("Rows").locator("td").first).to_have_text(HOSTILE)
    tab.choose("Change a column", "![a]")
    assert tab.view.locator("img").count() == 0

    stranger = new_tab().open("data")
    expect(stranger.view.locator("dl")).to_contain_text("Handwritten digits")
    tab.reload()
    expect(tab.view.locator("dl")).to_contain_text(HOSTILE)
    tab.go("train")
    tab.click("Train")
    expect(tab.card("New rows").locator("th")).to_have_text(names)
    tab.sees("On test MMD²")
    assert tab.view.locator("img").count() == 0

    tab.go("data")
    tab.view.get_by_text("More options").click()
    tab.click("Delete my table and model")
    expect(tab.view.locator("dl")).to_contain_text("Handwritten digits")
    tab.reload()
    expect(tab.view.locator("dl")).to_contain_text("Handwritten digits")


def test_bad_input_is_named_and_the_page_lives(tab):
    tab.open("data", {"train.steps": 10**9})
    tab.upload("Upload a table", "huge.csv", b"0,1\n" * 5_300_000)
    tab.sees("huge.csv has 21.2 MB, but the limit is 20 MB")
    tab.upload("Upload a table", "photo.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    tab.sees("The table in use is still Handwritten digits")

    tab.go("train")
    tab.sees("“Steps” must be a whole number from 0 to 100,000")
    with zipfile.ZipFile(damaged := io.BytesIO(), "w") as archive:
        archive.writestr("notes.txt", "no model")
    tab.upload("Load a model", "model.npz", damaged.getvalue())
    expect(tab.view.get_by_role("alert")).to_contain_text("model")

    wide = bl.Model([bl.Tile(bl.random_isometry(120, 60, rng=0), bl.Readout.parity(np.eye(120, dtype=int), 60))])
    tab.upload("Load a model", "wide.npz", wide.to_bytes())
    tab.sees("60 photons, the dashboard's limit is 0 samples")
    tab.fill("Samples to download", 10**8)
    tab.sees("from 1 to 1,000,000")
    expect(tab.view.get_by_label("Samples to download")).to_have_value("1000")
