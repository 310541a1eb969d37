"""The desktop trainer."""
