"""What a leak is: the catalogue that names each kind, and the tests of overlap that every part judges by."""
