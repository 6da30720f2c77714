"""Course files: unpacked, read, and checked against what their recipes and scripts really do."""
