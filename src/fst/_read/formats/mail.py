"""Mail: one message, or an mbox of many."""

import re
from collections.abc import Iterator

import numpy as np

from fst._read.sheet import CHUNK_CHARACTERS, Chunk, FormatRequest, Metadata, Sheet, in_groups
from fst._read.source import Source

_HEADER = r"[\w-]++:.*+\n(?:[ \t].*+\n)*+"
_MBOX = r"From \S+ .*\d\d:\d\d.*\n[\w-]+:"
START = rf"{_MBOX}|(?:{_HEADER})*?MIME-Version: *1\.0"
_ENCODED = re.compile(
    rf"(?:From .*\n)?(?:{_HEADER})*?"
    r"Content-(?:Transfer-Encoding: *(?:base64|quoted-printable)|Type: *multipart/)",
    re.IGNORECASE,
)


def sheet(source: Source, request: FormatRequest) -> Sheet:
    def chunks(_count_columns: list[int]) -> Iterator[Chunk]:
        for group in in_groups(messages(source), lambda row: len(row[1]) + 100, CHUNK_CHARACTERS):
            names, texts = zip(*group, strict=True)
            yield Chunk(len(group), texts=list(texts), row_names=np.array(names, object))

    return Sheet(chunks, Metadata(unlabelled_kind="a file of mail"))


def needs_decoding(source: Source) -> bool:
    """Whether a file without a suffix of mail is an mbox, or a message whose body is encoded."""
    return bool(re.match(_MBOX, source.head_text) or _ENCODED.match(source.head_text))


def messages(source: Source) -> Iterator[tuple[str, str]]:
    from fst._read.formats import mime  # Python's modules for mail are slow to import.

    return mime.messages(source)
