"""Find the lessons and data that come with the package."""

from pathlib import Path


def bundled_folder(name: str) -> Path:
    """Return the folder `name`, which is inside an installed package but beside it in a clone."""
    package = Path(__file__).resolve().parent
    installed = package / name
    return installed if installed.is_dir() else package.parent / name
