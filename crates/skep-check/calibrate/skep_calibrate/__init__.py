"""Calibrates the single-machine cost model against DuckDB."""
