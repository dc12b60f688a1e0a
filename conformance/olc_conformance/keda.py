"""Checks the KEDA example against models that are generated from KEDA's schema. bin/test runs it."""

import sys
from pathlib import Path

import yaml
from cloudcoil.models.keda.v1alpha1 import ScaledObject

if __name__ == "__main__":
    example = yaml.safe_load(Path(sys.argv[1]).read_text())
    # Strict and closed, as an API server is: it turns no text into a number, and knows no other field.
    ScaledObject.model_validate(example, strict=True, extra="forbid", by_name=False, by_alias=True)
