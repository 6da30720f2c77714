- id: leaklab-check
  name: leaklab check
  description: Find data leaks in scripts and notebooks.
  entry: leaklab check
  language: python
  files: \.(py|ipynb)$
