"""Every clinical rule, as SQL, with the concept sets and unit tables that it reads."""
