"""One module for each family of commands. Each imports what is slow inside the command, so that --help is quick."""
