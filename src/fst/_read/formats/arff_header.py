"""The attributes that an ARFF file declares, and ARFF's quoting."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from fst._read.source import Block, Source
from fst._util.checks import MAX_FEATURES, check_limit
from fst._util.messages import shown

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(\{{|\w+)(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"""[\s,]*+({_QUOTED}|[^,}}'"][^,}}]*+)""")
_WORD = re.compile(rf"""\s*+({_QUOTED}|[^\s,}}'"][^\s,}}]*+)""")
_DATA = re.compile(rb"[ \t]*@data(?![^\s%{])", re.IGNORECASE)
# Nearly all of a large header is such lines, and a run of them can be split in one go.
_PLAIN = re.compile(
    rb"(?:(?:@attribute|@ATTRIBUTE) [!#$&(-z]++ (?:numeric|NUMERIC|real|REAL|integer|INTEGER)\n)++"
)
_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


class Header(NamedTuple):
    """Attributes by position. Those in neither `nominal` nor `strings` are numeric."""

    names: list[str]
    nominal: dict[int, list[str]]
    strings: list[int]
    relation: str = ""


def unquote(word: str) -> str:
    """A name or value without its quotes and escapes."""
    if not word.startswith(("'", '"')) or len(word) < 2 or word[-1] != word[0]:
        return word
    return re.sub(r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))", _unescaped, word[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 8)) if escape[1] else _ESCAPES.get(escape[2], escape[2])


def read_header(blocks: Iterator[Block], source: Source) -> tuple[Header, Block]:
    """Read up to ``@data``, and give the rest of that block too."""
    header = Header([], {}, [])
    for line, text in blocks:
        at = 0
        while at < len(text):
            if run := _PLAIN.match(text, at):
                names = run[0].decode().split(" ")[1::2]
                header.names.extend(names)
                at, line = run.end(), line + len(names)
                continue
            end = text.index(b"\n", at)
            statement = text[at:end].decode().strip()
            if data := _DATA.match(text, at):
                if not header.names:
                    raise source.error("no @attribute comes before @data", line)
                return header, Block(line, text[data.end() :])
            if statement.lower().startswith("@relation"):
                header = header._replace(relation=statement)
            elif statement and not statement.startswith("%"):
                try:
                    _declare(statement, header)
                except ValueError as error:
                    raise source.error(str(error), line) from None
            at, line = end + 1, line + 1
        check_limit(len(header.names), MAX_FEATURES, "attributes")
    raise source.error("there is no @data line")


def _declare(statement: str, header: Header) -> None:
    if not (match := _ATTRIBUTE.match(statement)):
        raise ValueError(f"expected '@attribute name type' or '@data', not {shown(statement)}")
    name, kind = unquote(match[1]), match[2].lower()
    if kind == "{":
        header.nominal[len(header.names)] = _values(match[3], name)
    elif kind == "string":
        header.strings.append(len(header.names))
    elif kind not in ("numeric", "real", "integer"):
        raise ValueError(
            f"the attribute {shown(name)} has the type {shown(kind)}, "
            "but only numeric, nominal and string attributes can give counts"
        )
    header.names.append(name)


def _values(text: str, name: str) -> list[str]:
    """Weka separates them by commas or by blanks. Where there are commas, blanks are kept."""
    values, at = [], 0
    pattern = _VALUE if "," in re.sub(_QUOTED, "", text).partition("}")[0] else _WORD
    while match := pattern.match(text, at):
        values.append(unquote(match[1].rstrip()))
        at = match.end()
    if values and text[at:].lstrip(", \t").startswith("}"):
        value, times = Counter(values).most_common(1)[0]
        if times > 1:
            raise ValueError(f"the attribute {shown(name)} repeats the value {shown(value)}")
        return values
    raise ValueError(f"the values of the attribute {shown(name)} are not a list such as {{a, b}}")
