"""One thin module a command. Each imports its work lazily, so that `--help` is instant."""
