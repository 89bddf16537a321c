"""What rests on a point estimate: uncertainty, comparisons, tests and outliers."""
