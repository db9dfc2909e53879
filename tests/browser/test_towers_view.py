"""The Towers view, used as a visitor would."""

import numpy as np
from playwright.sync_api import expect

import bosonlab as bl
from browser.driving import HOSTILE

ALL_ROWS = "".join(f"{row:04b}\n" for row in range(16)).encode()


def status(tab, asks):
    return tab.card("Conditions of Theorem 2").locator("tr", has_text=asks).locator("td").nth(2)


def test_following_photons_to_bits_and_back(tab):
    tab.open("towers", {"towers.outcome": "5 10 15"}).sees("Modes 5, 10, 15 read as 11001")  # rank 505
    tab.sees("The distance from a random target")
    picture = tab.card("From photons to bits").locator(".bk-events")
    picture.hover()  # waits until it is laid out
    box = picture.bounding_box()
    picture.click(position={"x": 0.875 * box["width"], "y": 0.42 * box["height"]})
    tab.sees("Modes 10, 15, 17 read as 11011")  # rank 795
    tab.fill("Photons in modes", "3, 3, 7")
    tab.sees("are dropped")
    tab.fill("Row to trace back", "00000")
    tab.sees("38 outcomes read as 00000")
    names = tab.run_code()
    assert len(names["preimages"]) == 38
    assert names["fits"]["total_variation"].iloc[-1] < 1e-12
    assert tab.download("PNG", "From bits to photons").startswith(b"\x89PNG")


def test_building_editing_training_and_downloading(tab):
    tab.open("towers", {"towers.bits": 4, "towers.chosen": 2}).sees("read as")
    tab.choose("Tower", "Your own levels")
    tab.fill("Your levels", "(6, 2) (7, 2) (16, 3)")
    tab.sees("Level 3 cannot hold level 2")
    tab.fill("Your levels", "6,2; 7,2")
    expect(status(tab, "Each level embeds")).to_have_text("met")

    tab.click("Edit this level")
    box = tab.view.get_by_label("Your readout").first
    expect(box).to_contain_text("0 1,0000")
    tab.fill("Your readout", box.input_value().replace("0 1,0000", "0 1,0101"))
    expect(status(tab, "Each level embeds")).to_have_text("not met")
    edited = bl.Readout.from_table(tab.download("Download this level"))
    assert edited([[0, 1]]).tolist() == [[0, 1, 0, 1]]

    tab.click("Train on this level")
    tab.sees("Trained on “Ising magnet, 2×2")
    model = bl.load(tab.download("Download the model"))
    assert model.tiles[0].readout == edited
    assert np.array_equal(tab.run_code()["model"].tiles[0].isometry, model.tiles[0].isometry)

    tab.upload("Upload patterns", "patterns.txt", b"0000\n0011\n1100\n")
    tab.sees("Some rows cannot come out of level 2")
    tab.click("Train on this level")
    assert "rows cannot come out of this parity readout" in tab.error()
    tab.upload("Upload patterns", "patterns.txt", ALL_ROWS + b"dark\n")
    expect(status(tab, "one photon alone")).to_have_text("met")
    assert bl.Readout.parity(tab.download("Download this level"), 2).modes == 17


def test_limits_and_slips_are_explained(tab):
    tab.open("towers", {"towers.bits": 784, "towers.chosen": 700}).sees("This level is too large to draw")
    tab.sees("Your tower is too large to search")
    tab.click("Train on this level")
    tab.sees("the limits are 14 photons")
    tab.click("Edit this level")
    tab.sees("too large to write out")
    tab.fill("Bits", 10**6)
    tab.sees("from 4 to 1,024")
    tab.upload("Upload a readout", "table.csv", f"0 1,00\n0 2,01\n1 2,{HOSTILE}\n".encode())
    tab.sees("Row 3 of the readout holds '<img")


def test_the_bare_sampler_trains_on_rows_that_it_can_give(tab):
    tab.open("towers", {"towers.tower": "bare", "towers.chosen": 1}).sees("Modes 1, 3 read as 01010")
    tab.click("Train on this level")
    tab.sees("Trained on “Another bare sampler's output")
    assert tab.run_code()["model"].tiles[0].readout == bl.Readout.bare(5, 2)
