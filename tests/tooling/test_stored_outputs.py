"""A chapter runs again when its outputs could change, and at no other time."""

import copy
import os
import shutil
import signal
import site
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import nbformat
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from factorbook.tooling.outputs import running, store
from factorbook.tooling.outputs import store as chapter_module
from factorbook.tooling.outputs.running import longest_first, run_what_is_due
from factorbook.tooling.outputs.store import Chapter, Store

pytestmark = pytest.mark.slow

# Each line uses a file in another way. Only the last three name theirs in full.
CODE = """\
import os, subprocess, sys, tempfile
from pathlib import Path

sys.path += [os.path.abspath(".."), os.path.abspath("../../elsewhere")]
import outside, package.used

def read(stem):
    return Path(f"../data/{stem}.txt").read_text()

read("read")
package.used.later()
try:
    read("absent")
except FileNotFoundError:
    pass
sorted(Path("../data/listed").iterdir())
subprocess.run([sys.executable, "-c", "import package.in_a_worker"], cwd="..")
Path("../data/unopened.txt").stat(), Path("../data/optional.txt").exists()
Path("../../elsewhere/class.csv").read_text(), os.environ.get("TERM_OF_STUDY")
with tempfile.TemporaryDirectory() as scratch:
    Path(scratch, "draft.csv").write_text("1")
    Path(scratch, "draft.csv").replace(Path(scratch, "own.csv"))
    x = int(Path(scratch, "own.csv").read_text())
"""
INPUTS = {
    "root/package/__init__.py": "",
    "root/package/used.py": "def later():\n    import package.lazily",
    "root/package/lazily.py": "",
    "root/package/in_a_worker.py": "",
    "root/data/read.txt": "",
    "root/data/unopened.txt": "",
    "root/data/listed/first.txt": "",
    "elsewhere/class.csv": "",
    "elsewhere/outside.py": "",
}
OTHERS = ["root/package/tooling.py", "root/data/other.txt", "root/book/other.md"]


def tagged(make, source, *tags):
    return make(source, metadata={"tags": list(tags)})


def write(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [new_code_cell(c) if isinstance(c, str) else c for c in cells]
    nbformat.write(new_notebook(cells=cells), path)
    return Chapter.read(path)


def move_the_book(patch, root):
    for name, path in {"ROOT": "", "DATA": "data", "BOOK": "book"}.items():
        patch.setattr(chapter_module, name, root / path)
    patch.setattr(store, "ROOT", root)


@pytest.fixture
def root(tmp_path, monkeypatch):
    move_the_book(monkeypatch, tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def one_run(tmp_path_factory):
    top = tmp_path_factory.mktemp("ran")
    for name, text in (INPUTS | dict.fromkeys(OTHERS, "")).items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    # Python then opens only the compiled form of this one.
    subprocess.run([sys.executable, "-m", "py_compile", top / "root/package/used.py"])
    chapter = write(
        top / "root/book/page.ipynb",
        new_markdown_cell("# Page"),
        CODE,
        new_markdown_cell("It is {eval}`x`, and then {eval}`'*a*'`."),
        "x += 1; x",
        tagged(new_markdown_cell, "*Now {eval}`x`.*", "caption"),
        tagged(new_markdown_cell, "## A slide\n{eval}`x`", "slides"),
    )
    with pytest.MonkeyPatch.context() as patch:
        move_the_book(patch, top / "root")
        run_what_is_due([chapter], kept := Store(top / "root/_build"), 60)
    return top, chapter, kept


@pytest.fixture
def ran(one_run, monkeypatch, tmp_path):
    """That run, with its files put back afterwards."""
    top, chapter, kept = one_run
    move_the_book(monkeypatch, top / "root")
    shutil.copytree(top, tmp_path / "before")
    cells = copy.deepcopy(chapter.notebook.cells)
    assert not kept.is_due(chapter)
    yield SimpleNamespace(
        top=top,
        chapter=chapter,
        store=kept,
        cells=cells,
        is_due=lambda: kept.is_due(Chapter(chapter.path, new_notebook(cells=cells))),
    )
    shutil.rmtree(top)
    shutil.copytree(tmp_path / "before", top)


def test_each_number_is_that_of_its_place(ran):
    run = ran.store.latest(ran.chapter)
    assert run.numbers == ["1", "*a*", "2"]
    assert run.outputs[1][0]["data"] == {"text/plain": "2"}


@pytest.mark.parametrize("name", [n for n in INPUTS if "listed" not in n])
@pytest.mark.parametrize("how", ["edited", "deleted"])
def test_a_change_to_a_file_that_it_used_is_seen_whatever_its_date(ran, name, how):
    path = ran.top / name
    before = path.stat()
    if how == "deleted":
        path.unlink()
    else:
        path.write_text("# changed")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ran.is_due()


@pytest.mark.parametrize("name", ["absent.txt", "optional.txt", "listed/second.txt"])
def test_a_new_file_that_it_looked_for_is_seen(ran, name):
    (ran.top / "root/data" / name).touch()
    assert ran.is_due()


@pytest.mark.parametrize("name", [*OTHERS, "root/package/new.py", "root/data/new.csv"])
def test_a_file_that_it_did_not_use_runs_nothing(ran, name):
    (ran.top / name).write_text("# changed")
    (ran.top / "root/package/used.py").touch()
    assert not ran.is_due()


@pytest.mark.parametrize(
    "edit",
    [
        lambda cells: cells[3].update(source="x += 2; x"),
        lambda cells: cells.pop(3),
        lambda cells: cells.append(new_code_cell("x")),
        lambda cells: cells.insert(1, cells.pop(3)),
        lambda cells: cells.insert(3, cells.pop(2)),  # the numbers move past a cell
        lambda cells: cells[4].update(source="*Now {eval}`x + 1`.*"),
        lambda cells: cells[4].update(source="*No number.*"),
        lambda cells: cells.insert(3, new_raw_cell(cells.pop(3).source)),
        lambda cells: cells[3].metadata.update(tags=["skip-execution"]),
        lambda cells: cells[5].metadata.update(tags=[]),
    ],
)
def test_a_change_to_what_runs_is_seen(ran, edit):
    edit(ran.cells)
    assert ran.is_due()


def test_words_and_their_layout_run_nothing(ran):
    words = st.text(st.characters(exclude_characters="`{"), max_size=20)

    @given(st.lists(words, min_size=5, max_size=5), st.booleans())
    def check(new, is_cut):
        first, second = f"{new[1]}{{eval}}`x`", f"{new[2]}{{eval}}`'*a*'`"
        texts = [first, second] if is_cut else [first + second]
        ran.cells[:] = [
            new_markdown_cell(new[0]),
            tagged(new_code_cell, CODE, "hide-input"),
            *map(new_markdown_cell, texts),
            new_code_cell("x += 1; x", metadata={"mystnb": {"image": {"alt": new[3]}}}),
            tagged(new_markdown_cell, f"{new[3]}{{eval}}`x`", "caption"),
            tagged(new_markdown_cell, f"{new[4]}{{eval}}`other`", "slides"),
        ]
        assert not ran.is_due()

    check()


def test_a_change_to_the_surroundings_is_seen(ran, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("TERM_OF_STUDY", "spring")
        assert ran.is_due()
    with monkeypatch.context() as patch:
        patch.setattr("platform.python_version", lambda: "3.99.0")
        assert Store(ran.top / "root/_build").is_due(ran.chapter)
    other = copy.deepcopy(ran.chapter.notebook)
    other.metadata.kernelspec = {"name": "another"}
    assert ran.store.is_due(Chapter(ran.chapter.path, other))

    (library := tmp_path / "numpy-0.1.dist-info").mkdir()
    (library / "METADATA").write_text("Name: numpy\nVersion: 0.1")
    assert not Store(ran.top / "root/_build").is_due(ran.chapter)
    monkeypatch.syspath_prepend(tmp_path)  # as setuptools does, unseen by any kernel
    assert not Store(ran.top / "root/_build").is_due(ran.chapter)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        assert Store(ran.top / "root/_build").is_due(ran.chapter)
    folders = [*site.getsitepackages(), str(tmp_path)]
    monkeypatch.setattr(site, "getsitepackages", lambda: folders)
    assert Store(ran.top / "root/_build").is_due(ran.chapter)


def test_a_copy_of_the_checkout_does_not_go_by_the_originals_files(
    ran, monkeypatch, tmp_path
):
    move_the_book(monkeypatch, root := tmp_path / "before/root")
    assert Store(root / "_build").is_due(Chapter.read(root / "book/page.ipynb"))


@pytest.mark.parametrize("content", [b"", b'{"key": "a', b"[]", b"{}", b"\xff"])
def test_a_damaged_record_counts_as_none(ran, content):
    ran.store.file(ran.chapter).write_bytes(content)
    assert ran.is_due()


def test_a_file_that_is_edited_while_the_chapter_runs_is_seen(root):
    (root / "a.txt").write_text("old")
    edit = 'import subprocess, sys; code = \'open("../a.txt", "w").write("new")\''
    chapter = write(
        root / "book/page.ipynb",
        "print(open('../a.txt').read())",
        f"{edit}\nsubprocess.run([sys.executable, '-I', '-c', code]);",
    )
    run_what_is_due([chapter], kept := Store(root), 60)
    assert kept.latest(chapter).outputs[0][0]["text"] == "old\n"
    assert kept.is_due(chapter)


def test_a_failure_is_not_kept_and_costs_no_other_chapter(root, capsys):
    codes = {
        "claim": "assert 1 > 2, 'claim is false'",
        "crash": "import os; os._exit(1)",
        "endless": "while True: pass",
        "good": tagged(new_code_cell, "import warnings; warnings.warn('a')", "logs"),
        "number": new_markdown_cell("{eval}`undefined_name`"),
        "warning": "import warnings; warnings.warn('a passing fault')",
    }
    chapters = [write(root / f"{name}.ipynb", code) for name, code in codes.items()]
    with pytest.raises(RuntimeError, match=r"^claim, crash, endless, number, warning "):
        run_what_is_due(chapters, kept := Store(root), 3)
    assert [one.path.stem for one in chapters if not kept.is_due(one)] == ["good"]
    said = capsys.readouterr().err
    for words in ("is false", "died", "timed out", "undefined_name", "a passing fault"):
        assert words in said
    assert "good ran in" in said


@pytest.mark.skipif(sys.platform == "win32", reason="Jupyter has only ports there")
def test_a_kernel_needs_no_port_that_another_could_take(root, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(
            "jupyter_client.connect.LocalPortCache.find_available_port",
            lambda *_: taken.getsockname()[1],
        )
        chapter = write(root / "page.ipynb", "1")
        run_what_is_due([chapter], kept := Store(root), 10)
    assert not kept.is_due(chapter)


def test_chapters_run_side_by_side_and_ctrl_c_keeps_those_that_finished(root):
    """The first can end only once the second has begun, which then never ends."""
    begin = "import os; open('pid', 'w').write(str(os.getpid()))\nwhile True: pass"
    wait = "import os, time\nwhile not os.path.exists('pid'): time.sleep(0.1)"
    chapters = [write(root / "a.ipynb", wait), write(root / "b.ipynb", begin)]
    program = (
        "import signal; from pathlib import Path\n"
        "from factorbook.tooling.outputs import running, store\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "store.ROOT = Path.cwd(); running.room = lambda: 2\n"
        "both = [store.Chapter.read(store.ROOT / f'{n}.ipynb') for n in 'ab']\n"
        "running.run_what_is_due(both, store.Store(store.ROOT), 120)"
    )
    if sys.platform == "win32":
        pytest.skip("Windows cannot send Ctrl-C to one process")
    with subprocess.Popen(
        [sys.executable, "-c", program], cwd=root, stderr=subprocess.PIPE, text=True
    ) as build:
        assert any("a ran in" in line for line in build.stderr)
        while not (root / "pid").read_text():
            time.sleep(0.1)
        kernel = psutil.Process(int((root / "pid").read_text()))
        build.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in build.communicate(timeout=60)[1]
    assert not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE
    assert [Store(root).is_due(one) for one in chapters] == [False, True]


def test_the_longest_go_first(ran):
    short = write(ran.top / "root/book/short.ipynb", "1")
    sampling = write(ran.top / "root/book/sampling.ipynb", "pm.sample()")
    order = longest_first([short, ran.chapter, sampling], ran.store)
    assert order.index(sampling) < order.index(short) > order.index(ran.chapter)


@pytest.mark.parametrize(
    ("cores", "gigabytes", "at_once"), [(2, 16, 2), (16, 7, 3), (8, 1, 1), (1, 64, 1)]
)
def test_the_cores_and_the_memory_both_limit_the_chapters_at_once(
    monkeypatch, cores, gigabytes, at_once
):
    monkeypatch.setattr(running, "thread_count", lambda _: cores)
    monkeypatch.setattr(running, "free_bytes", lambda: gigabytes * 10**9)
    assert running.room() == at_once
