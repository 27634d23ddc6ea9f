"""The widgets. `explorer.py` says how to add one."""
