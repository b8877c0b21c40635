"""What every node stands on: tables, columns, row errors and row order."""
