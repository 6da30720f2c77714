"""What people keep in the lab, in SQLite."""
