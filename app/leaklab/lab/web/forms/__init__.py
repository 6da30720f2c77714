"""What people enter on a page: read from its address or its form, and shown again as it was entered."""
