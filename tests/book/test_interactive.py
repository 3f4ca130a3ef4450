"""The figures with controls, on the built site and in JupyterLab."""

import re

import nbformat
import numpy as np
import pytest
from browsing import LAPTOP, PHONE, SITE
from lab_server import command, running_lab
from nbformat.sign import NotebookNotary
from playwright.sync_api import expect

import factorbook as fb
from factorbook.interactive.figure import MIME_TYPE, STILL_IN_A_NOTEBOOK

# Each figure's page, and its number of controls.
FIGURES = {
    "fig-terms": ("03_factorization_machine", 2),
    "fig-rate-and-penalty": ("04_gradient_descent", 2),
    "fig-screen": ("06_bayes_rule", 3),
    "fig-votes": ("06_bayes_rule", 2),
    "fig-walk": ("08_mcmc", 2),
    "fig-film-map": ("12_bayesian_fm", 1),
}
CONTROLS = "select, input:not([type=radio]), input:checked"
SCREENING = """from factorbook import interactive
interactive.screening(lambda p, h, f: p * h / (p * h + (1 - p) * f), 3e-4, 0.99, 1e-3)
"""


@pytest.fixture
def figure(visit, site_url):
    visits = []

    def open_figure(name, **options):
        visits.append(visit(f"{site_url}/book/{FIGURES[name][0]}.html", **options))
        return visits[-1].chart(f"#{name}")

    yield open_figure
    assert [fault for seen in visits for fault in seen.faults] == []


def shapes(chart):
    """All that is drawn, apart from words."""
    return chart.locator("svg.marks").evaluate(
        "svg => [...svg.querySelectorAll('path')].map(path => path.outerHTML).join()"
    )


def by_keyboard(control):
    expect(control).to_be_focused()
    control.page.keyboard.press("ArrowDown")


def by_mouse(control):
    kind = control.evaluate("control => control.type")
    if kind == "range":
        control.click(position={"x": 100, "y": 8})
    elif kind == "radio":
        control.locator("../..").locator("input:not(:checked)").first.click()
    else:
        control.select_option(index=7)


def assert_controls_change_it(chart, n_controls, move):
    assert chart.locator(CONTROLS).count() == n_controls
    chart.locator(CONTROLS).first.focus()
    for control in chart.locator(CONTROLS).all():
        before, words = shapes(chart), chart.locator("svg.marks").text_content()
        if control.get_attribute("type") == "search":
            chart.page.keyboard.press("ControlOrMeta+a")
            chart.page.keyboard.type("casablanca")
            expect(chart.locator("svg.marks")).to_contain_text("Casablanca")
        else:
            move(control)
        expect(chart.locator("svg.marks")).not_to_have_text(words)
        assert shapes(chart) != before
        chart.page.keyboard.press("Tab")


@pytest.mark.parametrize("name", FIGURES)
def test_every_control_changes_its_figure_by_keyboard(figure, name):
    chart = figure(name)
    expect(chart.locator("img")).to_be_hidden()
    assert_controls_change_it(chart, FIGURES[name][1], by_keyboard)
    expect(chart.locator("[aria-live]")).to_contain_text(re.compile(r"\d"))


def test_the_screen_follows_bayes_rule(figure):
    chart = figure("fig-screen")
    picture = chart.locator("svg")
    expect(picture).to_contain_text("P(infected | reactive screen) = 0.229")
    expect(picture).to_contain_text("30 infected and 100 not")

    for label, value in [("sensitivity", 100), ("specificity", 99)]:
        chart.get_by_role("slider", name=label).fill(str(value))
    dots = chart.locator(".mark-symbol.role-mark").first.locator("path")
    slide_to(chart, "prevalence", 200)
    expect(picture).to_contain_text(f"= {2000 / (2000 + 980):.3f}")
    expect(dots).to_have_count(2980)
    slide_to(chart, "prevalence", 1000)
    expect(picture).to_contain_text("ten to a dot")
    expect(dots).to_have_count((10_000 + 900) // 10)


def slide_to(chart, label, value):
    """Step a slider up until it reads `value`."""
    slider = chart.get_by_role("slider", name=label)
    slider.evaluate(
        """async (slider, wanted) => {
            const reading = () => Number(slider.getAttribute("aria-valuetext"));
            while (reading() < wanted && slider.value != slider.max) {
                slider.stepUp();
                slider.dispatchEvent(new Event("input"));
                await new Promise((done) => setTimeout(done));
            }
        }""",
        value,
    )
    expect(slider.locator("+ span")).to_have_text(str(value))


def test_the_screen_reaches_every_value_in_its_chapter(figure):
    chart = figure("fig-screen")
    for label, values in [
        ("specificity", [99.4, 99.91, 99.99, 99.9]),
        ("sensitivity", [99 / 2, 100, 99]),
    ]:
        slider = chart.get_by_role("slider", name=label)
        for value in values:
            slider.fill(str(value))  # which refuses a value that is not on the slider
            expect(chart.locator("svg")).to_contain_text(f"{label} {value}%")
    chart.get_by_role("slider", name="prevalence").press("Home")
    for per_10_000 in (0.1, 3, 10, 21, 500):
        slide_to(chart, "prevalence", per_10_000)
    expect(chart.locator("svg")).to_contain_text("1 in 20,")
    expect(chart.locator("svg")).to_contain_text("= 0.981")


def assert_the_mouse_reaches_every_step(chart):
    slider = chart.get_by_role("slider")
    slider.scroll_into_view_if_needed()
    slider.evaluate(
        "s => { s.seen = new Set(); s.oninput = () => s.seen.add(s.value); }"
    )
    box, mouse = slider.bounding_box(), chart.page.mouse
    # A stretch in the middle, one whole pixel at a time.
    left, y = round(box["x"] + box["width"] / 2), box["y"] + box["height"] / 2
    mouse.move(left, y)
    mouse.down()
    mouse.move(left + 20, y, steps=20)
    mouse.up()
    seen = slider.evaluate("slider => [...slider.seen].map(Number)")
    assert len(seen) > 5 and set(np.diff(seen)) == {1}


def test_no_step_of_the_walk_is_skipped_on_a_phone(figure):
    assert_the_mouse_reaches_every_step(figure("fig-walk", viewport=PHONE))


def test_the_votes_follow_the_normal_update(figure):
    train, _ = fb.split_random(fb.load_movielens())
    votes = train[train["item"] == 858].sort_values("timestamp", kind="stable")[
        "rating"
    ]
    chart = figure("fig-votes")
    for n, tau_0 in [(0, 4), (25, 30)]:
        chart.get_by_role("slider", name="votes seen").fill(str(n))
        chart.get_by_role("slider", name="prior precision").fill(str(tau_0))
        mean = (tau_0 * train["rating"].mean() + votes[:n].sum()) / (tau_0 + n)
        expect(chart.locator("svg")).to_contain_text(f"Posterior mean {mean:.2f}")


def test_the_terms_add_up_to_the_models_prediction(figure):
    corner, _ = fb.load_corner()
    model = fb.SgdFM(rank=3).fit(corner[["user", "item"]], corner["rating"])
    chart, titles = figure("fig-terms"), fb.load_films()["label"]
    for _, row in corner[["user", "item"]].sample(4, random_state=0).iterrows():
        chart.locator("select").first.select_option(label=str(row["user"]))
        chart.locator("select").last.select_option(label=titles[row["item"]])
        expect(chart.locator("svg")).to_contain_text(f"user {row['user']}")
        expect(chart.locator("[aria-live]")).to_contain_text(titles[row["item"]])
        shown = re.search(r"Prediction ([\d.]+)", chart.locator("svg").text_content())
        expected = model.predict_unclipped(row.to_frame().T)[0]
        assert np.isclose(float(shown[1]), expected, atol=0.006)


def test_a_search_is_plain_text_in_any_case(figure):
    chart = figure("fig-film-map")
    for typed, shown in [
        ("  CASABLANCA ", "Casablanca (1942)"),
        ("<img src=x onerror=alert(1)>", "No title on the map"),
        ("leon: the", "Léon: The Professional"),
        ("Amélie", "(2001)"),
        ("wall-e", "WALL·E (2008)"),
        (".*[", "No title on the map"),
        ("story (", "Toy Story (1995)"),
    ]:
        chart.locator("input").fill(typed)
        expect(chosen_film(chart)).to_contain_text(shown)
    assert_another_match_can_be_clicked(chart)


def chosen_film(chart):
    return chart.locator("svg text[font-weight=bold]").first


def assert_another_match_can_be_clicked(chart):
    chart.locator("input").fill("Alien")
    expect(chosen_film(chart)).to_have_text("Alien (1979)")
    chart.locator("svg text", has_text="Alien: Resurrection").first.click()
    expect(chosen_film(chart)).to_have_text("Alien: Resurrection (1997)")
    expect(chart.locator("input")).to_have_value("Alien: Resurrection (1997)")


def test_panels_stack_on_a_phone_and_keep_their_settings(figure):
    chart = figure("fig-screen", viewport=PHONE)
    narrow = chart.locator("svg").bounding_box()
    assert narrow["height"] > narrow["width"] > 300
    chart.locator("input").first.fill("22")
    chart.page.set_viewport_size(LAPTOP)
    expect(chart.locator("svg")).to_have_attribute("width", re.compile(r"^6\d\d$"))
    expect(chart.locator("svg")).to_contain_text("prevalence 20 in")
    expect(chart.locator("input").first).to_have_value("22")


def test_the_site_never_says_to_run_a_cell(site_url):
    for chapter, _ in [*FIGURES.values(), ("index", 0)]:
        page = (SITE / "book" / f"{chapter}.html").read_text("utf-8")
        assert 'class="chart"' in page and "Run this cell again" not in page


@pytest.fixture(scope="module")
def lab_url(tmp_path_factory, site_url):
    """JupyterLab in its dark theme, with a notebook of the chapters' figures.

    `trusted.ipynb` is as if its cells had just been run, and `foreign.ipynb` as if it
    came from another computer.
    """
    folder, home = (tmp_path_factory.mktemp(name) for name in ("notebooks", "home"))
    cells = []
    for name, (chapter, _) in FIGURES.items():
        run = nbformat.read(SITE.parent / f"jupyter_execute/book/{chapter}.ipynb", 4)
        (cell,) = [c for c in run.cells if f"'{name}'" in str(c.metadata)]
        assert {MIME_TYPE, "image/png"} <= set(cell.outputs[0].data)
        cells.append(nbformat.v4.new_code_cell(outputs=cell.outputs))
    trusted = nbformat.v4.new_notebook(cells=cells, metadata=run.metadata)
    nbformat.write(trusted, folder / "trusted.ipynb")
    with NotebookNotary(data_dir=str(home)) as notary:
        notary.sign(nbformat.read(folder / "trusted.ipynb", 4))
    cells[2].source = SCREENING
    foreign = nbformat.v4.new_notebook(cells=[cells[2]], metadata=run.metadata)
    nbformat.write(foreign, folder / "foreign.ipynb")
    theme = home / "lab/user-settings/@jupyterlab/apputils-extension"
    theme.mkdir(parents=True)
    (theme / "themes.jupyterlab-settings").write_text('{"theme": "JupyterLab Dark"}')
    with running_lab(folder, home) as address_of:
        yield address_of


def test_every_figure_works_in_jupyterlab_with_no_network(lab_url, visit):
    # Tall, since JupyterLab draws only the cells that are in view.
    seen = visit(lab_url("trusted.ipynb"), viewport={"width": 1366, "height": 3400})
    outputs = seen.page.locator(".jp-OutputArea-output:has(svg.marks)")
    expect(outputs).to_have_count(len(FIGURES), timeout=60_000)
    expect(seen.page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    charts = dict(zip(FIGURES, outputs.all(), strict=True))
    for name, chart in charts.items():
        ground = chart.locator("svg.marks")
        expect(ground).to_have_css("background-color", "rgb(255, 255, 255)")
        # JupyterLab takes a menu's arrow keys for moving between cells.
        assert_controls_change_it(chart, FIGURES[name][1], by_mouse)
    assert_another_match_can_be_clicked(charts["fig-film-map"])
    assert_the_mouse_reaches_every_step(charts["fig-walk"])
    slider = charts["fig-walk"].get_by_role("slider")
    slider.fill("7")
    slider.press("ArrowUp")
    expect(charts["fig-walk"]).to_contain_text("Step 8:")
    assert not [fault for fault in seen.faults if fault.startswith("asked for")]


def test_a_still_in_jupyterlab_says_how_to_get_controls_that_last(lab_url, visit):
    page = visit(lab_url("foreign.ipynb")).page
    output = page.locator(".jp-OutputArea-output")
    expect(output).to_have_text(STILL_IN_A_NOTEBOOK.strip("*"), timeout=60_000)
    assert output.locator("img").evaluate("i => i.decode().then(() => i.width)") > 600

    notebook = "jupyterapp.shell.currentWidget"
    page.wait_for_function(f"{notebook}.sessionContext.session?.kernel")
    command(page, "notebook:run-all-cells")
    command(page, "docmanager:save")
    page.reload()
    expect(output.get_by_role("slider")).to_have_count(3, timeout=60_000)
