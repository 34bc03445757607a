"""The explorer: a web page that shows what is remembered, and why."""

from kgmem.interfaces.extras import needs

with needs("ui"):
    from kgmem.interfaces.web.app import create_app
    from kgmem.interfaces.web.serving import serve

__all__ = ["create_app", "serve"]
