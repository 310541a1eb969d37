"""Pests: counting them on trap photos, learning to tell one from the rest, and forecasting an outbreak."""
