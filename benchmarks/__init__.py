"""fire-nodes beside hand-written PySpark. See docs/performance.md."""
