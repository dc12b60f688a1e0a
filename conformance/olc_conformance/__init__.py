"""Checks OLC Gateway against a real model server. docs/conformance.md is the manual."""
