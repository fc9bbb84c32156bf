"""Etude's policy API. The functions and types are made from api.json; __init__.pyi lists them."""

from etude._runtime.api import exports as _exports

globals().update(_exports())
__all__ = list(_exports())
