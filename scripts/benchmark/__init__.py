"""The benchmark behind scripts/bench. Start reading at run.py."""
