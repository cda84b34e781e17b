"""The attributes that an ARFF file declares, and ARFF's quoting."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from fst._read.source import Source, TextBlock
from fst._util.checks import MAX_FEATURES, check_limit
from fst._util.messages import shown
from fst._util.types import Array

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(\{{|\w+)(.*)", re.IGNORECASE)
_VALUE_UP_TO_COMMA = re.compile(rf"""[\s,]*+({_QUOTED}|[^,}}'"][^,}}]*+)""")
_VALUE_UP_TO_BLANK = re.compile(rf"""\s*+({_QUOTED}|[^\s,}}'"][^\s,}}]*+)""")
_DATA = re.compile(rb"[ \t]*@data(?![^\s%{])", re.IGNORECASE)
# Nearly all of a large header is such lines, and a run of them can be split in one go.
_PLAIN_ATTRIBUTES = re.compile(
    rb"(?:(?:@attribute|@ATTRIBUTE) [!#$&(-z]++ (?:numeric|NUMERIC|real|REAL|integer|INTEGER)\n)++"
)
_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


@dataclass
class ArffHeader:
    """The attributes by position. Those in neither `nominal` nor `strings` are numeric."""

    names: list[str] = field(default_factory=list)
    nominal: dict[int, list[str]] = field(default_factory=dict)
    """The declared values of each nominal attribute."""
    strings: list[int] = field(default_factory=list)
    relation: str = ""
    """The whole @relation line."""

    def numeric_mask(self) -> Array:
        """For each attribute, 1 if it is numeric, and else 0."""
        is_numeric = np.ones(len(self.names), np.uint8)
        is_numeric[[*self.nominal, *self.strings]] = 0
        return is_numeric


def unquote(word: str) -> str:
    """A name or value without its quotes and escapes."""
    if not word.startswith(("'", '"')) or len(word) < 2 or word[-1] != word[0]:
        return word
    return re.sub(r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))", _unescaped, word[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    octal, character = escape.groups()
    return chr(int(octal, 8)) if octal else _ESCAPES.get(character, character)


def read_header(blocks: Iterator[TextBlock], source: Source) -> tuple[ArffHeader, TextBlock]:
    """The header, and what follows ``@data`` in the block where it ends."""
    header = ArffHeader()
    for line, text in blocks:
        offset = 0
        while offset < len(text):
            if run := _PLAIN_ATTRIBUTES.match(text, offset):
                names = run[0].decode().split(" ")[1::2]
                header.names.extend(names)
                offset = run.end()
                line += len(names)
                continue
            if data := _DATA.match(text, offset):
                if not header.names:
                    raise source.error("no @attribute comes before @data", line)
                return header, TextBlock(line, text[data.end() :])
            end = text.index(b"\n", offset)
            statement = text[offset:end].decode().strip()
            if statement.lower().startswith("@relation"):
                header.relation = statement
            elif statement and not statement.startswith("%"):
                try:
                    _add_attribute(statement, header)
                except ValueError as error:
                    raise source.error(str(error), line) from None
            offset = end + 1
            line += 1
        check_limit(len(header.names), MAX_FEATURES, "attributes")
    raise source.error("there is no @data line")


def _add_attribute(statement: str, header: ArffHeader) -> None:
    match = _ATTRIBUTE.match(statement)
    if not match:
        raise ValueError(f"expected '@attribute name type' or '@data', not {shown(statement)}")
    name = unquote(match[1])
    kind = match[2].lower()
    position = len(header.names)
    if kind == "{":
        header.nominal[position] = _nominal_values(match[3], name)
    elif kind == "string":
        header.strings.append(position)
    elif kind not in ("numeric", "real", "integer"):
        raise ValueError(
            f"the attribute {shown(name)} has the type {shown(kind)}, "
            "but only numeric, nominal and string attributes can give counts"
        )
    header.names.append(name)


def _nominal_values(text: str, name: str) -> list[str]:
    """The values that follow an attribute's opening brace.

    Weka separates them by commas or by blanks. Where there are commas, blanks are kept.
    """
    has_commas = "," in re.sub(_QUOTED, "", text).partition("}")[0]
    pattern = _VALUE_UP_TO_COMMA if has_commas else _VALUE_UP_TO_BLANK
    values = []
    offset = 0
    while match := pattern.match(text, offset):
        values.append(unquote(match[1].rstrip()))
        offset = match.end()
    if not values or not text[offset:].lstrip(", \t").startswith("}"):
        raise ValueError(
            f"the values of the attribute {shown(name)} are not a list such as {{a, b}}"
        )
    commonest, times = Counter(values).most_common(1)[0]
    if times > 1:
        raise ValueError(f"the attribute {shown(name)} repeats the value {shown(commonest)}")
    return values
