"""Users' files: finding the reader for each, describing them and converting them."""
