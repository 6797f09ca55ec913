"""CT and MRI, from the scanner's files to rows of features."""
