"""The compiled scanner against a plain twin made of regular expressions."""

import csv
import math
import random
import re
from decimal import Decimal, localcontext
from itertools import pairwise

import numpy as np
import pytest

from fstcore import scanner

pytestmark = pytest.mark.kernel

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
WORD = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^'", \t{}%][^, \t{}%]*"""
END = r"(?=[, \t{}%]|\Z)"
NUMERIC = np.array([1, 0, 1, 1, 0], np.uint8)
WIDTH = 1000


class Bad(Exception):
    pass


def need(condition):
    if not condition:
        raise Bad
    return condition


def number(text, least=0):
    need(re.fullmatch(NUMBER, text))
    need(least <= float(text) and math.isfinite(float(text)))
    return float(text)


def svmlight_twin(line):
    words = re.findall(r"[^ \t]+", line.partition("#")[0])
    label = None if re.match("[0-9]*:", words[0]) else number(words.pop(0), -math.inf)
    if words and re.fullmatch("qid:[0-9]+", words[0]):
        words.pop(0)
    pairs = [need(re.fullmatch("([0-9]+):(.*)", word)).groups() for word in words]
    need(all(int(index) < WIDTH for index, _ in pairs))
    return label, [(int(index), number(value)) for index, value in pairs], []


def arff_twin(line):
    entries, words = [], []

    def take(pattern):
        nonlocal line
        match = re.match(pattern, line)
        line = line[match.end() :] if match else line
        return match

    def value(index):
        need(index < len(NUMERIC))
        word = need(take(rf"({WORD}){END}[ \t]*,?[ \t]*"))[1]
        if NUMERIC[index]:
            entries.append((index, number(word[1:-1] if word[0] in "'\"" else word)))
        else:
            words.append((index, word))

    if take(r"[ \t]*(\{[ \t]*)?")[1]:
        while not take(r"\}[ \t]*,?[ \t]*"):
            value(int(need(take(r"([0-9]+)[ \t]+"))[1]))
    else:
        for index in range(len(NUMERIC)):
            need(not line.startswith("{"))
            value(index)
    weight = take(rf"\{{[ \t]*({NUMBER})[ \t]*\}}[ \t]*")
    need(line[:1] in ("", "%"))
    return weight and number(weight[1]), entries, words


def by_twin(text, twin, comment):
    """The rows, or the number of the first bad line."""
    rows = []
    for i, line in enumerate(text.decode("latin-1").split("\n")):
        if line.lstrip(" \t")[:1] not in ("", comment):
            try:
                extra, entries, words = twin(line)
            except Bad:
                return i
            rows.append((i, extra, [entry for entry in entries if entry[1]], words))
    return rows


def by_scanner(text, scan):
    try:
        indptr, indices, values, extras, starts, words, _, _ = scan(text)
    except scanner.Fault as fault:
        return text.count(b"\n", 0, fault.args[1])
    return [
        (
            text.count(b"\n", 0, starts[i]),
            None if math.isnan(extras[i]) else extras[i],
            list(zip(indices[a:b], values[a:b], strict=True)),
            [(index, text[at:end].decode("latin-1")) for row, index, at, end in words if row == i],
        )
        for i, (a, b) in enumerate(pairwise(indptr))
    ]


FORMATS = {
    "svmlight": (
        b"# c\n+1 qid:3 5:1 2:0.25 # d\n\n-1.5\t007:1e3  999:0\n2\n 3:12 0:.5\n",
        svmlight_twin,
        "#",
        lambda text: scanner.scan_svmlight(text, WIDTH),
    ),
    "arff": (
        b"% c\n{0 1,1 'it\\'s, ok', 3 2.5e1},{0.5}\n\n{}\n1, a,0\t'3' ,\"b}\" { 2 } % d\n{4 ?}\n",
        arff_twin,
        "%",
        lambda text: scanner.scan_arff(text, NUMERIC),
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_damaged_text_is_read_as_the_twin_reads_it_or_refused_on_the_same_line(name):
    sound, twin, comment, scan = FORMATS[name]
    assert len(by_scanner(sound, scan)) == 4
    rng = random.Random(0)
    pieces = [bytes([c]) for c in b" \t\n\0\xff:,{}'\"\\%#?+-.e019a"] + [b"9" * 30, b"e999", b""]
    outcomes = set()
    for _ in range(4000):
        text = bytearray(sound)
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.randrange(3)] = rng.choice(pieces)
        text = bytes(text[: rng.choice([None, rng.randrange(len(text))])]) + b"\n"
        expected = by_twin(text, twin, comment)
        assert by_scanner(text, scan) == expected, text
        outcomes.add(type(expected))
    assert outcomes == {int, list}


def test_numbers_are_rounded_exactly():
    rng = random.Random(1)
    texts = [
        "9007199254740993",
        "1e22",
        "1e23",
        "5e-324",
        "1.7976931348623157e308",
        "1" + "0" * 308,
    ]
    texts += ["0." + "0" * 900 + "1e900", "18446744073709551617", "0" * 30 + "7", "3.", ".3"]
    for _ in range(2000):
        digits = str(rng.randrange(1, 10 ** rng.randrange(1, 25)))
        point = rng.randrange(len(digits) + 1)
        texts.append(f"{digits[:point]}.{digits[point:]}e{rng.randrange(-30, 30)}")
    with localcontext(prec=2000):
        for _ in range(200):  # halfway between two doubles, and a hair above
            low = rng.random() * 10.0 ** rng.randrange(-300, 300)
            middle = f"{(Decimal(low) + Decimal(math.nextafter(low, math.inf))) / 2:.1200f}"
            texts += [middle, middle + "1"]
    line = "0 " + " ".join(f"1:{text}" for text in texts) + "\n"
    assert scanner.scan_svmlight(line.encode(), 2)[2].tolist() == list(map(float, texts))


def test_the_range_of_ids_includes_those_of_zeros():
    assert scanner.scan_svmlight(b"1 0:0 3:1 9:0\n", WIDTH)[-2:] == (0, 9)
    assert scanner.scan_svmlight(b"1\n", WIDTH)[-2:] == (WIDTH, -1)


def test_the_densest_text_fits_the_room_made_for_it():
    assert len(scanner.scan_arff(b"1\n" * 999, np.ones(1, np.uint8))[2]) == 999
    assert len(scanner.scan_arff(b"a\n" * 999, np.zeros(1, np.uint8))[5]) == 999


@pytest.mark.parametrize("text", [b"", b"1 1:1"])
def test_text_without_a_last_line_feed_is_refused(text):
    with pytest.raises(ValueError, match="line feed"):
        scanner.scan_svmlight(text, WIDTH)


@pytest.mark.parametrize("size", [0, 1, 239, 240, 241, 1000])
def test_count_lines(size):
    assert scanner.count_lines(b"\n" * size) == scanner.count_lines(b"a\n" * size) == size


def table_twin(text, quotes, columns):
    """Each row's counts and words, or None unless every row is plain."""
    quoted = r'"(?:[^"\n]|"")*"|[^,"\n]*' if quotes else r"[^,\n]*"
    count = rf' *{NUMBER}|" *{NUMBER}"' if quotes else rf" *{NUMBER}"
    row = ",".join(f"(?:{quoted if column < 0 else count})" for column in columns)
    rows, lines = [], text.split("\n")[:-1]
    if not all(re.fullmatch(row, line) for line in lines):
        return None
    for cells in csv.reader(lines, quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE):
        pairs = list(zip(columns, cells, strict=True))
        counts = [(column, float(cell)) for column, cell in pairs if column >= 0]
        if not all(0 <= value < math.inf for _, value in counts):
            return None
        rows.append(([c for c in counts if c[1]], [cell for column, cell in pairs if column < 0]))
    return rows


def test_tables_match_their_twin():
    draw, n_plain = random.Random(0), 0
    counts = ["0", "7", "12", "0.5", "1e3", " 3", '"4"', ".25", "+2", "0.0"]
    words = ["a", "", "b c", '"d,e"', '"f""g"', "é"]
    odd = ["-1", "1e999", "nan", "inf", "", "1x", 'a"b', '"a"b', '"', "1,2", '"a\nb"', "\n"]
    for _ in range(3000):
        columns = [draw.choice([j, j, -1]) for j in range(draw.randint(2, 5))]
        lines = (
            ",".join(
                draw.choice(odd if draw.random() < 0.05 else words if j < 0 else counts)
                for j in columns
            )
            for _ in range(draw.randint(1, 3))
        )
        text, quotes = "\n".join(lines) + "\n", draw.random() < 0.7
        found = scanner.scan_table(text.encode(), ord(","), quotes, np.array(columns, np.int32))
        if found is not None:
            indptr, indices, values, others, _ = found
            cells, width = iter(others.decode().split("\n")), columns.count(-1)
            entries = list(zip(indices.tolist(), values.tolist(), strict=True))
            found = [
                (entries[a:b], [next(cells) for _ in range(width)]) for a, b in pairwise(indptr)
            ]
            n_plain += 1
        assert found == table_twin(text, quotes, columns), text
    assert n_plain > 1000
