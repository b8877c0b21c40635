"""CDAP Wrangler recipes."""
