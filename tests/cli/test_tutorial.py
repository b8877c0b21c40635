"""The tutorial's commands print what it says. `...` stands for any text."""

import re
import shlex

from tests.cli.calling import call, words
from tests.support import ROOT, saved_csv

FILES = {"csv": "members.csv", "json": "members.json"}


def test_the_tutorial(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if language in FILES:
            # The shared JVM has another working directory than this test.
            code = code.replace('"path": "', f'"path": "{tmp_path}/')
            (tmp_path / FILES[language]).write_text(code)
            continue
        for command, promised in re.findall(
            r"^\$ fire-nodes (.*)\n((?:[^$].*\n|\n)*?)(?=\$|\Z)", code, re.MULTILINE
        ):
            done = call(*shlex.split(command))
            assert (done.status != 0) == promised.startswith("Error"), done.err
            printed = (done.err if done.status else done.out).replace(f"{tmp_path}/", "")
            pattern = ".*".join(map(re.escape, "\n".join(words(promised)).split("...")))
            assert re.fullmatch(pattern, "\n".join(words(printed)), re.DOTALL), printed
    assert saved_csv(tmp_path / "results/clubs") == [("chess", "choir", "rowing"), ("2", "1", "2")]
    assert "Ines Prado" in (tmp_path / "run.html").read_text(encoding="utf-8")
