"""Leak Lab shows what feature scaling, splitting and pipelines really do, by running them."""
