"""The README's figures, each taken from a table that a benchmark has published."""

from factorbook.common.locations import ROOT

README, PAGE = ROOT / "README.md", ROOT / "docs" / "measurements.md"


def figure(table: str, row: str, column: str) -> float:
    """Return the number that starts one cell. `row` is any cell of its row."""
    text = PAGE.read_text("utf-8").split(f"<!-- {table} -->\n")[1].split("\n<!--")[0]
    head, _, *rows = (line[2:-2].split(" | ") for line in text.splitlines())
    (cells,) = (cells for cells in rows if row in cells)
    return float(cells[head.index(column)].split()[0].replace(",", ""))


def accuracy() -> list[list[str]]:
    rows = [["test RMSE", "the shipped ratings", "MovieLens 100K, `u1`"]]
    for given in ("user and item columns", "with attributes and time"):
        for name, column in [
            ("`fb.HierarchicalFM`", "`HierarchicalFM`"),
            ("myFM",) * 2,
        ]:
            errors = (
                figure("record", f"RMSE on `{s}`, {given}", column)
                for s in ("full", "u1")
            )
            rows.append([f"{name}, {given}", *(f"{error:.4f}" for error in errors)])
    return rows


def speed() -> list[list[str]]:
    rows = [["speed on `u1`", "seconds", "myFM's seconds", "error", "myFM's error"]]
    for label, row in {
        "`fb.HierarchicalFM(n_iter=50)`, RMSE": "`HierarchicalFM(n_iter=50)`",
        "`fb.GibbsFMClassifier()`, log loss of a like": "log loss, rating ≥ 4",
    }.items():
        seconds = (f"{figure('record speed', row, c):.1f}" for c in ("s", "myFM's s"))
        errors = (f"{figure('record speed', row, c):.4f}" for c in rows[0][3:])
        rows.append([label, *seconds, *errors])
    return rows


def lists() -> list[list[str]]:
    tasks = {
        "the next visit": "visit",
        "the rest of the session": "latest",
        "a random fifth": "random",
    }
    rows = [["NDCG@10 on the shipped ratings", *tasks]]
    for label, column in {
        "`fb.Recommender`": "`Recommender()`",
        "EASE, tuned": "EASE",
        "implicit's ALS, tuned": "implicit",
        "most popular": "most popular",
    }.items():
        scores = (figure("lists", f"full, {task}", column) for task in tasks.values())
        rows.append([label, *(f"{score:.4f}" for score in scores)])
    return rows


def scale() -> list[list[str]]:
    rows, column = (
        [["ten million simulated ratings", "seconds", "GB"]],
        "10,000,000 ratings",
    )
    for model in ("GibbsFM()", "HierarchicalFM()"):
        seconds = figure("scaling", f"`{model}`, seconds", column)
        mb = figure("scaling", f"`{model}`, peak MB with data and draws", column)
        rows.append([f"`fb.{model}`", f"{seconds:.0f}", f"{mb / 1000:.1f}"])
    return rows


def readme() -> str:
    """Return the README, with the current figures between its marks."""
    text = README.read_text("utf-8")
    for table in (accuracy, speed, lists, scale):
        head, *rows = table()
        lines = [f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows]]
        start, end = f"<!-- {table.__name__} -->", "<!-- end -->"
        before, rest = text.split(start)
        text = "\n".join([before + start, *lines, end + rest.split(end, 1)[1]])
    return text


if __name__ == "__main__":
    README.write_text(readme(), "utf-8")
