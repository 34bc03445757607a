"""`kgmem demo`, and the sample memory that it shows."""

from kgmem.interfaces.cli.demo.sample import NAMESPACE, load
from kgmem.interfaces.cli.demo.tour import demo

__all__ = ["NAMESPACE", "demo", "load"]
