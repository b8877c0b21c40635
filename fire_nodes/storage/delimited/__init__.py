"""The parts of ReadCsv."""
