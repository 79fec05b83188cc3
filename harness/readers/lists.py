"""Lists of items that are written in one cell or on one line."""

import ast
import re
from contextlib import suppress

_MEMBER = r"""\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^{}]+)"""


def split_list(text: str, separators: str) -> list[str]:
    """The members of `a,b`, `[a, b]`, `['a', 'b']` or `{a,b}`. Each of `separators` separates."""
    between = re.escape(separators)
    if text[:1] + text[-1:] in ("[]", "{}"):
        text = text[1:-1]
        if re.match(r"""\s*([\[{]|("[^"]*"|'[^']*')\s*:)""", text):
            raise ValueError("holds lists or records, where ids should be; give each a row")
    members = (member.strip() for member in re.findall(_MEMBER.format(between), text))
    return [_unquoted(member) for member in members if member]


def _unquoted(member: str) -> str:
    if len(member) > 1 and member[0] == member[-1] in "'\"":
        with suppress(SyntaxError, ValueError):
            return str(ast.literal_eval(member)) if "\\" in member else member[1:-1]
    return member
