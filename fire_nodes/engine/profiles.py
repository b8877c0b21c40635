"""The Spark settings that ship in `conf/`."""

from pathlib import Path

CONF = Path(__file__).parent.parent / "conf"


def profile(name: str) -> dict[str, str]:
    lines = (CONF / f"{name}.properties").read_text(encoding="utf-8").splitlines()
    pairs = (line.split(None, 1) for line in lines if line.strip() and not line.startswith("#"))
    return {key: value.strip() for key, value in pairs}
