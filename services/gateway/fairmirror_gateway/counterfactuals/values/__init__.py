"""How values are written: races, names, and the other kinds."""
