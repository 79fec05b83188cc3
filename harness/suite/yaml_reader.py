"""YAML as plain data that remembers its lines. Nothing in it is ever run."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from harness.base.errors import InputError
from harness.base.source_map import Items, Section, Spot, Where

MAX_BYTES = 1_000_000
MAX_DEPTH = 30
MAX_VALUES = 100_000  # after aliases are expanded

# YAML 1.2's scalars, not 1.1's: `1e-3` is a number, and `no` and `2017-01-31` are text.
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map")}


def read_file(path: Path) -> Section:
    where = Where(str(path), folder=path.parent)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise where.error(f"a suite may have at most {MAX_BYTES:,} bytes")
    suite, _ = parse(content, where)
    if not isinstance(suite, Section):
        raise where.error("a suite should be a mapping with 'datasets' and 'experiments'")
    return suite


def parse(content: bytes | str, where: Where, *, lines: bool = True) -> tuple[Any, Spot]:
    try:
        node = yaml.compose(content, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark and lines else None
        began = (
            f" ({error.context}, line {error.context_mark.line + 1})" if error.context_mark else ""
        )
        raise replace(where, line=line).error(f"not valid YAML: {error.problem}{began}") from error
    except yaml.YAMLError as error:
        raise where.error("not valid YAML: it should be UTF-8 text") from error
    except RecursionError:
        raise where.error(f"nested more than {MAX_DEPTH} levels deep") from None
    return _Converter(where, lines).convert(node, 0) if node else (None, Spot(where))


class _Converter:
    def __init__(self, file: Where, lines: bool) -> None:
        self.file, self.lines = file, lines
        self.values = 0

    def where(self, node: yaml.Node) -> Where:
        return replace(self.file, line=node.start_mark.line + 1) if self.lines else self.file

    def convert(self, node: yaml.Node, depth: int) -> tuple[Any, Spot]:
        where = self.where(node)
        self.values += 1
        if self.values > MAX_VALUES:
            raise where.error(f"more than {MAX_VALUES:,} values once aliases are expanded")
        if depth > MAX_DEPTH:
            raise where.error(f"nested more than {MAX_DEPTH} levels deep")
        if node.tag not in _PLAIN_TAGS:
            raise where.error(f"a suite is plain data, and takes no tag such as '{node.tag}'")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _scalar(node.value), Spot(where, node.value)
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, depth), Spot(where)
        items = Items()
        for child in node.value:
            items.add(*self.convert(child, depth + 1))
        return items, Spot(where)

    def mapping(self, node: yaml.MappingNode, depth: int) -> Section:
        section = Section(self.where(node))
        for key_node, value_node in node.value:
            key, where = key_node.value, self.where(key_node)
            if not isinstance(key, str):
                raise where.error("a key should be a plain name")
            if key in section:
                raise where.error(f"'{key}' is given twice; first at {section.spots[key].where}")
            value, spot = self.convert(value_node, depth + 1)
            section.put(key, value, Spot(where, spot.text))
        if isinstance(section.get("<<"), Section):
            merged = section.pop("<<")
            for key in merged:
                if key not in section:
                    section.put(key, merged[key], merged.spots[key])
        return section


def _scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text
