"""The workflow file, its parameters and its graph. Nothing here needs Java."""
