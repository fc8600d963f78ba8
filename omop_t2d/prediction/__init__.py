"""A saved model applied to another extract."""
