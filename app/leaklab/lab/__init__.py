"""The lab: teaching and serving. It stands on the toolkit, which is everything outside this folder."""
