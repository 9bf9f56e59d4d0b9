"""Benchmarks: our default path against the plain way to write it."""
