"""The next period's outbreak, from the periods before it."""
