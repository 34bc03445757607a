"""The `kgmem` command."""
