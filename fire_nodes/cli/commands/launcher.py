"""`fire-nodes launcher`."""

from pathlib import Path

LAUNCHER = Path(__file__).parents[2] / "launcher" / "fire_nodes_job.py"


def launcher() -> None:
    """Print the script for Spark: spark-submit $(fire-nodes launcher) run WORKFLOW."""
    print(LAUNCHER)
