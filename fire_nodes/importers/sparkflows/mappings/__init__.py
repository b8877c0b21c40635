"""One small function for each class, which says what native nodes do the same."""
