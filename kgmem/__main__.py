"""`python -m kgmem` is the `kgmem` command."""

from kgmem.interfaces.cli import main

if __name__ == "__main__":
    main()
