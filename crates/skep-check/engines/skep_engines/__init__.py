"""Judges skep and its reference interpreter by real engines. `docs/engines.md` describes it."""
