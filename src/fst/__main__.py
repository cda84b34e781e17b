"""``python -m fst``."""

from fst._cli import main

if __name__ == "__main__":
    main()
