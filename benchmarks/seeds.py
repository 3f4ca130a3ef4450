"""Run chapters under other seeds, and show which claims and numbers move.

    python benchmarks/seeds.py 9 10 [--seeds 1 2 3 4]

A chapter sets `SEED = 0` in its first cell. Another seed stands in for another
processor too, on which a chain takes another path. Every failed `assert` is listed,
and each computed number in the text is printed under every seed.
"""

import argparse
import ast
import contextlib
import io
import os
import re
import sys
import tempfile
from collections import defaultdict

import matplotlib.pyplot as plt

from factorbook.common.progress import SWITCH
from factorbook.tooling.course.exercises import EVAL, chapters, read_notebook


class NoteFailures(ast.NodeTransformer):
    """Make each assert note its failure and its values, and carry on."""

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        claim = ast.unparse(node.test)
        sides = []
        if isinstance(node.test, ast.Compare):
            sides = [node.test.left, *node.test.comparators]
        values = ", ".join(f"str({ast.unparse(side)})" for side in sides)
        note = f"failed_claims.append('  |  '.join([{claim!r}, {values}]))"
        return ast.parse(f"({claim}) or {note}").body[0]


def run(number: int, seed: int) -> tuple[list[str], dict[str, str]]:
    """Return the failed claims, and each number by the words that lead up to it."""
    names: dict = {"__name__": "__main__", "failed_claims": [], "display": print}
    numbers = {}
    for n, cell in enumerate(read_notebook(chapters()[number]).cells):
        if cell.source.startswith("## Exercises"):
            break
        if cell.cell_type == "code":
            source = re.sub(r"^SEED = 0\b", f"SEED = {seed}", cell.source, flags=re.M)
            tree = NoteFailures().visit(ast.parse(source))
            with contextlib.redirect_stdout(io.StringIO()):
                exec(compile(ast.unparse(tree), f"cell {n}", "exec"), names)
            plt.close("all")
        else:
            for m, found in enumerate(EVAL.finditer(cell.source)):
                words = EVAL.sub("#", cell.source[: found.start()]).split()[-8:]
                numbers[f"{n}.{m} {' '.join(words)}"] = str(eval(found[1], names))
    if "SEED" not in names:
        sys.exit(f"Chapter {number} sets no SEED.")
    return names["failed_claims"], numbers


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("chapters", nargs="+", type=int, choices=chapters())
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4])
    options = parser.parse_args()
    os.environ[SWITCH] = "0"
    plt.switch_backend("agg")
    n_failed = 0
    for number in options.chapters:
        by_words = defaultdict(list)
        for seed in options.seeds:
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                failed, numbers = run(number, seed)
            n_failed += len(failed)
            print(f"Chapter {number}, seed {seed}: {len(failed)} failed", flush=True)
            for claim in failed:
                print(f"    assert {claim}", flush=True)
            for words, value in numbers.items():
                by_words[words].append(value)
        for words, values in by_words.items():
            print(f"  {words}:  {' | '.join(values)}")
    return int(n_failed > 0)


if __name__ == "__main__":
    sys.exit(main())
