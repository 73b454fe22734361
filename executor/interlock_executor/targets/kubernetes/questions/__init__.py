"""The reads that answer one question each, from live objects."""
