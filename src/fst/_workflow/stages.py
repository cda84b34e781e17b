"""`Stages`: telling the caller of `train` what is being done, and how much is left."""

from threading import get_ident

from fst._util.messages import Notify


class Stage(str):
    """A few words on the state of the work."""

    __slots__ = ("share",)
    share: float
    """How much of all the work is done, if each stage counts the same."""


class Stages:
    """The stages of one training run. `notify` is only ever called on the caller's thread."""

    def __init__(self, names: list[str], notify: Notify | None) -> None:
        self._names = names
        self._notify = notify
        self._thread = get_ident()
        self._name = ""
        self._n_fits = 0
        self._fits_done = 0.0

    def begin(self, name: str, detail: str = "", n_fits: int = 0) -> None:
        """`n_fits` is how many SVMs the stage will fit."""
        self._name = name
        self._n_fits = n_fits
        self._fits_done = 0.0
        self._tell(detail, 0.0)

    def advance(self, share_of_a_fit: float) -> None:
        """Any thread may call this."""
        self._fits_done += share_of_a_fit
        if self._n_fits and get_ident() == self._thread:
            share = min(self._fits_done / self._n_fits, 1.0)
            self._tell(f"{share:.0%}", share)

    def _tell(self, detail: str, share_of_stage: float) -> None:
        if self._notify is None:
            return
        place = self._names.index(self._name)
        words = f"step {place + 1} of {len(self._names)}, {self._name}"
        stage = Stage(f"{words}: {detail}" if detail else words)
        stage.share = (place + share_of_stage) / len(self._names)
        self._notify(stage)
