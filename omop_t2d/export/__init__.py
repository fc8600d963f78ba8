"""Results that are fit to leave a secure environment, and whole tables for use inside it."""
