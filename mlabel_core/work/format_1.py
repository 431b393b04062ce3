"""Temporary, until the banner imports from `migration`."""

from mlabel_core.work.migration import EARLIER_VERSION as EARLIER_VERSION
