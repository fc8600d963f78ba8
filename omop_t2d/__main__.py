"""`python -m omop_t2d` is the `omop-t2d` command."""

from omop_t2d.cli import main

if __name__ == "__main__":
    main()
