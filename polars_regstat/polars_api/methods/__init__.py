"""The expressions' signatures and documentation, by subject."""
