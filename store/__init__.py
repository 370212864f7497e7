"""What is kept: settings, records, files and the queue."""
