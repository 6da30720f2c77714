"""LTI 1.3: a course in Moodle, Canvas or another platform signs its people in, places homework, and gets the marks."""
