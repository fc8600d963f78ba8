"""The sections of the report, each a list of figures and tables."""
