"""Runs a person's own code, changes held-out rows, and sees what moves. The server never imports this."""
