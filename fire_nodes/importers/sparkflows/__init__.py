"""Sparkflows ("Fire") exports."""
