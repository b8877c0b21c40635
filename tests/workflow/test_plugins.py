import json
import os
import re
import subprocess
import sys

import pytest

from fire_nodes import RowTransform, WorkflowError, node_types, register
from fire_nodes.core import registry
from tests.guides import fenced_blocks
from tests.support import ROOT, fire_nodes, given, saved_csv, workflow

GUIDE = fenced_blocks("docs/custom-nodes.md")
READ = {"id": "read", "type": "ReadCsv", "path": "cards.csv"}
MASK = json.loads(GUIDE["json"][0])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder into which pip has installed the guide's package, beside a broken one."""
    project, site = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("site")
    (project / "shop_nodes.py").write_text(GUIDE["python"][0])
    (project / "pyproject.toml").write_text(GUIDE["toml"][0])
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
    subprocess.run([*pip, "--target", site, project], check=True)

    (site / "old_nodes.py").write_text("import a_library_that_is_gone\n")
    (site / "bare_nodes.py").write_text(
        "from fire_nodes import SplitEmail\n"
        "class SplitMail(SplitEmail): ...\n"
        "class Readcsv(SplitEmail): ...\n"
    )
    (metadata := site / "old_nodes-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: old-nodes\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[fire_nodes.nodes]\nold = old_nodes\n"
        "bare = bare_nodes:SplitMail\nusurper = bare_nodes:Readcsv\n"
    )
    return site


def command(name, site, folder, *nodes, **variables):
    (folder / "job.json").write_text(json.dumps({"nodes": nodes}))
    environment = {**os.environ, "PYTHONPATH": f"{site}{os.pathsep}{ROOT}", **variables}
    return fire_nodes(name, "job.json", cwd=folder, env=environment)


@pytest.mark.slow
def test_the_guides_node_runs_as_an_installed_package(site, tmp_path):
    (tmp_path / "cards.csv").write_text("id,Card\n1,4000 0566-5566 5556\n2,lost\n3,\n")
    save = {"id": "save", "type": "WriteCsv", "path": "out"}
    done = command("run", site, tmp_path, READ, MASK, save)
    assert done.returncode == 0, done.stderr
    assert saved_csv(tmp_path / "out") == [("id", "Card"), ("1", "****5556"), ("2", ""), ("3", "")]


def test_plugins_are_validated_and_a_broken_one_is_named_where_it_may_matter(site, tmp_path):
    bare = {"id": "mail", "type": "SplitMail", "column": "email"}
    gone = {"id": "gone", "type": "OldNode"}
    done = command("validate", site, tmp_path, READ, {**MASK, "colum": "card"}, bare, gone)
    assert done.returncode == 2
    misspelt, unknown = done.stderr.splitlines()
    assert "Node 'mask', field 'colum': Unknown field. Did you mean 'column'?" in misspelt
    assert "Node 'gone', field 'type': Unknown node type 'OldNode'." in unknown
    assert "No module named 'a_library_that_is_gone'" in unknown
    assert "both have a node type 'Readcsv'" in unknown
    assert "uninstall the package 'old-nodes'" in unknown


def test_built_in_types_import_no_plugin(site, tmp_path):
    done = command("validate", site, tmp_path, READ, PYTHONVERBOSE="1")
    assert done.returncode == 0
    imported = re.findall(r"^import '(\w+)'", done.stderr, re.MULTILINE)
    assert "pydantic" in imported
    assert not {"shop_nodes", "bare_nodes"} & set(imported)


def test_the_guides_dataframe_node_sees_every_row_and_can_be_followed_by_order(
    spark, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        registry, "_by_folded_name", {n.casefold(): t for n, t in node_types().items()}
    )
    exec(GUIDE["python"][1], {"__name__": "guide"})
    report = workflow(
        given([("email",), ("a@x",), ("nobody",), ("b@x",)], partitions=2),
        {"id": "email", "type": "SplitEmail", "column": "email", "onError": "skipRow"},
        {"id": "totals", "type": "Subtotals", "columns": ["domain_part"]},
        {"id": "sort", "type": "Sort", "by": [{"column": "domain_part"}]},
        {"id": "save", "type": "WriteCsv", "path": str(tmp_path / "a.csv"), "singleFile": True},
    ).run()
    assert saved_csv(tmp_path) == [("domain_part", "count"), ("x", "2"), ("", "2")]
    assert report.nodes["email"].rows_affected == 1


def test_what_cannot_be_a_node_type_is_refused():
    class Unfinished(RowTransform):
        pass

    class SPLITEMAIL(node_types()["SplitEmail"]):
        pass

    for candidate, message in [
        (dict, "is not a node class"),
        (Unfinished, "Define 'compute'"),
        (SPLITEMAIL, "both have a node type"),
    ]:
        with pytest.raises(WorkflowError, match=message):
            register(candidate)
