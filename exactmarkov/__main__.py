"""`python -m exactmarkov` is the `exactmarkov` command."""

from exactmarkov.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
