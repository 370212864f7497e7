"""What clients see: datasets, jobs, keys, webhooks, workers and figures."""
