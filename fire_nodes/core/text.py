"""Text expressions that mean the same in every node and in every locale."""

import re

from fire_nodes.core.errors import WorkflowError
from fire_nodes.core.failures import root_cause
from fire_nodes.core.spark import Column, F, SparkSession
from fire_nodes.core.table import Table

WHITESPACE = (
    " \t\n\r\x0b\x0c\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009"
    "\u200a\u2028\u2029\u202f\u205f\u3000"
)
"""Unicode's White_Space set."""

BLANK = r"\p{IsWhite_Space}"
"""One of those characters, in a Java regular expression."""


def trim(text: Column, table: Table) -> Column:
    return _trimmed(text, F.btrim(text, table.context.once(F.lit, WHITESPACE)), table)


def filled(text: Column, table: Table) -> Column:
    """The text trimmed, or null if nothing is left."""
    trimmed = F.btrim(text, table.context.once(F.lit, WHITESPACE))
    return _trimmed(text, F.when(trimmed != "", trimmed), table)


def _trimmed(text: Column, otherwise: Column, table: Table) -> Column:
    """Removing spaces, and seeing that both ends are then ASCII, takes a fifth of the time."""
    if not table.repays_tuning:
        return otherwise
    bare = F.trim(text)
    last_byte = F.substring(bare.cast("binary"), -1, 1)
    is_done = bare.between("!", "~") & last_byte.between(F.lit(b"!"), F.lit(b"~"))
    return F.when(is_done, bare).otherwise(otherwise)


def left_trim(text: Column) -> Column:
    # Spark 3.5's Python API has no ltrim with a character set.
    return F.call_function("ltrim", F.lit(WHITESPACE), text)


def right_trim(text: Column) -> Column:
    return F.call_function("rtrim", F.lit(WHITESPACE), text)


def remove_whitespace(text: Column) -> Column:
    return F.regexp_replace(text, f"{BLANK}+", "")


def replace(text: Column, old: str, new: str) -> Column:
    return F.replace(text, F.lit(old), F.lit(new))


def lower(text: Column, table: Table) -> Column:
    if table.context.has_neutral_case:
        return F.lower(text)
    # Spark follows the JVM's locale, and a Turkish one has its own rules for the letter I.
    return F.lower(replace(replace(text, "I", "i"), "İ", "i\u0307"))


def upper(text: Column, table: Table) -> Column:
    return F.upper(text if table.context.has_neutral_case else replace(text, "i", "I"))


def is_empty(text: Column) -> Column:
    return text.isNull() | (text == "")


def regex_literal(text: str) -> str:
    """A Java regular expression that matches exactly this text."""
    # Not \Q..\E: Java splits without a regex engine on one plain or escaped character.
    return re.sub(r"[\\.\[\]{}()*+?^$|&#-]", r"\\\g<0>", text)


def checked_regex(spark: SparkSession, pattern: str) -> str:
    """A user's pattern, once Java has accepted it."""
    try:
        spark.sql("VALUES (0)").select(F.lit("").rlike(pattern)).collect()  # It takes no job.
    except Exception as error:
        raise WorkflowError(
            f"'{pattern}' is not a Java regular expression: {root_cause(error)}", subject=pattern
        ) from error
    return pattern
