"""`Blocks`: data in parts, of which only a few are in memory at a time."""

import math
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from fst._util.memory import release_free_memory
from fst._util.spool import Spool
from fst._util.threads import ahead, run, shared_pool, thread_count

Block = TypeVar("Block")
Other = TypeVar("Other")
Visited = TypeVar("Visited", contravariant=True)

_MOST_THREADS = 16
"""Each thread holds a block, so that more would let memory follow the machine."""


class Visitor(Protocol[Visited]):
    """What goes over all the blocks again and again, and changes as it does."""

    def visit(self, block: Visited, memo: Any) -> Any:
        """Gives what to keep with the block until the next visit. At first the `memo` is None."""

    @classmethod
    def end_round(cls, chains: Sequence[Self]) -> tuple[Self, bool]:
        """One visitor from the copies that went down the chains, and whether it is done."""


Visiting = TypeVar("Visiting", bound=Visitor[Any])


class Blocks(ABC, Generic[Block]):
    """Training reaches all its rows through these methods, on one machine or on a cluster.

    No result depends on the number of threads or workers. A function must not change its block.
    """

    n_chains = 1
    """In `visited`, so many visitors go side by side, each over its own share of the blocks."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def then(self, change: Callable[[Block], Other]) -> "Blocks[Other]":
        """The changed blocks. The change is made anew whenever one is used."""

    @abstractmethod
    def kept(self) -> "Blocks[Block]":
        """The same blocks, with their changes made once and for all."""

    @abstractmethod
    def summed(
        self,
        total: Callable[[Iterable[Block]], Other],
        merge: Callable[[Iterable[Other]], Other] | None = None,
    ) -> Other:
        """The `total` of all the blocks, in their order.

        It may be taken of a few at a time. Those totals then go to `merge`, or else to `total`.
        """

    @abstractmethod
    def dealt(
        self,
        targets: Callable[[int], Sequence[int]],
        split: Callable[[int, Block], Sequence[Other]],
        join: Callable[[list[Other]], Other],
    ) -> "Blocks[Other]":
        """New blocks, each of which is joined from pieces of these.

        Given a block's place, `split` makes its pieces, and `targets` says where each one goes.
        """

    @abstractmethod
    def visited(self, visitor: Visiting, on_round: Callable[[], object]) -> Visiting:
        """The visitor, once it is done. In each round it visits every block."""

    def n_blocks_for(self, n_full: float) -> int:
        """How many blocks to deal these into, if they hold enough for so many of the usual size.

        An even number keeps two threads busy to the end.
        """
        return 2 * math.ceil(n_full / 2)


def order_of_round(n_blocks: int, round_number: int) -> list[int]:
    return np.random.default_rng(round_number).permutation(n_blocks).tolist()


class LocalBlocks(Blocks[Block]):
    """Blocks on this machine. Several are kept in a temporary file, and a single one in memory."""

    def __init__(self, load: Callable[[int], Block], size: int, n_jobs: int | None) -> None:
        self._load = load
        self._size = size
        self._n_jobs = n_jobs

    @classmethod
    def of_one(cls, block: Block) -> Self:
        return cls(lambda _: block, 1, 1)

    def __len__(self) -> int:
        return self._size

    def then(self, change: Callable[[Block], Other]) -> "LocalBlocks[Other]":
        return LocalBlocks(lambda place: change(self._load(place)), self._size, self._n_jobs)

    def kept(self) -> "LocalBlocks[Block]":
        if self._size == 1:
            return self.of_one(self._load(0))
        spool: Spool[Block] = Spool()
        places = run(lambda i: spool.append(self._load(i)), range(self._size), self._n_threads)
        return LocalBlocks(lambda i: spool.read(places[i]), self._size, self._n_jobs)

    def summed(
        self,
        total: Callable[[Iterable[Block]], Other],
        merge: Callable[[Iterable[Other]], Other] | None = None,
    ) -> Other:
        with shared_pool():
            result = total(ahead(self._load, range(self._size), self._n_threads))
        if self._size > 1:
            release_free_memory()
        return result

    def dealt(
        self,
        targets: Callable[[int], Sequence[int]],
        split: Callable[[int, Block], Sequence[Other]],
        join: Callable[[list[Other]], Other],
    ) -> "LocalBlocks[Other]":
        spool: Spool[Other] = Spool()

        def write(place: int) -> Sequence[int]:
            return array("q", map(spool.append, split(place, self._load(place))))

        pieces: dict[int, array[int]] = {}
        for place, written in enumerate(run(write, range(self._size), self._n_threads)):
            for target, piece in zip(targets(place), written, strict=True):
                pieces.setdefault(target, array("q")).append(piece)
        return LocalBlocks(
            lambda target: join(list(map(spool.read, pieces[target]))), len(pieces), self._n_jobs
        )

    def visited(self, visitor: Visiting, on_round: Callable[[], object]) -> Visiting:
        memos = _Memos(in_memory=self._size == 1)
        for round_number in count():
            for place in order_of_round(self._size, round_number):
                memos.put(place, visitor.visit(self._load(place), memos.get(place)))
            visitor, is_done = visitor.end_round([visitor])
            if is_done:
                break
            on_round()
        return visitor

    @property
    def _n_threads(self) -> int:
        return min(thread_count(self._n_jobs), _MOST_THREADS) if self._size > 1 else 1


class _Memos:
    """The array that a visitor keeps with each block. Its shape stays the same."""

    def __init__(self, *, in_memory: bool) -> None:
        self._spool: Spool[Any] | None = None if in_memory else Spool()
        self._entries: dict[int, Any] = {}
        """Each memo, or its place in the spool."""

    def get(self, block: int) -> Any:
        entry = self._entries.get(block)
        return entry if entry is None or self._spool is None else self._spool.read(entry).copy()

    def put(self, block: int, memo: Any) -> None:
        if self._spool is None:
            self._entries[block] = memo
        elif block in self._entries:
            self._spool.overwrite(self._entries[block], memo)
        else:
            self._entries[block] = self._spool.append(memo)
