"""How many threads a fit gets, and whether it fits in memory."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import Lock

import joblib
import psutil
from threadpoolctl import ThreadpoolController

from .checks import check_count

# For versions 2 and 1 of Linux's control groups: where they are, the files of the limit
# and of the use, and the entry of memory.stat that counts the cache which can be freed.
OWN_GROUPS = Path("/proc/self/cgroup")
GROUP_FILES = {
    "": (Path("/sys/fs/cgroup"), "memory.max", "memory.current", "inactive_file"),
    "memory": (
        Path("/sys/fs/cgroup/memory"), "memory.limit_in_bytes",
        "memory.usage_in_bytes", "total_inactive_file",
    ),
}  # fmt: skip
_controller, _blas_owner = cache(ThreadpoolController), Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Stop BLAS's idle threads from spinning, which can slow our own tenfold.

    The limit is the whole process's, and only the thread that set it can lift it. So a
    caller that finds it set leaves it alone.
    """
    with ExitStack() as stack:
        if _blas_owner.acquire(blocking=False):
            stack.callback(_blas_owner.release)
            stack.enter_context(_controller().limit(limits=1, user_api="blas"))
        yield


def thread_count(n_threads: int | None) -> int:
    """Return `n_threads`, or for None the number of cores that we may use."""
    if n_threads is None:
        return joblib.cpu_count()
    check_count("n_threads", n_threads, 1)
    return n_threads


def free_bytes() -> int:
    """Return the memory that can be had without swapping, or passing a limit."""
    return min([psutil.virtual_memory().available, *_free_in_groups()])


def _free_in_groups() -> Iterator[int]:
    """Yield what is left under each limit that a container or a batch system sets."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        _, controllers, own = line.split(":", 2)
        if controllers not in GROUP_FILES:
            continue
        root, limit, use, cached = GROUP_FILES[controllers]
        for group in (Path(own[1:]), *Path(own[1:]).parents):
            # A container sees only its own group, at the root. "max" is no limit.
            with suppress(OSError, ValueError):
                most, used, stat = (
                    (root / group / name).read_text()
                    for name in (limit, use, "memory.stat")
                )
                entries = dict(map(str.split, stat.splitlines()))
                yield int(most) - int(used) + int(entries.get(cached, 0))


def check_memory(needed: int, cure: str = "a lower rank, or fewer rows") -> None:
    """Refuse a fit that needs more bytes than are free."""
    free = free_bytes()
    if needed > free:
        raise MemoryError(
            f"This fit needs about {needed / 1e9:,.1f} GB of memory, and "
            f"{free / 1e9:,.1f} GB are free. Try {cure}."
        )
