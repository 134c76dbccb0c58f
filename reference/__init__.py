"""The reference solutions that hand-ins are timed against. They are written to be read."""
