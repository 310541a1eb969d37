"""Choosing a model and its threshold, and measuring that choice on trees that took no part in it."""
