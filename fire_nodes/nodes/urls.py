"""Nodes that take URLs and query strings apart."""

from collections.abc import Sequence
from string import ascii_lowercase, digits
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from fire_nodes.core.fields import MAX_COLUMNS, MaxColumns, Name, Names, as_list
from fire_nodes.core.names import refuse_too_many, unique_names
from fire_nodes.core.node import Example, RowTransform
from fire_nodes.core.registry import register
from fire_nodes.core.row import Row
from fire_nodes.core.spark import Column, F
from fire_nodes.core.text import BLANK, lower, replace
from fire_nodes.nodes.cutting import after, before_rare, is_longer

Part = Literal["scheme", "domain", "port", "path", "querystring", "anchor"]

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*+://"
# Java looks up a class of single characters in one step, and tries ranges one by one.
_USUAL_ORIGIN = rf"\A[a-z]+://[{ascii_lowercase}{digits}.-]+(?:\z|:\d{{1,4}}\z)"
_HOST = rf'\[([0-9A-Fa-f]*+:[0-9A-Fa-f:.]++(?:%[\w.~-]++)?)\]|([^{BLANK}\p{{Cc}}\[\]:@<>\\^|"]++)'
_PORT = r"0*(?:[1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5])"
_ORIGIN = rf"\A{_SCHEME}(?:[^{BLANK}\\]*@)?(?:{_HOST})(?::(?:{_PORT})?)?\z"

_ADDRESS = rf"\A(?:{_SCHEME}|/|[^=&]*/[^=&]*\z|[^=&]*/[^&]*;)"
_ESCAPED_KEY = r"&[^&=%+]*+[%+]"
_LONE_PERCENT = r"%(?![0-9A-Fa-f]{2})"
_PAIR = r"&(?=[^&])([^&=]*+)=?([^&]*+)"
_MOST_SEARCHES = 8  # For more keys, one split is less work and less code than a search for each.
_RESERVED = {"%": "%25", "&": "%26", "+": "%2B", "=": "%3D"}


@register
class SplitUrl(RowTransform):
    """Splits a URL into columns named `<column>_<part>`.

    Anything but `scheme://host...` is a row error. Scheme and domain are given in lower case, the
    domain without user, port or IPv6 brackets. An absent or empty part is null. The text is
    trimmed, and nothing is decoded.
    """

    column: Name
    """The URLs."""
    parts: Annotated[
        list[Part],
        BeforeValidator(as_list, json_schema_input_type=Part | list[Part]),
        Field(min_length=1),
    ] = ["scheme", "domain", "path", "querystring"]
    """The parts to give, in this order. The port is a number."""

    vendor_names = {"BDB": "Split URL"}
    example = Example(
        {"column": "link"},
        given=[("link",), ("https://Shop.example/hats?n=2#top",), ("ftp://files.example",)],
        result=[
            ("link", "link_scheme", "link_domain", "link_path", "link_querystring"),
            ("https://Shop.example/hats?n=2#top", "https", "shop.example", "/hats", "n=2"),
            ("ftp://files.example", "ftp", "files.example", None, None),
        ],
    )

    def compute(self, row: Row) -> None:
        url = row.let(row.filled(self.column))
        page = row.let(before_rare(url, "#"))
        base = row.let(F.substring_index(page, "?", 1))
        origin = row.let(F.substring_index(base, "/", 3))
        # Capitals, users and IPv6 are rare, and only they pay for the full pattern.
        usual = row.let(origin.rlike(_USUAL_ORIGIN))
        authority = F.substring_index(origin, "/", -1)
        port = F.substring_index(origin, ":", -1)
        is_valid = usual | origin.rlike(_ORIGIN)
        row.fail_if(self.column, ~is_valid, "is not a URL like scheme://host/path")

        scheme = F.substring_index(origin, ":", 1)
        host = lower(F.regexp_replace(origin, _ORIGIN, "$1$2"), row.table)
        values = {
            "scheme": F.when(usual, scheme).otherwise(lower(scheme, row.table)),
            "domain": F.when(usual, F.substring_index(authority, ":", 1)).otherwise(host),
            "port": F.when(port.rlike(rf"\A{_PORT}\z"), port.cast("int")),
            "path": _part_after(base, origin),
            "querystring": _part_after(page, base, 1),
            "anchor": _part_after(url, page, 1),
        }
        for part in dict.fromkeys(self.parts):
            row.add(f"{row.name(self.column)}_{part}", values[part])


@register
class SplitQueryString(RowTransform):
    """Makes a column of each key in a URL's query string, or in a bare query such as `a=1&b=2`.

    `+` and percent escapes are decoded, as UTF-8, in keys and values; a broken escape stays as it
    is. A repeated key gives its first value, a key without `=` empty text, and an absent key null.
    Keys that differ only in letter case get `_2`, `_3` in their columns' names.
    """

    column: Name
    """The URLs or queries."""
    prefix: str | None = None
    """Put in front of each key to name its column. `<column>_` if left out."""
    keys: Annotated[Names, Field(min_length=1)] | None = None
    """The keys to give, in this order. Listing them saves reading the data to find them."""
    max_columns: MaxColumns = MAX_COLUMNS
    """The most columns to make from keys found in the data."""

    vendor_names = {"BDB": "Split HTTP Query String"}
    example = Example(
        {"column": "link", "prefix": "q_"},
        given=[("link",), ("https://shop.example/?find=wool+coat&page=2",), ("find=50%25",)],
        result=[
            ("link", "q_find", "q_page"),
            ("https://shop.example/?find=wool+coat&page=2", "wool coat", "2"),
            ("find=50%25", "50%", None),
        ],
    )

    def compute(self, row: Row) -> None:
        if self.keys is None:
            row.table = row.table.shared()
        pairs = _pairs(row, self.column)
        keys = self._found(row, pairs) if self.keys is None else list(dict.fromkeys(self.keys))
        spellings = [key.translate(str.maketrans(_RESERVED)) for key in keys]
        look_up = _searched if len(keys) <= _MOST_SEARCHES else _indexed
        values = row.let_each(look_up(row, pairs, spellings))
        prefix = f"{row.name(self.column)}_" if self.prefix is None else self.prefix
        names = unique_names([prefix + (key or "empty") for key in keys])
        for name, value in zip(names, values, strict=True):
            row.add(name, _decoded(value))

    def _found(self, row: Row, pairs: Column) -> list[str]:
        pair = F.col("pair")
        each = row.table.df.select(F.explode(F.split(pairs, "&")).alias("pair")).where(pair != "")
        keys = each.select(F.substring_index(pair, "=", 1).alias("key")).distinct()
        first = keys.orderBy("key").limit(self.max_columns + 1)
        found = row.table.collect(first.select(_decoded(F.col("key"))))
        if len(found) > self.max_columns:
            refuse_too_many(keys.count(), self.max_columns, "List the ones you need in keys")
        return sorted(key for (key,) in found)


def _part_after(text: Column, start: Column, skip: int = 0) -> Column:
    return F.when(F.octet_length(text) > F.octet_length(start) + skip, after(text, start, skip))


def _pairs(row: Row, column: str) -> Column:
    """The query as `&key=value&key=value&`, in which a key has only one spelling.

    That spelling escapes the reserved characters and no others, so a plain search finds a key.
    """
    text = row.let(row.filled(column))
    base = row.let(before_rare(F.substring_index(text, "?", 1), "#"))
    rest = row.let(after(text, base))
    is_url = (rest.startswith("?") & ~base.contains("=")) | (
        base.contains("/") & base.rlike(_ADDRESS)
    )
    query = F.when(is_url, after(before_rare(rest, "#"), F.lit("?"))).otherwise(text)
    pairs = row.let(F.concat(F.lit("&"), query, F.lit("&")))
    is_odd = (pairs.contains("%") | pairs.contains("+")) & pairs.rlike(_ESCAPED_KEY)
    capitals = replace(replace(_mended(pairs), "%2b", "%2B"), "%3d", "%3D")
    respelt = F.url_decode(F.regexp_replace(capitals, "%(25|26|2B|3D)", "%25$1"))
    return row.let(F.when(is_odd, respelt).otherwise(pairs))


def _searched(row: Row, pairs: Column, keys: Sequence[str]) -> list[Column]:
    befores = row.let_each([F.substring_index(pairs, f"&{key}=", 1) for key in keys])
    return [_value(pairs, key, before) for key, before in zip(keys, befores, strict=True)]


def _indexed(row: Row, pairs: Column, keys: Sequence[str]) -> list[Column]:
    found, values = row.let_each([F.regexp_extract_all(pairs, F.lit(_PAIR), n) for n in (1, 2)])
    return [F.get(values, F.array_position(found, key).cast("int") - 1) for key in keys]


def _value(pairs: Column, key: str, before: Column) -> Column:
    """A key's first value, still escaped. `before` is what precedes the first `&key=`."""
    rest = after(pairs, before, len(f"&{key}=".encode()))
    value = F.when(is_longer(pairs, before), F.substring_index(rest, "&", 1))
    if not key:
        return value
    return F.when(before.contains(f"&{key}&") | before.endswith(f"&{key}"), "").otherwise(value)


def _decoded(text: Column) -> Column:
    return F.when(text.contains("%"), F.url_decode(_mended(text))).otherwise(
        replace(text, "+", " ")
    )


def _mended(text: Column) -> Column:
    return F.regexp_replace(text, _LONE_PERCENT, "%25")
