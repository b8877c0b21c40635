import re

import pytest

from fire_nodes import Workflow
from tests.support import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_workflow_gives_the_rows_that_are_shown(spark, tmp_path):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", README, re.DOTALL))
    (tmp_path / "orders.csv").write_text(blocks["text"])
    workflow = blocks["json"].replace('"path": "', f'"path": "{tmp_path}/')
    Workflow.parse(workflow.encode(), "orders.json").run(spark)
    assert (tmp_path / "lines.csv").read_text() == blocks["csv"]
    assert "no address" in (tmp_path / "bad.csv").read_text()


@pytest.mark.parametrize("page", sorted((ROOT / "docs").glob("*.md")), ids=lambda page: page.name)
def test_every_page_is_listed(page):
    assert f"(docs/{page.name})" in README
