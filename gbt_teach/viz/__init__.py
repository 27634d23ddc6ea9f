"""Explorers and still figures. `explorer.py` says how to add one."""
