"""The questions that a reader comes with, answered in plain words from the aggregate tables."""
