"""Forked workers that only read their parent's objects.

Reading an object writes its reference count, so each worker copies the pages.
"""

import multiprocessing
import time

WORKERS = 4
FORK = multiprocessing.get_context("fork")
ROWS = [str(number) for number in range(2_000_000)]
# No worker takes a second task, so all of them make their copies.
ALL_HAVE_READ = FORK.Barrier(WORKERS, timeout=120)


def read_rows(_: int) -> int:
    characters = sum(len(row) for row in ROWS)
    ALL_HAVE_READ.wait()
    time.sleep(1)
    return characters


if __name__ == "__main__":
    with FORK.Pool(WORKERS) as pool:
        pool.map(read_rows, range(WORKERS), chunksize=1)
