"""The HTML report and its figures, made from the result tables alone."""
