"""The pictures of the labs, lessons and cases, drawn with the charts of `reports`."""
