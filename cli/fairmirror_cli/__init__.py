"""The `fairmirror` command."""
