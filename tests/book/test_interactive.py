"""The figures with controls, on the built site and in JupyterLab."""

import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from secrets import token_hex

import nbformat
import numpy as np
import pytest
from browsing import LAPTOP, PHONE, SITE
from playwright.sync_api import expect

import factorbook as fb
from factorbook.interactive.figure import MIME_TYPE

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
    kind = control.get_attribute("type")
    if kind == "range":
        control.click()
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

    for label, value in [
        ("prevalence", 200),
        ("sensitivity", 100),
        ("specificity", 99),
    ]:
        chart.get_by_role("slider", name=label).fill(str(value))
    expect(picture).to_contain_text(f"= {2000 / (2000 + 980):.3f}")
    assert chart.locator(".mark-symbol.role-mark").first.locator("path").count() == 2980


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
        (".*[", "No title on the map"),
        ("story (", "Toy Story (1995)"),
    ]:
        chart.locator("input").fill(typed)
        expect(chart.locator("svg text[font-weight=bold]").first).to_contain_text(shown)


def test_panels_stack_on_a_phone_and_keep_their_settings(figure):
    chart = figure("fig-screen", viewport=PHONE)
    narrow = chart.locator("svg").bounding_box()
    assert narrow["height"] > narrow["width"] > 300
    chart.locator("input").first.fill("50")
    chart.page.set_viewport_size(LAPTOP)
    expect(chart.locator("svg")).to_have_attribute("width", re.compile(r"^6\d\d$"))
    expect(chart.locator("svg")).to_contain_text("prevalence 50 in")
    expect(chart.locator("input").first).to_have_value("50")


@pytest.fixture
def lab_url(tmp_path, site_url, monkeypatch):
    """JupyterLab, with a notebook for each figure as its chapter's run left it."""
    for name, (chapter, _) in FIGURES.items():
        run = nbformat.read(SITE.parent / f"jupyter_execute/book/{chapter}.ipynb", 4)
        (cell,) = [c for c in run.cells if f"'{name}'" in str(c.metadata)]
        assert {MIME_TYPE, "image/png"} <= set(cell.outputs[0].data)
        notebook = nbformat.v4.new_notebook(cells=[cell], metadata=run.metadata)
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
    for folder in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(folder, str(tmp_path / folder))
    # As a cell that the reader has just run is. An untrusted one shows its still.
    trust = [sys.executable, "-m", "nbformat.sign", *tmp_path.glob("*.ipynb")]
    subprocess.run(trust, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], token_hex()
    options = [
        "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}",
        f"--IdentityProvider.token={token}", "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]  # fmt: skip
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/doc/tree/{{}}.ipynb?token={token}"
        server.terminate()
        # JupyterLab can stop its kernels and then wait for ever on an idle thread.
        with suppress(subprocess.TimeoutExpired):
            server.wait(20)
        server.kill()


def test_every_figure_works_in_jupyterlab_with_no_network(lab_url, visit):
    for name, (_, n_controls) in FIGURES.items():
        seen = visit(lab_url.format(name))
        chart = seen.page.locator(".jp-OutputArea-output:has(svg.marks)")
        chart.wait_for()
        # JupyterLab takes the arrow keys for moving between cells.
        assert_controls_change_it(chart, n_controls, by_mouse)
        assert not [fault for fault in seen.faults if fault.startswith("asked for")]
        seen.page.close()
