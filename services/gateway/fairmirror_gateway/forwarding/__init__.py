"""The path that every production call takes."""
