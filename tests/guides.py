"""The code in the documentation, for the tests that run it."""

import re
from collections import defaultdict

from tests.support import ROOT


def fenced_blocks(page):
    """A page's code blocks, by language."""
    blocks = defaultdict(list)
    text = (ROOT / page).read_text(encoding="utf-8")
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        blocks[language].append(code)
    return blocks
