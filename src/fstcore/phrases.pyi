from typing import final

@final
class Phrases:
    @property
    def size(self) -> int: ...
    def __init__(self, names: list[str]) -> None: ...
