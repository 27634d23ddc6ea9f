"""Still figures, so that a lesson needs no plotting code."""
