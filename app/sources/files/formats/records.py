"""JSON: records, rows or columns, bare or inside a reply's wrapper, or one record a line."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np

from app.errors import Invalid
from app.sources.files import names
from app.sources.files.formats.header import grid_header, grid_table
from app.sources.files.limits import (
    MAX_JSON_BYTES,
    MAX_JSON_DEPTH,
    MAX_OBJECT_CELLS,
    at_most,
    check_shape,
)
from app.sources.files.options import ReadOptions
from app.sources.files.table import NO_ROWS, Table, listing, object_column, row_place

WRAPPERS = ("items", "data", "observations", "prices", "results?|values|rows|records|candles")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_DATE_KEY = re.compile(r"\d{4}-\d\d-\d\d|\d{10}")
Fields = dict[str, list[Any]]


def json_table(data: bytes, options: ReadOptions) -> Table:
    _check_size(data)
    document = _load(data.decode())
    stated = [
        object_column(key, [each], row_place)
        for key, each in (document.items() if isinstance(document, dict) else ())
        if key in ("simulated", "denomination") and _is_scalar(each)
    ]
    return replace(_table(document, options), stated=stated)


def _check_size(data: bytes) -> None:
    at_most(MAX_JSON_BYTES, len(data), "bytes of JSON")
    at_most(MAX_OBJECT_CELLS, sum(map(data.count, (b",", b"[", b"{"))), "JSON values")
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    depth = np.cumsum(opens.astype(np.int8) * 2 - 1, dtype=np.int32)
    at_most(MAX_JSON_DEPTH, depth.max(initial=0), "levels of nesting")


def _load(text: str) -> Any:
    """One document, or the list of them where several follow one another."""
    decoder, gap = json.JSONDecoder(parse_float=Decimal), re.compile(r"\s*")
    documents, end = [], 0
    try:
        while (space := gap.match(text, end)) and space.end() < len(text):
            document, end = decoder.raw_decode(text, space.end())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise Invalid(
            f"At line {error.lineno}, column {error.colno}, the JSON is not valid "
            f"({error.msg}). Correct it, or export the file again."
        ) from error
    except (ValueError, ArithmeticError) as error:
        raise Invalid("The JSON holds a number with thousands of digits. Remove it.") from error
    return documents[0] if len(documents) == 1 else documents


def _table(node: Any, options: ReadOptions) -> Table:
    if not node or not isinstance(node, list | dict):
        raise Invalid(NO_ROWS)
    if isinstance(node, list):
        return _from_list(node, options)
    if _is_split(node):
        return _from_fields(_split_fields(node))
    if all(map(_DATE_KEY.match, node)):  # Keyed by time.
        records = [each if isinstance(each, dict) else {"value": each} for each in node.values()]
        return _from_fields({"index": list(node), **_fields(records)})
    if columns := _columns(node):
        return _from_fields(columns)
    if not any(map(_holds_rows, node.values())) and [] not in node.values():
        return _from_fields(_fields([node]))
    return _table(_unwrap(node), options)


def _is_scalar(node: Any) -> bool:
    return not isinstance(node, list | dict)


def _holds_rows(node: Any) -> bool:
    if isinstance(node, dict):
        is_table = any(map(_DATE_KEY.match, node)) or _columns(node)
        return bool(is_table) or any(map(_holds_rows, node.values()))
    return isinstance(node, list) and not all(map(_is_scalar, node))


def _unwrap(node: dict[str, Any]) -> Any:
    keys = [key for key in node if _holds_rows(node[key])]
    known = [key for pattern in WRAPPERS for key in keys if re.fullmatch(pattern, key.lower())]
    if len(keys) > 1 and not known:
        raise Invalid(
            f"The JSON holds several tables: {listing(keys)}. "
            "Send one, or a single list whose records name their series."
        )
    return node[(known or keys)[0]] if keys else None


def _from_list(rows: list[Any], options: ReadOptions) -> Table:
    shape = list if isinstance(rows[0], list) else dict
    for row, each in enumerate(rows):
        if not isinstance(each, shape):
            raise Invalid(
                f"At {row_place(row)}, the JSON has no record. "
                'Write each row like {"timestamp": "2024-01-31T00:00:00Z", "value": 1.02}.'
            )
    if shape is dict:
        return _from_fields(_fields(rows))
    return grid_table("json", rows, grid_header(rows, options), row_place)


def _is_split(node: dict[str, Any]) -> bool:
    """Names apart from rows, as pandas writes with orient="split"."""
    rows = node.get("data")
    has_rows = isinstance(rows, list) and all(isinstance(row, list) for row in rows)
    return has_rows and isinstance(node.get("columns"), list)


def _split_fields(node: dict[str, Any]) -> Fields:
    labels = list(map(str, node["columns"]))
    fields = _fields([dict(zip(labels, row, strict=False)) for row in node["data"]])
    return fields | ({"index": node["index"]} if isinstance(node.get("index"), list) else {})


def _columns(node: dict[str, Any]) -> Fields:
    """A list for each column or, as pandas writes by default, a mapping from the index."""
    lists = {key: each for key, each in node.items() if isinstance(each, list)}
    if len(lists) > 1 and any(names.is_called(key, names.TIME) for key in lists):
        return lists if not any(map(_holds_rows, lists.values())) else {}
    maps = list(node.values())
    if not maps or not all(isinstance(each, dict) and each for each in maps):
        return {}
    index = list(maps[0])
    if not all(key[:1].isdigit() and _is_scalar(maps[0][key]) for key in index):
        return {}
    if any(each.keys() != maps[0].keys() for each in maps):
        return {}
    return {name: [each[key] for key in index] for name, each in node.items()} | {"index": index}


def _fields(records: list[dict[str, Any]]) -> Fields:
    fields: Fields = {}
    for name, cells in _flatten(records, ""):
        fields[name] = cells
        check_shape(len(records), len(fields), MAX_OBJECT_CELLS)
    return fields


def _flatten(records: list[dict[str, Any]], path: str) -> Iterator[tuple[str, list[Any]]]:
    """Nested fields become columns named by their path, such as `quote.close`."""
    for key in dict.fromkeys(chain.from_iterable(records)):
        cells = [record.get(key) for record in records]
        shapes = set(map(type, cells)) - {type(None)} if any(cells) else set()
        if shapes == {dict}:
            yield from _flatten([cell or {} for cell in cells], f"{path}{key}.")
        elif shapes == {list} and key.lower() == "balances":
            tokens = [{str(at): each for at, each in enumerate(cell or [])} for cell in cells]
            yield from _flatten(tokens, f"{path}{key}.")
        else:
            yield path + key, [None] * len(cells) if shapes == {list} else cells


def _from_fields(fields: Fields) -> Table:
    lengths = set(map(len, fields.values()))
    if len(lengths) > 1:
        raise Invalid(f"The lists {listing(list(fields))} differ in length. Make them equal.")
    check_shape(max(lengths, default=0), len(fields), MAX_OBJECT_CELLS)
    return Table("json", [object_column(name, cells, row_place) for name, cells in fields.items()])
