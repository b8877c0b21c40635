"""Sources, sinks and publishing: the only code that touches files."""
