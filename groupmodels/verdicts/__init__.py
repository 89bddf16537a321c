"""Whether a maximum exists: the verdict, its certificates and its explanation."""
