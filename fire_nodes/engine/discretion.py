"""A failure's message without the values that it quotes from the data."""

import re
from dataclasses import replace

from fire_nodes.core.errors import FireNodesError, WorkflowError
from fire_nodes.core.failures import root_cause

_LEFT_OUT = "(value left out)"
# Up to the last quote, because a value may hold quotes itself.
_QUOTED_VALUES = re.compile(r"(?<=: )'.*'", re.DOTALL)
_ERROR_CLASS = re.compile(r"\[[A-Z][A-Z_.]+\]")
_ABOUT_THE_MACHINE = re.compile(
    r"OutOfMemoryError|\.(?:IO|FileNotFound|AccessDenied|AccessControl|UnknownHost|Connect)Exception"
)


def without_values(error: FireNodesError) -> str:
    if isinstance(error, WorkflowError):
        return str(error)  # It is about settings and column names.
    messages = [fault.message for fault in error.faults]
    if isinstance(cause := error.__cause__, Exception) and not isinstance(cause, FireNodesError):
        told = root_cause(cause)
        messages = [message.replace(told, _classified(cause)) for message in messages]
    return "\n".join(
        str(replace(fault, message=_QUOTED_VALUES.sub(_LEFT_OUT, message)))
        for fault, message in zip(error.faults, messages, strict=True)
    )


def _classified(cause: Exception) -> str:
    """Spark and databases quote data in any form, so only the kind of their error is kept."""
    told = root_cause(cause)
    innermost = str(cause).rpartition("Caused by: ")[2]
    if isinstance(cause, OSError) or _ABOUT_THE_MACHINE.search(innermost.partition("\n\tat ")[0]):
        return told
    kind = found[0] if (found := _ERROR_CLASS.match(told)) else type(cause).__name__
    return f"{kind} The message may quote data, so it is only in the run's log."
