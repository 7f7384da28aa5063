"""JSON: records, rows or columns, bare or inside a reply's wrapper, or one record a line."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import Any

from app.errors import Invalid, TooLarge
from app.sources.files import column_names as names
from app.sources.files.formats.header import grid_header, grid_table
from app.sources.files.limits import MAX_JSON_BYTES, MAX_OBJECT_CELLS, check_limit, check_shape
from app.sources.files.raw_table import RawTable, object_column, quote_all
from app.sources.files.read_options import ReadOptions

WRAPPERS = ("items", "data", "observations", "prices", "results?|values|rows|records|candles")
MAX_DEPTH = 5  # Wrappers, and the fields of a record, are followed no deeper.
_DATE_KEY = re.compile(r"\d{4}-\d\d-\d\d|\d{10}")
_SPACE = re.compile(r"\s*")
Record = dict[str, Any]


def json_table(data: bytes, options: ReadOptions, fraction: float) -> RawTable:
    check_limit(MAX_JSON_BYTES, len(data), "bytes of JSON", fraction)
    check_limit(MAX_OBJECT_CELLS, sum(map(data.count, (b",", b"[", b"{"))), "JSON values", fraction)
    document = _load(data.decode())
    if isinstance(document, list):
        return _table(document, options)
    keys = [key for key in ("simulated", "denomination") if key in document]
    metadata = [object_column(key, "", [document[key]]) for key in keys]
    rows = _unwrap(document) or ([] if [] in document.values() else [document])
    return replace(_table(rows, options), metadata=metadata)


def _load(text: str) -> Any:
    """One document, or the list of them where several follow one another."""
    decoder, documents, end = json.JSONDecoder(parse_float=Decimal), [], 0
    try:
        while (space := _SPACE.match(text, end)) and space.end() < len(text):
            document, end = decoder.raw_decode(text, space.end())
            documents.append(document)
    except RecursionError:
        raise TooLarge("The JSON has too many levels of nesting. Send plain records.") from None
    except (ValueError, ArithmeticError) as error:
        why = error if isinstance(error, json.JSONDecodeError) else "a number is too long"
        raise Invalid(f"The JSON is not valid ({why}). Correct it, or export it again.") from error
    return documents[0] if len(documents) == 1 else documents


def _unwrap(node: Any, depth: int = 0) -> list[Any] | None:
    """The records or rows that a node is or holds, if any."""
    if isinstance(node, list):
        return node if node and isinstance(node[0], list | dict) else None
    if not node or not isinstance(node, dict) or depth > MAX_DEPTH:
        return None
    if rows := _as_rows(node):
        return rows
    tables = {key: rows for key, each in node.items() if (rows := _unwrap(each, depth + 1))}
    known = [key for pattern in WRAPPERS for key in tables if re.fullmatch(pattern, key.lower())]
    if len(tables) > 1 and not known:
        remedy = "Send one, or a single list whose records name their series."
        raise Invalid(f"The JSON holds several tables: {quote_all(list(tables))}. {remedy}")
    return tables[(known or list(tables))[0]] if tables else None


def _as_rows(node: Record) -> list[Record] | None:
    """The layouts that pandas writes, and a list for each column."""
    lists = {key: each for key, each in node.items() if isinstance(each, list)}
    if {"columns", "data"} <= lists.keys() and all(isinstance(row, list) for row in lists["data"]):
        labels = list(map(str, lists["columns"]))
        rows = [dict(zip(labels, row, strict=False)) for row in lists["data"]]
        for row, index in zip(rows, lists.get("index", []), strict=False):
            row["index"] = index
        return rows
    if all(map(_DATE_KEY.match, node)):
        records = (each if isinstance(each, dict) else {"value": each} for each in node.values())
        return [{"index": time, **record} for time, record in zip(node, records, strict=True)]
    if len(lists) > 1 and any(names.matches(key, names.TIME) for key in lists):
        if len(set(map(len, lists.values()))) > 1:
            raise Invalid(f"The lists {quote_all(list(lists))} differ in length. Make them equal.")
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    index = next(iter(node.values()))
    aligned = all(isinstance(each, dict) and each.keys() == index.keys() for each in node.values())
    if aligned and all(k[:1].isdigit() and not isinstance(index[k], list | dict) for k in index):
        return [{name: each[key] for name, each in node.items()} | {"index": key} for key in index]
    return None


def _table(rows: list[Any], options: ReadOptions) -> RawTable:
    shape = list if rows and isinstance(rows[0], list) else dict
    for row in (at + 1 for at, each in enumerate(rows) if not isinstance(each, shape)):
        advice = "Make each row an object, with a time and a value."
        raise Invalid(f"At row {row}, the JSON has no record. {advice}")
    if shape is list:
        return grid_table("json", rows, grid_header(rows, options))
    columns = []
    for name, cells in _flatten(rows, ()):
        columns.append(object_column(name, "", cells))
        check_shape(len(rows), len(columns), MAX_OBJECT_CELLS)
    return RawTable("json", columns)


def _flatten(records: list[Record], path: tuple[str, ...]) -> Iterator[tuple[str, list[Any]]]:
    """Nested fields become columns named by their path, such as `quote.close`."""
    empty: Record = {}  # Shared, to save memory.
    for key in dict.fromkeys(chain.from_iterable(records)):
        cells, here = [record.get(key) for record in records], (*path, key[:200])
        shapes = set(map(type, cells)) - {type(None)}
        if shapes == {list} and key.lower() == "balances":
            cells, shapes = [{str(at): x for at, x in enumerate(c or ())} for c in cells], {dict}
        if shapes == {dict} and any(cells) and len(here) < MAX_DEPTH:
            yield from _flatten([cell or empty for cell in cells], here)
        else:
            yield ".".join(here), [None] * len(cells) if shapes <= {list, dict} else cells
