"""From a question and its data to an estimate with a verdict."""
