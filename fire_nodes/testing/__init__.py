"""Tests of workflows: rows given for the sources, and rows expected at any node."""

from fire_nodes.testing.cases import Case, ExpectationError, load_tests

__all__ = ["Case", "ExpectationError", "load_tests"]
