"""The text of mail: a message's sender, subject and body, decoded."""

import html
import mailbox
import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.errors import MessageError
from email.header import decode_header
from email.message import Message

from fst._read.source import Source

_MARKUP = re.compile(r"<(style|script)\b[^<]*+</\1>|<[^<>]*+>", re.IGNORECASE)


def messages(source: Source) -> Iterator[tuple[str, str]]:
    """The name and the text of each message. Its name is its Message-ID, or else its number."""
    if not source.head.startswith(b"From "):
        yield _named_text(source.content(), 1, source)
        return
    box = mailbox.mbox(source.seekable_path, create=False)
    source.stack.callback(box.close)
    for number, key in enumerate(box.iterkeys(), 1):
        yield _named_text(box.get_bytes(key), number, source)


def _named_text(content: bytes, number: int, source: Source) -> tuple[str, str]:
    try:
        message = message_from_bytes(content, policy=policy.compat32)
        parts = [_header(message, "from", source), _header(message, "subject", source)]
        parts += _bodies(message, source)
    except RecursionError:
        raise source.error("the parts are nested too deeply", number, "message") from None
    return _header(message, "message-id", source).strip() or str(number), "\n".join(parts)


def _header(message: Message, name: str, source: Source) -> str:
    written = message.get(name, "")
    try:
        pieces = decode_header(written)
    except MessageError:
        return str(written)
    decoded = [
        piece if isinstance(piece, str) else _decoded(piece, charset, source)
        for piece, charset in pieces
    ]
    return "".join(decoded)


def _bodies(part: Message, source: Source) -> list[str]:
    """The texts of a message, without its attachments. Of alternatives, one counts."""
    if part.get_content_disposition() == "attachment":
        return []
    payload = part.get_payload()
    if isinstance(payload, list):
        found = [_bodies(inner, source) for inner in payload if isinstance(inner, Message)]
        if part.get_content_subtype() == "alternative":
            return next((texts for texts in found if "".join(texts).strip()), [])
        return [text for texts in found for text in texts]
    content = part.get_payload(decode=True)
    if part.get_content_maintype() not in ("text", "multipart") or not isinstance(content, bytes):
        return []
    text = _decoded(content, part.get_content_charset(), source)
    return [html.unescape(_MARKUP.sub(" ", text)) if part.get_content_subtype() == "html" else text]


def _decoded(content: bytes, charset: str | None, source: Source) -> str:
    """Senders get their charsets wrong, and one such message must not stop a corpus."""
    try:
        return content.decode(charset or source.encoding, "replace")
    except (LookupError, ValueError):
        return content.decode(source.encoding, "replace")
