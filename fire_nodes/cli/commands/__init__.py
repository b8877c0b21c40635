"""One module per command, named as the command is, with a function of that name."""
