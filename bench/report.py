"""Markdown tables, printed a row at a time."""

from bench.measure import Cost

MISSED: list[str] = []


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cost(measured: Cost) -> str:
    return f"{figure(measured.seconds * 1e3)} ms, {figure(round(measured.peak / 1e6, 2))} MB"


def verdict(job: str, must: bool, aim: bool | None = None) -> str:
    """A word on how a job stands to its targets. Remembers a missed "must"."""
    if not must:
        MISSED.append(job)
        return "**missed**"
    return "met" if aim is None else "aim met" if aim else "must met"
