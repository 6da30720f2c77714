"""What `leaklab` exports: the lab without a server. Every refusal is a `LabError`."""
