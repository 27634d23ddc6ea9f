"""Make `python -m gbt_teach` the same as `gbt-teach`."""

from gbt_teach.cli import main

if __name__ == "__main__":
    main()
