"""Running a study's tasks."""
