"""The pages. Each answers with a whole document, or with its main part when htmx asks."""
