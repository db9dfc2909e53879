"""`python -m bosonlab_app` is the `bosonlab` command."""

from bosonlab_app.cli import main

if __name__ == "__main__":
    main(prog_name="bosonlab")
