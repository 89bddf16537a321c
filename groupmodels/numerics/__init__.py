"""Linear algebra, special functions and threads. Nothing here knows about statistics."""
