"""A user's own table: reading it, checking its columns, and studying it."""
