import json

from playwright.sync_api import expect

from browser.driving import HOSTILE


def test_the_opening_example_answers_its_sliders_and_its_code_reproduces_it(tab):
    tab.open("sample_sizes", {"sample_sizes.shots": 256})
    tab.sees("GBS wins: GBS-I needs 25,445 samples")
    tab.sees("ideal, lossless device")
    for title in "As the problem grows", "As the scale changes", "Race", "Where GBS wins", "GBS program":
        expect(tab.card(title).locator("canvas").first).to_be_attached()
    assert tab.download("PNG", "Race").startswith(b"\x89PNG")

    tab.view.get_by_role("slider").last.press("End")
    tab.code()
    tab.sees("rng=seed, scale=0.99)")
    assert "sample_sizes.tuning=slider" in tab.page.url
    names = tab.run_code()
    tab.sees(names["advice"].verdict)
    tab.sees(f"{names['exact']:.7g}")
    assert len(names["runs"]) == 80


def test_presets_and_the_papers_bounds(tab):
    tab.open("sample_sizes", {"sample_sizes.example": "quadratic", "sample_sizes.shots": 256})
    tab.sees("A classical method wins: plain Monte Carlo needs")
    tab.choose("Problem", "Real data")
    tab.sees("384,")
    tab.choose("Problem", "Example 6.2")
    tab.sees("GBS-I needs 643 samples")
    tab.view.get_by_role("slider").first.press("End")
    tab.sees("By the paper's bounds, GBS needs at least")
    exact = [tab.card(title) for title in ("As the scale changes", "Race", "Guaranteed sizes", "GBS program")]
    for card in exact:
        expect(card).to_be_hidden()
    tab.view.get_by_role("slider").first.press("Home")
    for card in exact:
        expect(card.locator("canvas, table").first).to_be_visible()


def test_a_typed_problem_and_its_errors(tab):
    tab.open("sample_sizes", {"sample_sizes.example": "own", "sample_sizes.shots": 256})
    tab.sees("10,371 for plain Monte Carlo")
    tab.fill("Covariance", "1 2\n2 1")
    tab.sees("positive semi-definite")
    expect(tab.view.get_by_text("10,371 for plain Monte Carlo")).to_have_count(0)
    tab.fill("Covariance", HOSTILE)
    tab.sees("Covariance must hold only numbers")
    tab.fill("Covariance", "[[1, 0], [0, 1]]")
    tab.fill("Polynomial", "(" * 500 + "x1" + ")" * 500)
    tab.sees("limit of 50 nested")
    tab.fill("Polynomial", "x1*x2")
    tab.sees("The expectation is exactly 0")

    tab.view.get_by_text("More options").click()
    tab.upload("Upload a problem", "problem.json", b"[1, 2]")
    tab.sees("The file must be JSON like")
    problem = {"polynomial": "x1^3*x2", "cov": [[0.5, -0.25], [-0.25, 0.5]], "mean": None, "squared": False}
    tab.upload("Upload a problem", "problem.json", json.dumps(problem).encode())
    tab.sees("-0.375")
    assert json.loads(tab.download("Download the typed problem")) == problem
    tab.reload()
    tab.sees("-0.375")
