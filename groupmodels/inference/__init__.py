"""What rests on one point estimate: uncertainty, summaries and outlier scores."""
