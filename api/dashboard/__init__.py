"""The dashboard and the report."""
