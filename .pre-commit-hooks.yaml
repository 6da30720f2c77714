- id: leaklab-check
  name: leaklab check
  description: Find data leaks in scripts and notebooks.
  entry: leaklab check
  language: python
  files: \.(py|ipynb)$
  # One run sees the whole project, lists a shared leak once, and prints one summary.
  require_serial: true
