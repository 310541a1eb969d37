"""Rendered orchards and flights, paced replay and injected faults."""
