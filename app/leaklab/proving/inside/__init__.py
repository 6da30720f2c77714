"""The part that runs in the person's own Python, 3.10 or later, which has nothing of Leak Lab.

It is loaded by its path, so its imports are relative. Beyond the standard library it imports only NumPy, which every
model with `fit` and `predict` brings. It records what a run did, and judges nothing.
"""
