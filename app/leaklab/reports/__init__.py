"""Results as HTML and SVG, for a file that stands alone and for the lab's pages alike."""
