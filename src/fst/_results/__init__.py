"""What users are told of a result: measures on held-out rows, details of terms, and plots."""
